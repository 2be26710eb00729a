"""Measure methods on data sets.

Every function takes the keywords of `Options`. With `out`, it writes a result folder, and resumes
what an interrupted call left there. Without, it writes nothing but the cache.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from vadframe.errors import UserError
from vadframe.evaluation.outside import Pad
from vadframe.experiments import store
from vadframe.experiments.changes import Rerun, changes_between
from vadframe.experiments.contenders import (
    MethodLike,
    ScoresFile,
    entries_of,
    read_contenders,
)
from vadframe.experiments.execution import Out, execute
from vadframe.experiments.grid import Grid, label_of, read_grid, settings_of
from vadframe.experiments.names import distinct
from vadframe.experiments.options import Options
from vadframe.experiments.plan import DataLike, Plan, open_all, recipe_entry, seed_range
from vadframe.experiments.replay import plan_from_record
from vadframe.experiments.results import Comparison, Row, Run
from vadframe.recipe import Overrides, RecipeSource, load_recipe


def run(
    recipe: RecipeSource,
    data: DataLike,
    out: Out = None,
    *,
    set: Overrides = (),
    seed: int = 0,
    **options: Any,
) -> Run:
    """Fit a recipe to each scene's training clips, then score and evaluate its test clips."""
    chosen, loaded = Options(**options), load_recipe(recipe, set)
    [opened] = open_all([data], chosen)
    entry = recipe_entry(Row(loaded.name, opened.name, ()), loaded, opened, seed_range(seed, 1))
    return cast(Run, execute(Plan("run", [entry]), out, chosen))


def evaluate(
    scores: str | os.PathLike[str],
    data: DataLike,
    out: Out = None,
    *,
    pad: Pad | None = None,
    invert: bool = False,
    name: str | None = None,
    **options: Any,
) -> Run:
    """Evaluate another tool's scores: a CSV file, or a folder with a .npy file for each clip.

    `pad` is the end at which clips lack scores. `invert` is for scores that are high when normal.
    """
    chosen, file = Options(**options), ScoresFile(Path(scores), pad, invert)
    [opened] = open_all([data], chosen)
    return cast(
        Run, execute(Plan("evaluate", [file.entry(name or file.name, opened)]), out, chosen)
    )


def compare(
    methods: MethodLike | Iterable[MethodLike],
    data: DataLike | Iterable[DataLike] = (),
    out: Out = None,
    *,
    set: Overrides = (),
    seed: int = 0,
    seeds: int = 1,
    pad: Pad | None = None,
    invert: bool = False,
    **options: Any,
) -> Comparison:
    """Measure methods side by side on each data set, with their differences from the first.

    A method is a recipe, another tool's scores, or a finished result or its folder. Each recipe
    runs with `seeds` seeds, counting from `seed`.
    """
    chosen, seed_list = Options(**options), seed_range(seed, seeds)
    several = isinstance(methods, Iterable) and not isinstance(methods, str | Mapping)
    given = cast(Iterable[MethodLike], methods if several else [methods])
    contenders = read_contenders(given, set, pad, invert)
    entries = entries_of(contenders, open_all(data, chosen), seed_list, chosen)
    return cast(Comparison, execute(Plan("compare", entries), out, chosen))


def sweep(
    recipe: RecipeSource,
    data: DataLike | Iterable[DataLike],
    grid: Grid,
    out: Out = None,
    *,
    set: Overrides = (),
    seed: int = 0,
    seeds: int = 1,
    **options: Any,
) -> Comparison:
    """Measure a recipe at each point of a grid, such as `{"model.components": [20, 40]}`.

    An invalid setting is refused at once. One that fails later becomes a row with an `error`.
    """
    chosen, seed_list = Options(**options), seed_range(seed, seeds)
    axes, base = read_grid(grid), load_recipe(recipe, set)
    points = settings_of(axes)
    labels = distinct(map(label_of, points))
    recipes = [load_recipe(base, point) for point in points]
    entries = [
        recipe_entry(Row(label, opened.name, (), settings=point), varied, opened, seed_list)
        for opened in open_all(data, chosen)
        for label, point, varied in zip(labels, points, recipes, strict=True)
    ]
    if not entries:
        raise UserError("Name a data set to sweep on, with --data.")
    record = {"name": base.name, "grid": axes}
    return cast(Comparison, execute(Plan("sweep", entries, record), out, chosen))


def rerun(
    folder: str | os.PathLike[str],
    out: Out = None,
    *,
    data: DataLike | Iterable[DataLike] = (),
    set: Overrides = (),
    **options: Any,
) -> Rerun:
    """Repeat a stored result from its record, and list what differs.

    `data` and `set` say where data sets and files of weights are, if they have moved.
    """
    chosen, earlier = Options(**options), store.load_result(folder)
    result = execute(plan_from_record(earlier, data, set, chosen), out, chosen)
    return Rerun(result, changes_between(earlier, result))
