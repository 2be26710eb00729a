"""Carry out a plan: make each run once, keep it, and put the result together."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from vadframe.engine.runtime import Runtime, Shared
from vadframe.errors import UserError
from vadframe.experiments import records, store
from vadframe.experiments.arranging import file_names, save_result
from vadframe.experiments.exports import one_line
from vadframe.experiments.measuring import measure
from vadframe.experiments.options import Options
from vadframe.experiments.output import Output, open_output
from vadframe.experiments.plan import Entry, Plan, Trial
from vadframe.experiments.ranking import ranked
from vadframe.experiments.results import HEADLINE, Comparison, Row, Run
from vadframe.experiments.workers import Workers
from vadframe.recipe import Recipe
from vadframe.recipe.settings import reads_chunks

Out = str | os.PathLike[str] | None
log = logging.getLogger("vadframe")


def execute(plan: Plan, out: Out, options: Options) -> Run | Comparison:
    with _each_warning_once(), ExitStack() as stack:
        output = None
        if out is not None:
            folder = Path(out).absolute()
            output = stack.enter_context(open_output(folder, file_names(plan), options.force))
        trials = {trial.key: trial for trial in plan.trials}
        cache = _cache(stack, len(trials), output, options)
        shared = _shared(trials.values())
        stored = shared.rows and plan.kind == "sweep"
        runtime = Runtime(
            options.jobs, cache, options.progress, cache_features=stored, shared=shared
        )
        with _open_workers(stack.enter_context(runtime), plan, options.scheduler) as workers:
            made = _make_runs(plan, trials, workers, output)
        result = _assemble(plan, made)
        if output is None:
            return result
        draft = output.scratch / "result"
        save_result(plan, result, draft)
        if options.report:
            from vadframe.reporting.api import report

            datasets = {trial.data.name: trial.data.dataset for trial in plan.trials}
            report(draft, runtime=runtime, datasets=datasets)
        output.publish(draft)
        return store.load_result(output.folder)


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every run would warn of the same damaged frame."""
    seen: dict[str, logging.LogRecord] = {}

    def is_new(record: logging.LogRecord) -> bool:
        return seen.setdefault(record.getMessage(), record) is record

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _cache(stack: ExitStack, trials: int, output: Output | None, options: Options) -> bool | Path:
    """Without the cache, runs still share their upstream stages, through a temporary one."""
    if not isinstance(options.cache, bool):
        return Path(options.cache)
    if options.cache or (trials < 2 and not options.scheduler):
        return options.cache
    if output:
        return output.scratch / "cache"
    # A cluster's workers are likelier to see the current folder than this machine's temporary one.
    parent = Path.cwd() if options.scheduler else None
    return Path(stack.enter_context(TemporaryDirectory(prefix=".vadframe-", dir=parent)))


def _shared(trials: Collection[Trial]) -> Shared:
    """Rows, if two runs differ only after their features. Frames, if two differ before that."""

    def upstream(data: str, recipe: Recipe) -> tuple[str, str]:
        stages = recipe.choices().items()
        early = [stage.to_dict() for label, stage in stages if reads_chunks(label)]
        return repr((data, recipe.input)), repr(early)

    runs = [upstream(t.data.name, t.source) for t in trials if isinstance(t.source, Recipe)]
    tables, views = set(runs), {view for view, _ in runs}
    return Shared(frames=len(views) < len(tables), rows=len(tables) < len(runs))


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
    plan: Plan, trials: Mapping[str, Trial], workers: Workers, output: Output | None
) -> dict[str, Run | UserError]:
    """Each trial's run by its key. In a sweep, a failure stands in for the run."""
    made: dict[str, Run | UserError] = {}
    if output:
        made = {key: run for key in trials if (run := output.finished(key))}
    if made:
        log.info("Resuming: %d of %d runs were already finished.", len(made), len(trials))
    pending = [trial for key, trial in trials.items() if key not in made]
    rows = {t.key: e.row for e in plan.entries for t in e.runs if isinstance(t, Trial)}
    sweeping = plan.kind == "sweep"

    with workers.runtime.progress("runs", len(pending)) as advance:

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
            if len(trials) > 1:
                outcome = _outcome(rows[trial.key], trial, made[trial.key])
                log.info("[%d/%d] %s", len(made), len(trials), outcome)

        workers.each_run(make, pending, sweeping)

    if made and all(isinstance(run, UserError) for run in made.values()):
        raise UserError(f"Every setting failed. The first: {made[next(iter(trials))]}")
    return made


def _outcome(row: Row, trial: Trial, run: Run | UserError) -> str:
    what = f"{row.method} on {row.data}" + (f", seed {trial.seed}" if trial.seed else "")
    if isinstance(run, UserError):
        return one_line(f"{what} failed: {run}")
    figure = run.metrics.get(HEADLINE)
    return one_line(what if figure is None else f"{what}: frame AUC {figure:.3f}")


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
            return replace(row, error=str(run), recipe=cast(Trial, planned).inputs["recipe"])
        # A resumed run may have been made before the data set was moved.
        data = planned.data.record if isinstance(planned, Trial) else run.record["data"]
        record = {**run.record, "data": data}
        runs.append(replace(run, name=row.method, data=row.data, record=record))
    return replace(row, runs=runs)
