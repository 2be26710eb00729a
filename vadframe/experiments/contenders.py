"""The rows of a comparison, from recipes, other tools' scores and finished results."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from vadframe import registry
from vadframe.errors import UserError
from vadframe.evaluation import read_scores
from vadframe.evaluation.outside import Pad
from vadframe.experiments import store
from vadframe.experiments.options import Options
from vadframe.experiments.plan import (
    Data,
    Entry,
    OutsideScores,
    Trial,
    recipe_entry,
    reopen,
    told_apart,
)
from vadframe.experiments.results import Comparison, Row, Run
from vadframe.recipe import Overrides, Recipe, RecipeSource, load_recipe

MethodLike = RecipeSource | Run | Comparison


@dataclass(frozen=True)
class ScoresFile:
    path: Path
    pad: Pad | None = None
    invert: bool = False

    @property
    def name(self) -> str:
        path = self.path.resolve()
        name = path.name if path.is_dir() else path.stem
        return path.parent.name if name == "scores" else name

    def entry(self, method: str, data: Data) -> Entry:
        scores = read_scores(self.path, data.dataset, pad=self.pad, invert=self.invert)
        origin = {"path": str(self.path.absolute()), "pad": self.pad, "invert": self.invert}
        return Entry(Row(method, data.name, ()), [Trial(OutsideScores(scores, origin), data)])


class Contender(NamedTuple):
    name: str
    typed: str
    """As the user gave it, which tells it from another of its name."""
    source: Recipe | ScoresFile | Sequence[Row]
    """Finished rows are those of one method, on one or more data sets."""


def read_contenders(
    methods: Iterable[MethodLike], overrides: Overrides, pad: Pad | None, invert: bool
) -> list[Contender]:
    found = [one for method in methods for one in _read(method, overrides, pad, invert)]
    if not found:
        raise UserError("There is nothing to compare. Name recipes, scores or finished results.")
    sources = [one.source for one in found]
    if overrides and not any(isinstance(source, Recipe) for source in sources):
        raise UserError("--set changes recipes, and none of these is one.")
    if (pad or invert) and not any(isinstance(source, ScoresFile) for source in sources):
        raise UserError("--pad and --invert apply to another tool's scores, and none were given.")
    names = told_apart([(one.name, one.typed) for one in found])
    return [one._replace(name=name) for one, name in zip(found, names, strict=True)]


def _read(
    method: MethodLike, overrides: Overrides, pad: Pad | None, invert: bool
) -> Iterator[Contender]:
    typed = None
    if isinstance(method, str | os.PathLike) and not _is_recipe_name(method):
        path, typed = Path(method), os.fspath(method)
        if store.record_path(path):
            method = store.load_result(path)
        elif path.is_dir() and not any(path.glob("*.npy")):
            raise UserError(
                f"{path} holds no finished result and no .npy scores. "
                "If it is a data set, put --data before it."
            )
        elif path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".txt", ".npy"):
            scores = ScoresFile(path, pad, invert)
            yield Contender(scores.name, typed, scores)
            return
    if isinstance(method, Run | Comparison):
        rows = [row for row in method.as_comparison().rows if row.runs]
        names = dict.fromkeys(row.method for row in rows)
        for name in names:
            long = f"{typed}: {name}" if typed and len(names) > 1 else typed or name
            yield Contender(name, long, [row for row in rows if row.method == name])
    else:
        recipe = load_recipe(method, overrides)
        yield Contender(recipe.name, typed or recipe.name, recipe)


def _is_recipe_name(method: object) -> bool:
    """A recipe's name wins over a folder of that name, which `./NAME` means."""
    return any(entry.component.name == method for entry in registry.components("recipe"))


def entries_of(
    contenders: Sequence[Contender], datasets: Sequence[Data], seeds: range, options: Options
) -> list[Entry]:
    """The rows by data set. Without data sets, those of the finished results are used."""
    finished = [row for one in contenders if isinstance(one.source, Sequence) for row in one.source]
    if not datasets and not finished:
        raise UserError("Name a data set to compare them on, with --data.")
    if not datasets and not all(isinstance(one.source, Sequence) for one in contenders):
        datasets = [reopen(name, record, options) for name, record in _recorded(finished).items()]
    known: Mapping[str, Mapping[str, Any]] = {}
    if finished:
        known = {data.name: data.record for data in datasets} or _recorded(finished)

    entries = []
    for name, typed, source in contenders:
        if isinstance(source, Recipe):
            entries += [recipe_entry(Row(name, d.name, ()), source, d, seeds) for d in datasets]
        elif isinstance(source, ScoresFile):
            entries += _where_it_fits(name, source, datasets)
        else:
            entries += _finished_entries(name, typed, source, known)
    order = [data.name for data in datasets] or list(known)
    return sorted(entries, key=lambda entry: order.index(entry.row.data))


def _where_it_fits(method: str, scores: ScoresFile, datasets: Sequence[Data]) -> list[Entry]:
    """A scores file belongs to the one data set whose clips and frames it has."""
    entries, reasons = [], []
    for data in datasets:
        try:
            entries.append(scores.entry(method, data))
        except UserError as error:
            reasons.append(f"As scores for {data.name}: {error}" if datasets[1:] else str(error))
    if not entries:
        raise UserError("\n".join(reasons))
    if len(entries) > 1:
        raise UserError(
            f"The scores '{method}' fit {entries[0].row.data} and "
            f"{entries[1].row.data} alike. Evaluate them on one, and compare that folder."
        )
    return entries


def _identity(record: Mapping[str, Any]) -> tuple[object, ...]:
    """What two runs must share for their resampled figures to be paired."""
    return list(record["test"].values()), record["labels"], record["average_scenes"]


def _recorded(rows: Sequence[Row]) -> dict[str, Mapping[str, Any]]:
    """The records of the distinct data sets that rows were measured on, by name."""
    records: list[Mapping[str, Any]] = []
    for row in rows:
        record = {**row.runs[0].record["data"], "name": row.data}
        if _identity(record) not in map(_identity, records):
            records.append(record)
    names = [(r["name"], f"{Path(r['folder']).parent.name}/{r['name']}") for r in records]
    return dict(zip(told_apart(names), records, strict=True))


def _finished_entries(
    method: str, typed: str, rows: Sequence[Row], known: Mapping[str, Mapping[str, Any]]
) -> list[Entry]:
    entries = [
        Entry(Row(method, name, (), best=row.best), [_found_at(run, record) for run in row.runs])
        for name, record in known.items()
        for row in rows
        if _identity(row.runs[0].record["data"]) == _identity(record)
    ]
    if not entries:
        raise UserError(
            f"{typed} was measured on other test footage, labels or --fps than "
            f"{' or '.join(known)}, so its figures cannot be compared. It used "
            f"{rows[0].runs[0].record['data']['folder']}."
        )
    return list({entry.row.data: entry for entry in entries}.values())


def _found_at(run: Run, data: Mapping[str, Any]) -> Run:
    """The run, knowing where its footage is now."""
    moved = {**run.record["data"], "folder": data["folder"]}
    return replace(run, record={**run.record, "data": moved})
