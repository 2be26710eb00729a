"""What is to be measured, checked and named before any work starts."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vadframe.arrays import Floats
from vadframe.dataset import Dataset
from vadframe.engine.geometry import Geometry
from vadframe.errors import UserError
from vadframe.experiments import records
from vadframe.experiments.names import distinct
from vadframe.experiments.options import Options
from vadframe.experiments.results import Row, Run
from vadframe.fitting import recipe_provenance
from vadframe.hashing import digest, digest_path
from vadframe.layouts import open_dataset
from vadframe.recipe import Recipe
from vadframe.recipe.settings import Input

DataLike = str | os.PathLike[str] | Dataset
MAX_SEEDS = 1000


@dataclass(frozen=True, eq=False)
class Data:
    """An opened data set, under a name that is unique in its experiment."""

    name: str
    dataset: Dataset
    options: Options
    _checked: set[Input] = field(default_factory=set)

    @cached_property
    def record(self) -> dict[str, Any]:
        return records.describe_data(self.dataset, self.options)

    @cached_property
    def code(self) -> dict[str, Any]:
        """What every run on it is scored and evaluated by."""
        return records.describe_code()

    def check(self, preparation: Input) -> None:
        """Refuse footage that a recipe with this `input` could not be fitted to, or not score."""
        if preparation in self._checked:
            return
        for scene in self.dataset.scenes:
            if not scene.train or not scene.test:
                split = "test" if scene.train else "training"
                raise UserError(f"{self.dataset.folder} has no {split} footage for {scene.name}.")
            geometry = Geometry.learn(preparation, scene.train)
            for clip in scene.test:
                geometry.check(clip)
        self._checked.add(preparation)


@dataclass(frozen=True, eq=False)
class OutsideScores:
    """Scores from another tool, by test clip."""

    scores: Mapping[str, Floats]
    origin: Mapping[str, Any]
    """Their file, and how it was read."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One run that is yet to be made."""

    source: Recipe | OutsideScores
    data: Data
    seed: int | None = None

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """The part of run.json that is known beforehand."""
        source = self.source
        if isinstance(source, OutsideScores):
            content = digest(*source.scores.values())
            method = {"kind": "evaluate", "scores": {**source.origin, "hash": content}}
        else:
            components = recipe_provenance(source)
            if source.input.ignore:
                mask = {"name": "ignore", "file": digest_path(Path(source.input.ignore))}
                components = components | {"input": [mask]}
            method = {"kind": "run", "recipe": source.to_dict(), "components": components}
        return method | {"seed": self.seed, **self.data.code, "data": self.data.record}

    @cached_property
    def key(self) -> str:
        """Equal for trials that must give the same result, wherever the data lies."""
        return digest(self.inputs | {"data": self.data.record | {"folder": None}})


@dataclass(frozen=True)
class Entry:
    """A row of the table, and for each seed its run or the trial that will make it."""

    row: Row
    runs: Sequence[Trial | Run]


@dataclass(frozen=True)
class Plan:
    kind: str
    """The command: "run" and "evaluate" have a single entry, which is saved as a plain run."""
    entries: Sequence[Entry]
    record: Mapping[str, Any] = field(default_factory=dict)
    """What the comparison's record says of the request."""

    @property
    def single(self) -> bool:
        return self.kind in ("run", "evaluate")

    @property
    def trials(self) -> list[Trial]:
        return [run for entry in self.entries for run in entry.runs if isinstance(run, Trial)]


def recipe_entry(row: Row, recipe: Recipe, data: Data, seeds: Iterable[int]) -> Entry:
    data.check(recipe.input)
    return Entry(row, [Trial(recipe, data, seed) for seed in seeds])


def seed_range(seed: int, seeds: int) -> range:
    if seed < 0 or not 1 <= seeds <= MAX_SEEDS:
        raise UserError(f"The seed must be 0 or more, and seeds from 1 to {MAX_SEEDS:,}.")
    return range(seed, seed + seeds)


def open_all(data: DataLike | Iterable[DataLike], options: Options) -> list[Data]:
    """Each data set once. Those of the same name are told apart by the folders above them."""
    given = [data] if isinstance(data, str | os.PathLike | Dataset) else data
    unique = {id(one) if isinstance(one, Dataset) else Path(one).absolute(): one for one in given}
    datasets = [_open(one, options) for one in unique.values()]
    names = told_apart([(d.name, f"{d.folder.parent.name}/{d.name}") for d in datasets])
    return [Data(name, dataset, options) for name, dataset in zip(names, datasets, strict=True)]


def reopen(
    name: str, record: Mapping[str, Any], options: Options, moved: DataLike | None = None
) -> Data:
    """A data set as a stored result had it."""
    if moved is None and not Path(record["folder"]).exists():
        raise UserError(
            f"The data set {name} is not at {record['folder']}. Give its place with --data."
        )
    pixel_metrics = options.pixel_metrics and record["pixel_metrics"]
    options = replace(options, fps=record["fps"], pixel_metrics=pixel_metrics)
    return Data(name, _open(record["folder"] if moved is None else moved, options), options)


def _open(data: DataLike, options: Options) -> Dataset:
    dataset = open_dataset(data, options.fps)
    if options.pixel_metrics:
        return dataset
    truth = {clip: replace(own, masks=None, tracks=None) for clip, own in dataset.truth.items()}
    return replace(dataset, truth=truth)


def told_apart(names: Sequence[tuple[str, str]]) -> list[str]:
    """Of each pair, the short name; or the long one where short ones clash; or else a number."""
    uses = Counter(short.casefold() for short, _ in set(names))
    return distinct(long if uses[short.casefold()] > 1 else short for short, long in names)
