"""Heat maps, painted on demand."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from vadframe.arrays import Floats
from vadframe.chunk import Chunk
from vadframe.engine.repeats import most_dropped
from vadframe.engine.runtime import Runtime
from vadframe.engine.scoring import Batch, Scoring
from vadframe.errors import FootageError
from vadframe.rows import Surprise
from vadframe.video.clip import Clip

if TYPE_CHECKING:
    from vadframe.method import Method

_SEEK_FRAMES = 300
"""About how many frames can be decoded in the time of one seek."""


class Maps:
    """A float32 (H, W) map for each frame of a clip, in its pixels and in the units of its scores.

    Unless the surprises were kept, each look-up goes through the clip again, from cached flow. So
    iterate, or ask `at` for several frames at once.
    """

    def __init__(
        self,
        method: Method,
        clip: Clip,
        runtime: Callable[[], Runtime],
        kept: Sequence[Batch] | None = None,
    ) -> None:
        self._method, self._clip, self._runtime, self._kept = method, clip, runtime, kept

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return self._clip.count(), self._clip.height, self._clip.width

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Floats]:
        return self.at_least(self._clip.width)

    def at_least(self, width: int) -> Iterator[Floats]:
        """Every map, only this wide if the stages resolve no more than that."""
        geometry, clip = self._method.pipeline.geometry, self._clip
        resolved = geometry.size[0] / (geometry.crop[2] - geometry.crop[0])
        step = max(1, int(clip.width / max(width, resolved)))
        size = -(-clip.width // step), -(-clip.height // step)
        for batch in self._batches(lambda _: True):
            painted = -1
            for nth in batch.nearest:
                if nth != painted:
                    heat, painted = geometry.map_in(*size, batch.source.heat(nth)), nth
                yield heat

    def __getitem__(self, frame: int | slice) -> Floats:
        if isinstance(frame, slice):
            return np.array(self.at(range(len(self))[frame]), np.float32)
        return self.at([frame])[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(list(self), dtype or np.float32)

    def at(self, frames: Iterable[int]) -> list[Floats]:
        numbers = [range(len(self))[frame] for frame in frames]
        pipeline = self._method.pipeline
        found: dict[int, Floats] = {}
        if self._kept is None and not pipeline.stateful:
            stride = math.ceil(pipeline.geometry.stride(self._clip))
            slack = (most_dropped(pipeline.geometry.examined_fps(self._clip)) + 1) * stride
            # Stages count the frames that are left, and all but one in `slack` may be dropped.
            margin = slack * (1 + pipeline.reach)
            far_apart = len(numbers) * (_SEEK_FRAMES + margin) < max(numbers, default=0)
            # Seeking would shift which frames are examined, unless all of them are.
            if stride == 1 and not pipeline.counts_frames and far_apart:
                for number in numbers:
                    found |= self._seek(number, slack, margin)
            else:
                found = self._try(set(numbers), slack, margin)
        # What is left lies among damaged frames, or depends on all that came before it.
        found |= self._find(set(numbers) - found.keys(), np.inf, np.inf)
        return [found[number] for number in numbers]

    def _seek(self, number: int, slack: int, margin: int) -> dict[int, Floats]:
        start = max(0, number - margin)
        around = self._clip.span(start, min(number + margin + 1, len(self)))
        found = Maps(self._method, around, self._runtime)._try({number - start}, slack, np.inf)
        return {start + inner: heat for inner, heat in found.items()}

    def _try(self, numbers: set[int], slack: float, margin: float) -> dict[int, Floats]:
        try:
            return self._find(numbers, slack, margin)
        except FootageError:  # Every frame in the part that was read is damaged.
            return {}

    def _find(self, numbers: set[int], slack: float, margin: float) -> dict[int, Floats]:
        """The maps of frames within `slack` of an examined one, from chunks within `margin`."""
        targets, found = np.array(sorted(numbers)), {}

        def wanted(chunk: Chunk) -> bool:
            first, last = chunk.arrays["numbers"][[0, -1]]
            return bool(np.any((targets >= first - margin) & (targets <= last + margin)))

        for batch in self._batches(wanted, targets[-1] + margin) if numbers else ():
            for number, nth in zip(batch.numbers.tolist(), batch.nearest, strict=True):
                if number in numbers and abs(batch.source.numbers[nth] - number) <= slack:
                    found[number] = self._paint(batch, nth)
            if batch.numbers[-1] >= targets[-1]:
                break
        return found

    def _batches(self, wanted: Callable[[Chunk], bool], until: float = np.inf) -> Iterator[Batch]:
        """No chunk that starts after frame `until` may be wanted."""
        if self._kept is not None:
            yield from self._kept
            return
        clip, geometry = self._clip, self._method.pipeline.geometry
        size = geometry.chunk_frames(clip.expected_count())
        if until < np.inf:
            # The last chunk and its context stay whole, so that its flow is found in the cache.
            clip = clip.span(0, math.ceil(until + 2 * size * geometry.stride(clip)))
        with self._runtime() as runtime:
            scoring = Scoring(self._method, clip, runtime, size)
            yield from chain.from_iterable(scoring.stretches(wanted))

    def _paint(self, batch: Batch, nth: int) -> Floats:
        geometry, clip = self._method.pipeline.geometry, self._clip
        return geometry.map_in(clip.width, clip.height, batch.source.heat(nth))


def for_painting(batch: Batch) -> Batch:
    """The batch without what only explains events, which can be far larger than the surprises."""
    verdicts = [replace(v, surprise=Surprise(v.surprise.values)) for v in batch.source.verdicts]
    return replace(batch, source=replace(batch.source, verdicts=verdicts))
