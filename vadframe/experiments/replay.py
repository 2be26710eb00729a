"""The plan that repeats a stored result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vadframe.dataset import Dataset
from vadframe.errors import UserError
from vadframe.experiments.options import Options
from vadframe.experiments.plan import (
    Data,
    DataLike,
    Entry,
    OutsideScores,
    Plan,
    Trial,
    recipe_entry,
    reopen,
)
from vadframe.experiments.results import Comparison, Row, Run
from vadframe.recipe import Overrides, load_recipe


def plan_from_record(
    earlier: Run | Comparison,
    moved: DataLike | Iterable[DataLike],
    overrides: Overrides,
    options: Options,
) -> Plan:
    comparison = earlier.as_comparison()
    recorded = {row.data: row.runs[0].record["data"] for row in comparison.rows if row.runs}
    recorded |= comparison.record.get("data_sets", {})
    given = [moved] if isinstance(moved, str | os.PathLike | Dataset) else list(moved)
    places = _places(recorded, given)
    datasets = {
        name: reopen(name, own, options, places.get(name)) for name, own in recorded.items()
    }

    seeds = next([run.record["seed"] for run in row.runs] for row in comparison.rows if row.runs)
    entries = [_entry(row, datasets[row.data], seeds, overrides) for row in comparison.rows]
    request = {key: comparison.record[key] for key in ("name", "grid") if key in comparison.record}
    return Plan(comparison.kind, entries, request)


def _places(recorded: Mapping[str, Any], given: list[DataLike]) -> dict[str, DataLike]:
    """The given places by data set: matched by their folders' names, or else in order."""
    by_folder = {Path(record["folder"]).name: name for name, record in recorded.items()}
    folders = [one.name if isinstance(one, Dataset) else Path(one).absolute().name for one in given]
    if len(by_folder) == len(recorded) and all(folder in by_folder for folder in folders):
        return {by_folder[folder]: one for folder, one in zip(folders, given, strict=True)}
    if len(given) not in (0, len(recorded)):
        raise UserError(f"Give --data once for each of these, in order: {', '.join(recorded)}.")
    return dict(zip(recorded, given, strict=False))


def _entry(row: Row, data: Data, usual_seeds: list[int], overrides: Overrides) -> Entry:
    blank = Row(row.method, row.data, (), settings=row.settings, best=row.best and not row.settings)
    if row.runs and "scores" in row.runs[0].record:
        return Entry(blank, [Trial(_stored_scores(row.runs[0], data), data)])
    recipe = row.runs[0].record["recipe"] if row.runs else row.recipe
    if not isinstance(recipe, Mapping):
        raise UserError(f"The record of {row.method} has no recipe.")
    seeds = [run.record["seed"] for run in row.runs] or usual_seeds
    return recipe_entry(blank, load_recipe(recipe, overrides, name=row.method), data, seeds)


def _stored_scores(run: Run, data: Data) -> OutsideScores:
    """Another tool cannot be run again, so its scores are evaluated again."""
    scores = {clip.clip: clip.scores for clip in run.clips}
    if unmatched := sorted(set(scores) ^ set(data.dataset.truth)):
        raise UserError(f"{run.name} and {data.name} do not both have the clip '{unmatched[0]}'.")
    return OutsideScores(scores, run.record["scores"])
