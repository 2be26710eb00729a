"""Scoring one clip as a stream: the path of `score`, `run` and `watch` alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from vadframe.arrays import Bools, Floats, Ints
from vadframe.chunk import Chunk
from vadframe.engine import sharing
from vadframe.engine.branches import SCORED, Verdict, judged
from vadframe.engine.events import EventTracker, Explanation
from vadframe.engine.fusion import Scored, scored
from vadframe.engine.job import Job
from vadframe.engine.reading import Reader
from vadframe.engine.runtime import Runtime
from vadframe.engine.timings import Timings
from vadframe.engine.windows import stretches
from vadframe.result import Event
from vadframe.video.clip import Clip

if TYPE_CHECKING:
    from vadframe.method import Method


@dataclass(frozen=True)
class Batch:
    """Consecutive source frames, each with the score of the nearest frame that was examined."""

    numbers: Ints
    times: Floats
    source: Scored
    nearest: Ints
    """Positions in `source`."""
    counted: Bools
    """False for a damaged or repeated frame, which is no further evidence of an event."""
    started: list[Event] = field(default_factory=list)
    ended: list[Event] = field(default_factory=list)

    @property
    def scores(self) -> Floats:
        return self.source.scores[self.nearest]


class Scoring:
    """Iterate it once for a clip's scores and events, as soon as each is known."""

    def __init__(
        self, method: Method, clip: Clip, runtime: Runtime, chunk: int | None, *, live: bool = False
    ) -> None:
        method.pipeline.geometry.check(clip)
        self.timings = Timings()
        self._method, self._clip = method, clip
        self._pipeline = pipeline = method.pipeline.for_clip()
        self._size = chunk or pipeline.geometry.chunk_frames(
            None if live else clip.expected_count()
        )
        self._job = job = Job(clip.name, runtime, self.timings, live)
        self.reader = Reader(clip, pipeline.geometry, pipeline.colour, job)

    @property
    def notes(self) -> list[str]:
        return self.reader.notes

    def __iter__(self) -> Iterator[Batch]:
        events = EventTracker(self._method.threshold, self._method.recipe.alarm, self.reader.rate)
        for batches in self.stretches():
            batch = None
            for batch in batches:
                explain = partial(self._explain, batch)
                started, ended = events.feed(
                    batch.numbers, batch.times, batch.scores, batch.counted, explain
                )
                yield replace(batch, started=started, ended=ended)
            if batch and (ended := events.close()):
                nothing = batch.numbers[:0]
                yield Batch(
                    nothing, batch.times[:0], batch.source, nothing, nothing > 0, ended=ended
                )

    def stretches(self, wanted: Callable[[Chunk], bool] | None = None) -> Iterator[Iterator[Batch]]:
        """The batches between a source's breaks, without events.

        With `wanted`, only some chunks are scored, and so nothing is recorded for other runs.
        """
        pipeline, reader, job = self._pipeline, self.reader, self._job
        branches = pipeline.branches
        if wanted is None and sharing.shares_rows(branches, job):
            segments = stretches(sharing.described(reader, self._size, pipeline, branches, job))
            yield self._for_every_frame(self._scored(judged(s, branches, job) for s in segments))
            return
        for chunks in sharing.read(reader, self._size, job):
            verdicts = pipeline.run(chunks, branches, SCORED, job, wanted or (lambda _: True))
            yield self._for_every_frame(self._scored(verdicts))

    def adapted(self) -> Method:
        """The method with what its stateful stages have learned from the clip so far."""
        return self._method.with_state({k: p.state() for k, p in self._pipeline.parts.items()})

    def _scored(self, segments: Iterable[Iterable[tuple[Ints, list[Verdict]]]]) -> Iterator[Scored]:
        scorer = self._pipeline.parts["scorer"]
        for verdicts in segments:
            yield from scored(verdicts, self._method.calibration, scorer, self._job)

    def _for_every_frame(self, blocks: Iterable[Scored]) -> Iterator[Batch]:
        last, numbers, paces = None, np.full(2, -1), np.empty(0)
        stride = self._pipeline.geometry.stride(self._clip)
        for block in blocks:
            if last is not None:
                yield from self._batch(last, paces, (last.numbers[-1] + block.numbers[0]) // 2)
            # Steady repeats are a slow camera's way to fill a fast file, and no fault.
            numbers = np.concatenate([numbers[-2:], block.numbers])
            paces = np.minimum(np.diff(numbers[:-1]), np.diff(numbers[1:])).clip(stride)
            yield from self._batch(block, paces, block.numbers[-1])
            last = block
        if last is not None:
            yield from self._batch(last, paces, np.inf)

    def _batch(self, block: Scored, paces: Floats, until: float) -> Iterator[Batch]:
        """The source frames up to number `until` that have no score yet.

        `paces` says how many source frames each of the block's stands for.
        """
        timeline, frames = self.reader.timeline, []
        while timeline and timeline[0][0] <= until:
            frames.append(timeline.popleft())
        if frames:
            numbers, times = map(np.array, zip(*frames, strict=True))
            midpoints = (block.numbers[:-1] + block.numbers[1:]) / 2
            nearest = np.searchsorted(midpoints, numbers)
            counted = np.abs(numbers - block.numbers[nearest]) <= paces[nearest] / 2 + 0.1
            yield Batch(numbers, times, block, nearest, counted)

    def _explain(self, batch: Batch, nth: int) -> Explanation:
        frame = int(batch.nearest[nth])
        index, row = (int(column[frame]) for column in batch.source.peaks())
        branch = self._pipeline.branches[index]
        if row < 0:
            return (0, 0, 0, 0), branch.name, "nothing in view"
        with self._job.running(branch.model):
            why = batch.source.verdicts[index].reason(row)
        box = batch.source.hot_spot(index, frame, self._method.threshold)
        x0, y0, x1, y1 = self._pipeline.geometry.boxes_in(self._clip, box).round()
        return (int(x0), int(y0), int(x1), int(y1)), branch.name, why
