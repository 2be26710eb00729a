"""Where in its folder each part of a result goes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vadframe.experiments import store
from vadframe.experiments.names import folder_names
from vadframe.experiments.plan import Plan
from vadframe.experiments.results import Comparison, Run

_TOP_FILES = ("report.html", "table.csv", "table.md", "table.tex", *store.RECORDS)


def file_names(plan: Plan) -> list[str]:
    """The main files that the plan will write, to see beforehand whether anything is in the way."""
    places = [Path()] if plan.single else [at for _, own in _places(plan) for at in own]
    return [*_TOP_FILES, *((at / name).as_posix() for at in places for name in store.RUN_FILES)]


def save_result(plan: Plan, result: Run | Comparison, folder: Path) -> None:
    result.table().save(folder)
    if isinstance(result, Run):
        store.save_run(result, folder)
        return
    rows = []
    for row, (own, places) in zip(result.rows, _places(plan), strict=True):
        runs = [store.save_run(run, folder / at) for run, at in zip(row.runs, places, strict=False)]
        if len(runs) > 1:
            store.write_json(folder / own / "metrics.json", row.metrics)
        rows.append(replace(row, runs=runs))
    store.save_comparison(replace(result, rows=rows), folder)


def _places(plan: Plan) -> Iterator[tuple[Path, list[Path]]]:
    """Each row's folder, DATA/METHOD, and its runs' folders: the same, or one a seed inside it."""
    data = folder_names((entry.row.data for entry in plan.entries), [*_TOP_FILES, "figures"])
    methods = folder_names(entry.row.method for entry in plan.entries)
    for entry in plan.entries:
        own = Path(data[entry.row.data], methods[entry.row.method])
        if len(entry.runs) == 1:
            yield own, [own]
            continue
        if len(plan.entries) == 1:
            own = Path()
        seeds = (run.record["seed"] if isinstance(run, Run) else run.seed for run in entry.runs)
        yield own, [own / f"seed-{int(seed or 0)}" for seed in seeds]
