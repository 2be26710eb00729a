"""A recipe fitted to one camera."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vadframe import model_file
from vadframe.arrays import Bytes, Floats
from vadframe.engine.events import threshold_for
from vadframe.engine.fusion import Calibration
from vadframe.engine.maps import Maps, for_painting
from vadframe.engine.pipeline import Pipeline, build_parts
from vadframe.engine.reading import first_frame
from vadframe.engine.runtime import Runtime
from vadframe.engine.scoring import Scoring
from vadframe.engine.timings import Timings
from vadframe.errors import UserError
from vadframe.files import atomic_path
from vadframe.recipe import Overrides, Recipe, load_recipe
from vadframe.result import Result
from vadframe.video.clip import Clip, View
from vadframe.video.opening import Footage, open_clip


class Method:
    """Made by `vadframe.fit` and `vadframe.load`. Scoring never changes it."""

    def __init__(
        self,
        pipeline: Pipeline,
        calibration: Calibration,
        normal_scores: Floats,
        seed: int,
        footage_notes: Sequence[str] = (),
        *,
        threshold: float | None = None,
        timings: Timings | None = None,
    ) -> None:
        self.pipeline, self.calibration, self.seed = pipeline, calibration, seed
        self.normal_scores = normal_scores
        """The scores of the held-out normal frames, in ascending order."""
        derived, caveat = threshold_for(self.recipe.alarm.rate, normal_scores)
        self.threshold = derived if threshold is None else threshold
        """Frames that score higher are alarming."""
        self.footage_notes = list(footage_notes)
        self.notes = [*footage_notes, *([caveat] if caveat else [])]
        """What users should know about the training footage."""
        self.timings = timings or Timings()
        self.jobs: int | None = None
        self.cache: bool | Path = True
        """With `jobs`, what `score` runs with unless it is told otherwise."""

    def __repr__(self) -> str:
        width, height = self.pipeline.geometry.source
        return f"<Method '{self.recipe.name}', {width} x {height}, threshold {self.threshold:.4g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Method.from_bytes, (self.to_bytes(),)

    @property
    def recipe(self) -> Recipe:
        return self.pipeline.recipe

    @property
    def view(self) -> View:
        return self.pipeline.geometry.view()

    @property
    def look_ahead(self) -> int:
        """How many later frames, at the model's rate, a score waits for."""
        return self.pipeline.look_ahead

    def score(
        self,
        clip: Footage,
        *,
        fps: float | None = None,
        jobs: int | None = None,
        cache: bool | Path | None = None,
        chunk: int | None = None,
        keep_maps: bool = False,
        runtime: Runtime | None = None,
    ) -> Result:
        """Score a video, a folder of frames, or a uint8 array (T, H, W) or RGB (T, H, W, 3).

        `fps` is the rate of a folder or an array. `keep_maps` holds the surprises in memory, so
        that `maps` only has to paint them. `chunk` is how many frames are taken at a time.
        """
        source = open_clip(clip, fps=fps)
        new_runtime = self._runtimes(jobs, cache, runtime)
        columns: list[tuple[Floats, ...]] = []
        events, kept = [], []
        with nullcontext(runtime) if runtime else new_runtime() as running:
            scoring = Scoring(self, source, running, chunk)
            with running.progress(f"scoring {source.name}", source.expected_count()) as advance:
                for batch in scoring:
                    boxes = self.pipeline.geometry.boxes_in(source, batch.source.boxes())
                    branch_scores = batch.source.branch_scores.T[batch.nearest]
                    columns.append((batch.scores, batch.times, branch_scores, boxes[batch.nearest]))
                    events += batch.ended
                    kept += [for_painting(batch)] if keep_maps else []
                    advance(len(batch.numbers))
        scoring.reader.warn()
        scores, times, branch_scores, boxes = map(np.concatenate, zip(*columns, strict=True))
        return Result(
            clip=source.name,
            scores=scores,
            times=times,
            branches=dict(zip(self.recipe.branches, branch_scores.T, strict=True)),
            boxes=np.nan_to_num(boxes),
            threshold=self.threshold,
            events=events,
            notes=scoring.notes,
            timings=scoring.timings,
            maps=Maps(self, source, new_runtime, kept if keep_maps else None),
        )

    def maps(self, clip: Footage, *, runtime: Runtime | None = None) -> Maps:
        """A clip's heat maps, without scoring all of it first."""
        return Maps(self, open_clip(clip), self._runtimes(None, None, runtime))

    def follow(self, clip: Clip, runtime: Runtime, chunk: int | None = 1) -> Scoring:
        """Score a source as its frames arrive, keeping none of the past."""
        return Scoring(self, clip, runtime, chunk, live=True)

    def preview(self, clip: Footage) -> Bytes:
        """The clip's first good frame, as the stages see it."""
        return first_frame(open_clip(clip), self.view)

    def stages(self) -> list[tuple[str, Any]]:
        """Each fitted component, nested ones too, with a label such as "model: welford"."""
        return [
            (f"{label}: {part.choice.use}", part.stage)
            for label, outer in self.pipeline.parts.items()
            for part in outer.walk()
            if part.choice.entry
        ]

    def provenance(self) -> dict[str, list[dict[str, Any]]]:
        """By stage, the versions and hashes of its components, libraries and weights."""
        return {label: part.provenance for label, part in self.pipeline.parts.items()}

    def with_alarm(self, overrides: Overrides) -> Method:
        """The same model with other `alarm` settings, such as `{"alarm.rate": 0.01}`."""
        recipe = load_recipe(self.recipe, overrides)
        if recipe.to_dict() | {"alarm": None} != self.recipe.to_dict() | {"alarm": None}:
            raise UserError("only alarm settings can be changed in a fitted model: fit it again")
        same_rate = recipe.alarm.rate == self.recipe.alarm.rate
        return self._copy(replace(self.pipeline, recipe=recipe), keep_threshold=same_rate)

    def with_state(self, fitted: Mapping[str, Any]) -> Method:
        parts = build_parts(self.recipe, fitted)
        return self._copy(replace(self.pipeline, parts=parts), keep_threshold=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).is_dir():
            raise UserError(f"{path} is a folder. Name a file, such as lobby.vad.")
        with atomic_path(Path(path)) as partial_file:
            partial_file.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        return model_file.pack(self)

    @staticmethod
    def from_bytes(data: bytes) -> Method:
        return Method(**model_file.unpack(io.BytesIO(data), "the model"))

    def _copy(self, pipeline: Pipeline, keep_threshold: bool) -> Method:
        method = Method(
            *(pipeline, self.calibration, self.normal_scores, self.seed, self.footage_notes),
            threshold=self.threshold if keep_threshold else None,
        )
        method.jobs, method.cache = self.jobs, self.cache
        return method

    def _runtimes(
        self, jobs: int | None, cache: bool | Path | None, like: Runtime | None
    ) -> partial[Runtime]:
        """Makes runtimes with these settings, since maps are painted after a run has ended."""
        if like:
            return partial(Runtime, like.jobs, like.cache.folder if like.cache else False)
        return partial(Runtime, jobs or self.jobs, self.cache if cache is None else cache)
