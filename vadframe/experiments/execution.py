"""Carry out a plan: make each run once, keep it, and put the result together."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from vadframe.engine.runtime import Runtime
from vadframe.errors import UserError
from vadframe.experiments import records, store
from vadframe.experiments.measuring import measure
from vadframe.experiments.names import folder_names
from vadframe.experiments.options import Options
from vadframe.experiments.output import Output, open_output
from vadframe.experiments.plan import Entry, Plan, Trial
from vadframe.experiments.ranking import ranked
from vadframe.experiments.results import Comparison, Row, Run
from vadframe.experiments.workers import Workers
from vadframe.recipe import Recipe

Out = str | os.PathLike[str] | None
log = logging.getLogger("vadframe")

_TOP_FILES = ("report.html", "table.csv", "table.md", "table.tex")


def execute(plan: Plan, out: Out, options: Options) -> Run | Comparison:
    with ExitStack() as stack:
        output = None
        if out is not None:
            folder = Path(out).absolute()
            output = stack.enter_context(open_output(folder, _file_names(plan), options.force))
        trials = {trial.key: trial for trial in plan.trials}
        cache = _cache(stack, len(trials), output, options)
        shared = plan.kind == "sweep" and _share_features(trials.values())
        runtime = Runtime(options.jobs, cache, options.progress, cache_features=shared)
        with _open_workers(stack.enter_context(runtime), plan, options.scheduler) as workers:
            made = _make_runs(trials, plan.kind == "sweep", workers, output)
        result = _assemble(plan, made)
        if output is None:
            return result
        draft = output.scratch / "result"
        _save(plan, result, draft)
        if options.report:
            from vadframe.reporting.api import report

            datasets = {trial.data.name: trial.data.dataset for trial in plan.trials}
            report(draft, runtime=runtime, datasets=datasets)
        output.publish(draft)
        return store.load_result(output.folder)


def _cache(stack: ExitStack, trials: int, output: Output | None, options: Options) -> bool | Path:
    """Without the cache, runs still share their upstream stages, through a temporary one."""
    if options.cache or (trials < 2 and not options.scheduler):
        return options.cache
    if output:
        return output.scratch / "cache"
    # A cluster's workers are likelier to see the current folder than this machine's temporary one.
    parent = Path.cwd() if options.scheduler else None
    return Path(stack.enter_context(TemporaryDirectory(prefix=".vadframe-", dir=parent)))


def _share_features(trials: Collection[Trial]) -> bool:
    """Whether any two runs differ only after their features, which are then worth storing."""

    def upstream(data: str, recipe: Recipe) -> str:
        stages = recipe.choices().items()
        early = [
            stage.to_dict() for label, stage in stages if not label.endswith(("model", "scorer"))
        ]
        return repr((data, recipe.input, early))

    found = {upstream(t.data.name, t.source) for t in trials if isinstance(t.source, Recipe)}
    return len(found) < len(trials)


def _open_workers(
    runtime: Runtime, plan: Plan, scheduler: str | None
) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return nullcontext(Workers(runtime))
    if find_spec("distributed") is None:
        raise UserError('--scheduler needs Dask. Run: pip install "vadframe[cluster]"')
    from vadframe.experiments.cluster import open_cluster

    folders = {trial.data.dataset.folder.absolute() for trial in plan.trials}
    return open_cluster(runtime, scheduler, sorted(folders))


def _make_runs(
    trials: Mapping[str, Trial], sweeping: bool, workers: Workers, output: Output | None
) -> dict[str, Run | UserError]:
    """Each trial's run by its key. In a sweep, a failure stands in for the run."""
    made: dict[str, Run | UserError] = {}
    if output:
        made = {key: run for key in trials if (run := output.finished(key))}
    if made:
        log.info("Resuming: %d of %d runs were already finished.", len(made), len(trials))
    pending = [trial for key, trial in trials.items() if key not in made]

    with workers.runtime.progress("Runs", len(pending)) as advance:

        def make(trial: Trial) -> None:
            try:
                run = measure(trial, workers)
            except (UserError, MemoryError) as error:
                if not sweeping:
                    raise
                # A copy, since the traceback would keep the setting's arrays alive.
                made[trial.key] = UserError(str(error) or "Out of memory.")
            else:
                made[trial.key] = output.keep(trial.key, run) if output else run
            advance(1)

        workers.each_run(make, pending, sweeping)

    if made and all(isinstance(run, UserError) for run in made.values()):
        raise UserError(f"Every setting failed. The first: {made[next(iter(trials))]}")
    return made


def _assemble(plan: Plan, made: Mapping[str, Run | UserError]) -> Run | Comparison:
    rows = [_filled(entry, made) for entry in plan.entries]
    if plan.single:
        return rows[0].runs[0]
    groups = groupby(rows, key=lambda row: row.data)
    rows = [row for _, own in groups for row in ranked(list(own), plan.kind == "sweep")]
    data_sets = {trial.data.name: trial.data.record for trial in plan.trials}
    record = {**records.describe_moment(), **plan.record, "data_sets": data_sets}
    return Comparison(plan.kind, rows, record)


def _filled(entry: Entry, made: Mapping[str, Run | UserError]) -> Row:
    row, runs = entry.row, []
    for planned in entry.runs:
        run = made[planned.key] if isinstance(planned, Trial) else planned
        if isinstance(run, UserError):
            assert isinstance(planned, Trial) and isinstance(planned.source, Recipe)  # noqa: PT018
            return replace(row, error=str(run), recipe=planned.source.to_dict())
        # A resumed run may have been made before the data set was moved.
        data = planned.data.record if isinstance(planned, Trial) else run.record["data"]
        record = {**run.record, "data": data}
        runs.append(replace(run, name=row.method, data=row.data, record=record))
    return replace(row, runs=runs)


def _save(plan: Plan, result: Run | Comparison, folder: Path) -> None:
    folder.mkdir()
    result.table().save(folder)
    if isinstance(result, Run):
        store.save_run(result, folder)
        return
    rows = []
    for row, places in zip(result.rows, _places(plan), strict=True):
        runs = zip(row.runs, places, strict=False)
        rows.append(replace(row, runs=[store.save_run(run, folder / at) for run, at in runs]))
    store.save_comparison(replace(result, rows=rows), folder)


def _places(plan: Plan) -> Iterator[list[str]]:
    """For each entry, its runs' folders: DATA/METHOD, with /seed-N if there are several."""
    reserved = [*_TOP_FILES, *store.RECORDS, "figures"]
    data = folder_names((entry.row.data for entry in plan.entries), reserved)
    methods = folder_names(entry.row.method for entry in plan.entries)
    for entry in plan.entries:
        place = f"{data[entry.row.data]}/{methods[entry.row.method]}"
        seeds = [run.seed if isinstance(run, Trial) else run.record["seed"] for run in entry.runs]
        yield [f"{place}/seed-{int(seed or 0)}" for seed in seeds] if seeds[1:] else [place]


def _file_names(plan: Plan) -> list[str]:
    if plan.single:
        return [*_TOP_FILES, *store.RECORDS, *store.RUN_FILES]
    places = (place for own in _places(plan) for place in own)
    return [*_TOP_FILES, *store.RECORDS, *(f"{at}/{n}" for at in places for n in store.RUN_FILES)]
