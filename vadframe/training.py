"""The normal footage that a stage's `fit` is given."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from vadframe.arrays import Bytes, Ints
from vadframe.chunk import Chunk
from vadframe.errors import UserError
from vadframe.regions import Grid, Regions
from vadframe.rows import Rows

Item = TypeVar("Item")
In = TypeVar("In")
Out = TypeVar("Out")


class Training(Generic[Item]):
    """Normal footage, which can be iterated any number of times, or sampled.

    The items are what the stage's own method takes: a `Chunk` for flow, detector and partition, a
    pair `(chunk, regions)` for features, and `Rows` for a model. Their order and sizes depend on
    the footage alone, so a `fit` that draws from `rng()` is repeatable.
    """

    def __init__(
        self,
        clips: Sequence[Iterable[Item]],
        seed: int = 0,
        mapper: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map,
    ) -> None:
        self.clips = clips
        """The same items, clip by clip."""
        self.seed = seed
        self._mapper = mapper

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.clips)

    def rng(self) -> np.random.Generator:
        """A new generator from the run's seed."""
        return np.random.default_rng(self.seed)

    def map(self, function: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
        """Like `map`, in order, on the run's threads. It helps where `function` frees the GIL."""
        return iter(self._mapper(function, items))

    def transformed(self, function: Callable[[Item], Out]) -> Training[Out]:
        """The same footage seen through `function`, to fit a nested component on."""
        clips = [_Mapped(function, clip) for clip in self.clips]
        return Training(clips, self.seed, self._mapper)

    def sample(self: Training[Rows], limit: int) -> Rows:
        """At most `limit` rows, drawn evenly. They keep their boxes, but not their frames."""
        values, boxes = [], []
        for rows, chosen in self._draw(len, limit):
            values.append(rows.values[chosen])
            boxes.append(rows.regions.boxes_of(chosen))
        corners = np.concatenate(boxes)
        blank = Chunk.of(np.zeros((1, *rows.regions.shape), np.uint8))
        regions = Regions(blank, np.zeros(len(corners)), corners)
        return Rows(np.concatenate(values), rows.names, regions, rows.labels)

    def sample_grids(self: Training[Rows], limit: int) -> Rows:
        """The rows of at most `limit` whole frames of a `Grid`, for a model of each cell."""
        values = []
        for rows, chosen in self._draw(lambda rows: len(rows.regions.frames), limit):
            if not isinstance(grid := rows.regions, Grid):
                raise UserError("it needs a partition with the same cells in every frame")
            values.append(grid.by_frame(rows.values)[chosen].reshape(-1, len(rows.names)))
            sampled = copy.copy(grid)
        table = np.concatenate(values)
        sampled.frames = range(len(table) // sampled.cells)
        vars(sampled).pop("offsets", None)
        return Rows(table, rows.names, sampled, rows.labels)

    def sample_frames(self: Training[Chunk] | Training[tuple[Chunk, Regions]], limit: int) -> Bytes:
        """At most `limit` grey frames (N, H, W), drawn evenly, for a stage that is given chunks."""
        footage: Training[Any] = self
        cores = footage.transformed(_core_frames)
        return np.concatenate([frames[chosen] for frames, chosen in cores._draw(len, limit)])

    def _draw(self, size: Callable[[Item], int], limit: int) -> Iterator[tuple[Item, Ints]]:
        """Each item, with the positions in it that belong to a uniform sample of the whole."""
        starts = np.cumsum([0, *(size(item) for item in self)])
        total = int(starts[-1])
        drawn = np.sort(self.rng().choice(total, min(limit, total), replace=False))
        bounds = np.searchsorted(drawn, starts)
        for nth, item in enumerate(self):
            yield item, drawn[bounds[nth] : bounds[nth + 1]] - starts[nth]


class _Mapped(Generic[In, Out]):
    def __init__(self, function: Callable[[In], Out], items: Iterable[In]) -> None:
        self._function, self._items = function, items

    def __iter__(self) -> Iterator[Out]:
        return map(self._function, self._items)


def _core_frames(item: Chunk | tuple[Chunk, Regions]) -> Bytes:
    chunk = item if isinstance(item, Chunk) else item[0]
    return chunk.frames[chunk.core]
