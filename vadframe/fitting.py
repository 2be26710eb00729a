"""Fitting a recipe: first without the footage held out for calibration, then on all of it."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np

from vadframe.arrays import Floats
from vadframe.engine.branches import judged
from vadframe.engine.footage import Footage, Piece, divide
from vadframe.engine.fusion import Calibration, fuse, smooth
from vadframe.engine.geometry import Geometry
from vadframe.engine.job import Job
from vadframe.engine.parts import Part
from vadframe.engine.pipeline import Pipeline, build_parts
from vadframe.engine.replay import Replay
from vadframe.engine.runtime import Runtime
from vadframe.engine.timings import Timings
from vadframe.errors import UserError
from vadframe.hashing import digest
from vadframe.method import Method
from vadframe.recipe import Recipe
from vadframe.recipe.settings import reads_chunks
from vadframe.sources import core_digest
from vadframe.training import Training
from vadframe.video.clip import Clip


def recipe_provenance(recipe: Recipe) -> dict[str, list[dict[str, Any]]]:
    """What `Method.provenance` will give. It raises what fitting would, such as a missing extra."""
    return {label: part.provenance for label, part in build_parts(recipe).items()}


def plan(recipe: Recipe, clips: Sequence[Clip], runtime: Runtime) -> tuple[Geometry, list[Piece]]:
    """The model's geometry, and the pieces of footage that fitting will read."""
    if not clips:
        raise UserError("there is no training footage")
    geometry = Geometry.learn(recipe.input, clips)
    return geometry, divide(clips, geometry.view(), runtime)


def warm_cache(recipe: Recipe, geometry: Geometry, piece: Piece, runtime: Runtime) -> Timings:
    """Put one piece's flow and detections in the cache, so that machines can share that work."""
    pipeline = Pipeline(recipe, geometry, build_parts(recipe))
    job = Job(piece.clip.name, runtime, Timings())
    inputs = pipeline.inputs
    if any(part.cached(default=True) for part in inputs) and not any(p.fits for p in inputs):
        with Footage(pipeline, [piece], job, reread=False) as footage:
            footage.compute_inputs(pipeline, piece)
    return job.timings


def fit_method(recipe: Recipe, clips: Sequence[Clip], seed: int, runtime: Runtime) -> Method:
    if seed < 0:
        raise UserError(f"the seed must not be negative, but is {seed}")
    parts = build_parts(recipe)
    geometry, pieces = plan(recipe, clips, runtime)
    pipeline = Pipeline(recipe, geometry, parts)
    early_fit = any(part.fits for label, part in parts.items() if reads_chunks(label))
    reread = early_fit or len(recipe.branches) > 1
    with ExitStack() as stack:
        if reread:
            runtime = stack.enter_context(runtime.with_some_cache())
        job = Job("", runtime, Timings())
        footage = stack.enter_context(Footage(pipeline, pieces, job, reread))
        fitter = _Fitter(pipeline, footage, seed, job)
        first = fitter.fit([piece for piece in pieces if not piece.held_out])
        raw = fitter.branch_scores(first, [piece for piece in pieces if piece.held_out])
        final = fitter.fit(pieces)
        if not any(map(footage.shows_motion, pieces)):
            footage.notes["little or nothing moves in the training footage: motion will alarm"] = (
                None
            )
    weights = [branch.weight for branch in recipe.branches.values()]
    calibration = Calibration.learn(np.concatenate(raw, axis=1), weights)
    scorer, normal = _fit_scorer(parts["scorer"], [calibration.apply(each) for each in raw], seed)
    final = replace(final, parts={**final.parts, "scorer": scorer})
    method = Method(final, calibration, normal, seed, sorted(footage.notes), timings=job.timings)
    for note in method.notes:
        logging.getLogger("vadframe").warning("%s", note)
    return method


def _fit_scorer(scorer: Part, calibrated: list[Floats], seed: int) -> tuple[Part, Floats]:
    """The fitted scorer, and the final scores of the held-out frames."""
    with scorer.blame("on held-out footage"):
        fused = [fuse(scorer.for_clip(), scores) for scores in calibrated]
        if scorer.fits:
            scorer.fit(Training([[scores] for scores in fused], seed))
            scorer = Part(scorer.label, scorer.choice, scorer.state())
        smoothed = [smooth(scorer.for_clip(), np.pad(s, scorer.window, "edge")) for s in fused]
    return scorer, np.sort(np.concatenate(smoothed))


class _Fitter:
    """Fits the stages in order. Each result is cached under all that came before it."""

    def __init__(self, unfitted: Pipeline, footage: Footage, seed: int, job: Job) -> None:
        self._unfitted, self._footage, self._seed, self._job = unfitted, footage, seed, job

    def fit(self, pieces: Sequence[Piece]) -> Pipeline:
        pipeline = self._unfitted
        for label, part in self._unfitted.parts.items():
            if part.fits and label != "scorer":
                learn = partial(self._learn, pipeline, label, pieces)
                fitted = self._remember(pipeline, label, pieces, "fit", learn)
                # Rebuilding from the stored form makes a fresh, cached and loaded model the same.
                parts = {**pipeline.parts, label: Part(label, part.choice, fitted)}
                pipeline = replace(pipeline, parts=parts)
        return pipeline

    def branch_scores(self, pipeline: Pipeline, pieces: Sequence[Piece]) -> list[Floats]:
        """For each piece, (B, T) uncalibrated scores."""
        branches = [
            self._remember(
                pipeline,
                branch.model.label,
                pieces,
                "calibrate",
                partial(self._scores, pipeline, nth, pieces),
            )
            for nth, branch in enumerate(pipeline.branches)
        ]
        return [np.stack(scores).astype(np.float64) for scores in zip(*branches, strict=True)]

    def _remember(
        self, pipeline: Pipeline, label: str, pieces: Sequence[Piece], work: str, compute: Any
    ) -> Any:
        def key() -> str:
            labels = list(pipeline.parts)
            branch = label.rpartition(".")[0]
            upstream = [
                pipeline.parts[other].key
                for other in labels[: labels.index(label) + 1]
                if other.rpartition(".")[0] in ("", branch)
            ]
            if work == "calibrate":
                upstream.append(pipeline.parts["scorer"].key)
            # A piece is known by its file's bytes, which another decoder may render otherwise.
            footage = [metadata.version("av"), *(piece.key for piece in pieces)]
            return digest(work, core_digest(), self._seed, upstream, footage, pipeline.geometry.key)

        def with_notes() -> tuple[Any, list[str]]:
            return compute(), list(self._footage.notes)

        value, notes = self._job.remember("models", f"{label} {work}", key, with_notes)
        self._footage.notes |= dict.fromkeys(notes)
        return value

    def _learn(self, pipeline: Pipeline, label: str, pieces: Sequence[Piece]) -> dict[str, Any]:
        footage, runtime = self._footage, self._job.runtime
        part = Part(label, pipeline.parts[label].choice)
        name, _, kind = label.rpartition(".")
        branch = list(pipeline.recipe.branches).index(name) if name else 0
        clips: Sequence[Any]
        with self._reading(pipeline, pieces):
            if kind == "model":
                clips = footage.rows(pipeline, branch, pieces)
            else:
                stream = partial(footage.chunks, pipeline, label)
                if kind == "features":
                    stream = partial(footage.regions, pipeline, branch)
                clips = [Replay(partial(stream, piece), None) for piece in pieces]
                part.fit(Training(clips, self._seed, runtime.stream))
        if kind == "model":
            with runtime.progress(f"{pipeline.recipe.name}: fitting {part.choice.use}", None):
                part.fit(Training(clips, self._seed, runtime.stream))
        return part.state()

    def _scores(self, pipeline: Pipeline, branch: int, pieces: Sequence[Piece]) -> list[Floats]:
        def score(pair: tuple[Piece, Replay[Any]]) -> Floats:
            own, job = pipeline.for_clip().branches[branch], self._footage.job(pair[0])
            verdicts = judged(((None, [rows]) for rows in pair[1]), [own], job)
            return np.concatenate([verdict.scores for _, (verdict,) in verdicts])

        with self._reading(pipeline, pieces):
            rows = self._footage.rows(pipeline, branch, pieces)
        return self._job.runtime.map(score, list(zip(pieces, rows, strict=True)))

    @contextmanager
    def _reading(self, pipeline: Pipeline, pieces: Sequence[Piece]) -> Iterator[None]:
        total = sum(piece.clip.expected_count() or 0 for piece in pieces)
        label = f"{pipeline.recipe.name}: reading normal footage"
        with self._job.runtime.progress(label, total or None) as self._footage.advance:
            yield
        self._footage.advance = lambda _: None
