"""Scoring many clips into one result folder, going on past those that cannot be read."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

from vadframe.engine.runtime import Runtime
from vadframe.errors import PluginError, UserError
from vadframe.experiments import records, store
from vadframe.experiments.names import folder_names
from vadframe.experiments.output import open_output
from vadframe.method import Method
from vadframe.result import Result
from vadframe.tables import write_events, write_scores
from vadframe.video.clip import Clip
from vadframe.video.listing import Source, list_sources
from vadframe.video.opening import open_clip

_FILES = ("scores.csv", "events.csv", store.RUN_RECORD)


def score_to_folder(
    method: Method,
    paths: Sequence[Path],
    out: Path,
    runtime: Runtime,
    *,
    fps: float | None = None,
    overlay: bool = False,
    force: bool = False,
) -> tuple[list[Result], dict[str, str]]:
    """The results, and why each unreadable clip failed. With no result, nothing is written."""
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
    sources = list_sources(paths)
    names = folder_names(source.name for source in sources)
    videos = {clip: f"{name}.overlay.mp4" for clip, name in names.items()} if overlay else {}
    failures: dict[str, str] = {}

    @contextmanager
    def going_on(name: str) -> Iterator[None]:
        try:
            yield
        except PluginError:
            raise
        except UserError as error:
            logging.getLogger("vadframe").error("%s", error)
            failures[name] = str(error)

    def opened(source: Source) -> Clip | None:
        with going_on(source.name):
            return open_clip(source.path, name=source.name, fps=fps)
        return None

    def scored(clip: Clip) -> Result | None:
        with going_on(clip.name):
            result = method.score(clip, runtime=runtime)
            if overlay:
                from vadframe.reporting.overlay import write_overlay

                write_overlay(clip, result, draft / videos[clip.name], runtime)
            advance(1)
            return result
        return None

    with open_output(out, [*_FILES, *videos.values()], force) as output:
        clips = [clip for clip in runtime.map(opened, sources) if clip is not None]
        for clip in clips:
            method.pipeline.geometry.check(clip)
        (draft := output.scratch / "scores").mkdir()
        with runtime.progress("clips", len(clips)) as advance:
            results = [result for result in runtime.map(scored, clips) if result]
        if results:
            write_scores(draft / "scores.csv", results)
            write_events(draft / "events.csv", results)
            store.write_json(draft / store.RUN_RECORD, _record(method, results, failures))
            output.publish(draft)
    return results, failures


def _record(method: Method, results: Sequence[Result], failures: dict[str, str]) -> dict[str, Any]:
    return {
        "format": store.FORMAT,
        "kind": "score",
        "name": method.recipe.name,
        "recipe": method.recipe.to_dict(),
        "seed": method.seed,
        "threshold": method.threshold,
        "components": method.provenance(),
        "versions": records.describe_code(),
        **records.describe_moment(),
        "clips": {r.clip: {"frames": len(r.scores), "notes": r.notes} for r in results},
        "unreadable": dict(sorted(failures.items())),
        "timings": reduce(add, (result.timings for result in results)).to_dict(),
    }
