"""The pieces of work that a run is made of. They are the same on threads and on a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from vadframe.dataset import Truth
from vadframe.engine.footage import Piece
from vadframe.engine.geometry import Geometry
from vadframe.engine.runtime import Runtime
from vadframe.engine.timings import Timings
from vadframe.evaluation import has_places, outcome_of, summarise
from vadframe.evaluation.summaries import Summary
from vadframe.experiments.results import ScoredClip
from vadframe.fitting import fit_method, warm_cache
from vadframe.method import Method
from vadframe.recipe import Recipe
from vadframe.video.clip import Clip


class Scored(NamedTuple):
    clip: ScoredClip
    summary: Summary | None
    """What the metrics keep of it, if it has labels."""
    timings: Timings


def compute_inputs(runtime: Runtime, recipe: Recipe, geometry: Geometry, piece: Piece) -> None:
    warm_cache(recipe, geometry, piece, runtime)


def fit_scene(
    runtime: Runtime, recipe: Recipe, clips: Sequence[Clip], seed: int
) -> tuple[Method, Timings]:
    """A method travels between processes as its saved file, which has no timings."""
    method = fit_method(recipe, clips, seed, runtime)
    return method, method.timings


def score_clip(
    runtime: Runtime, method: Method, scene: str, clip: Clip, truth: Truth | None
) -> Scored:
    result = method.score(clip, runtime=runtime, keep_maps=bool(truth and has_places(truth)))
    summary = summarise(outcome_of(result, truth, timed=clip.fps is not None)) if truth else None
    scored = ScoredClip(
        clip=clip.name,
        scene=scene,
        scores=result.scores,
        times=result.times,
        branches=result.branches,
        boxes=result.boxes,
        threshold=result.threshold,
        events=result.events,
        notes=result.notes,
        fps=clip.fps,
        labels=truth.labels if truth else None,
        ignored=truth.ignored if truth else None,
    )
    return Scored(scored, summary, result.timings)
