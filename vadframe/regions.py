"""Regions of a chunk, and how a per-pixel field is pooled over them."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from vadframe.arrays import Array, Floats, Ints
from vadframe.chunk import Chunk
from vadframe.contracts import Window


class Regions:
    """Boxes, each in one of a chunk's core frames, ordered by frame.

    A field is (T, H, W) or (T, H, W, C), over the whole chunk. Pooling gives (N,) or (N, C).
    """

    frames: range
    """The chunk's core frames. Each gets a score, whether or not it has a region."""
    shape: tuple[int, int]
    """(H, W) of the frames."""

    def __init__(self, chunk: Chunk, frame: ArrayLike, boxes: ArrayLike) -> None:
        """Boxes in context frames are left out, so `Regions(chunk, o.frame, o.boxes)` is enough."""
        self._place(chunk)
        frames, corners = np.asarray(frame, np.int64), np.asarray(boxes, np.float32)
        if corners.shape != (len(frames), 4) and (len(frames) or corners.size):
            raise ValueError(f"boxes have shape {corners.shape}, not ({len(frames)}, 4)")
        if np.any(np.diff(frames) < 0):
            raise ValueError("regions must be ordered by frame")
        in_core = (frames >= self.frames.start) & (frames < self.frames.stop)
        self._frame, self._boxes = frames[in_core], corners.reshape(-1, 4)[in_core]

    def _place(self, chunk: Chunk) -> None:
        self.frames = range(len(chunk))[chunk.core]
        self.shape = chunk.shape

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def frame(self) -> Ints:
        """(N,) index into the chunk."""
        return self._frame

    @property
    def boxes(self) -> Floats:
        """(N, 4) as x0, y0, x1, y1."""
        return self._boxes

    def boxes_of(self, rows: Ints | slice) -> Floats:
        """`boxes[rows]`, without listing every box of a grid."""
        return self._boxes[rows]

    @property
    def centres(self) -> Floats:
        """(N, 2) as x, y."""
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @cached_property
    def offsets(self) -> Ints:
        """The i-th of `frames` has the rows from `offsets[i]` up to `offsets[i + 1]`."""
        return np.searchsorted(self.frame, np.arange(self.frames.start, self.frames.stop + 1))

    def by_frame(self, values: Array) -> Array | list[Array]:
        """Values with a row a region, as one array for each of `frames`."""
        return [values[start:stop] for start, stop in pairwise(self.offsets)]

    def pool(self, field: Array) -> Floats:
        """The partition's own way to summarise a field: the mean, unless a subclass has another."""
        return self.mean(field)

    def mean(self, field: Array) -> Floats:
        x0, y0, x1, y1 = self._pixels(self._boxes).T
        return np.asarray(self.sum(field).T / ((x1 - x0) * (y1 - y0)), np.float32).T

    def sum(self, field: Array) -> Floats:
        self._check(field)
        sums = np.empty((len(self), *field.shape[3:]), np.float32)
        for row, (x0, y0, x1, y1) in enumerate(self._pixels(self._boxes)):
            sums[row] = field[self._frame[row], y0:y1, x0:x1].sum(axis=(0, 1), dtype=np.float64)
        return sums

    def paint(self, values: Floats, nth: int) -> Floats:
        """(H, W) for the nth of `frames`: the highest value over each pixel, or -inf."""
        from vadframe.kernels import paint_boxes  # numba is slow to import

        rows = slice(self.offsets[nth], self.offsets[nth + 1])
        canvas, boxes = np.full(self.shape, -np.inf, np.float32), self._pixels(self.boxes_of(rows))
        paint_boxes(canvas, boxes, values[rows].astype(np.float32).reshape(len(boxes)))
        return canvas

    def _pixels(self, boxes: Floats) -> Ints:
        """Boxes as whole pixels inside the frame, at least one each."""
        limit = np.array(self.shape[::-1])
        low = np.clip(np.rint(boxes[:, :2]).astype(np.int64), 0, limit - 1)
        return np.hstack([low, np.clip(np.rint(boxes[:, 2:]).astype(np.int64), low + 1, limit)])

    def _check(self, field: Array, ahead: int = 0) -> None:
        if field.shape[1:3] != self.shape or len(field) < self.frames.stop + ahead:
            raise ValueError(
                f"a field must cover the whole chunk, (T, {self.shape[0]}, {self.shape[1]}, ...), "
                f"but this one has shape {field.shape}"
            )


class Grid(Regions):
    """The same cells in every core frame, row by row. With a window, the cells are cuboids."""

    def __init__(
        self, chunk: Chunk, tops: Ints, lefts: Ints, cell: tuple[int, int], window: Window
    ) -> None:
        self._place(chunk)
        self.tops, self.lefts = np.asarray(tops, np.int64), np.asarray(lefts, np.int64)
        self.cell, self.window = cell, window
        if window.back > chunk.back or window.ahead > chunk.ahead:
            raise ValueError(f"the grid looks further than the chunk: declare window = {window}")
        for starts, size, limit in zip((self.tops, self.lefts), cell, self.shape, strict=True):
            if size < 1 or starts.min() < 0 or starts.max() + size > limit:
                raise ValueError("the grid's cells must lie inside the frame")

    @classmethod
    def cover(
        cls,
        chunk: Chunk,
        cell: tuple[int, int],
        stride: tuple[int, int] | None = None,
        window: tuple[int, int] = (0, 0),
    ) -> Self:
        """Cells of (height, width) over the whole frame. The last row and column touch its edge."""
        cell = min(cell[0], chunk.shape[0]), min(cell[1], chunk.shape[1])
        tops, lefts = (
            np.append(np.arange(0, limit - size, step), limit - size)
            for limit, size, step in zip(chunk.shape, cell, stride or cell, strict=True)
        )
        return cls(chunk, tops, lefts, cell, Window(*window))

    @property
    def layout(self) -> tuple[int, int]:
        """(rows, columns) of cells."""
        return len(self.tops), len(self.lefts)

    @property
    def cells(self) -> int:
        return len(self.tops) * len(self.lefts)

    def __len__(self) -> int:
        return len(self.frames) * self.cells

    @property
    def frame(self) -> Ints:
        return np.repeat(np.arange(self.frames.start, self.frames.stop), self.cells)

    @property
    def cell_boxes(self) -> Floats:
        """(cells, 4): the boxes of one frame."""
        return self.boxes_of(np.arange(self.cells))

    @property
    def boxes(self) -> Floats:
        return np.tile(self.cell_boxes, (len(self.frames), 1))

    def boxes_of(self, rows: Ints | slice) -> Floats:
        numbers = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        row, column = np.divmod(numbers % self.cells, len(self.lefts))
        x0, y0 = self.lefts[column], self.tops[row]
        return np.stack([x0, y0, x0 + self.cell[1], y0 + self.cell[0]], axis=1, dtype=np.float32)

    @cached_property
    def offsets(self) -> Ints:
        return np.arange(len(self.frames) + 1) * self.cells

    def by_frame(self, values: Array) -> Array:
        """(N, ...) as (frames, cells, ...), without a copy."""
        return values.reshape(len(self.frames), self.cells, *values.shape[1:])

    def mean(self, field: Array) -> Floats:
        return self.sum(field) / np.float32(self.cell[0] * self.cell[1] * (sum(self.window) + 1))

    def sum(self, field: Array) -> Floats:
        from vadframe.kernels import cell_sums  # numba is slow to import

        back, ahead = self.window
        self._check(field, ahead)
        used = np.ascontiguousarray(
            field[self.frames.start - back : self.frames.stop + ahead], np.float32
        )
        lines = used.reshape(*used.shape[:2], -1)
        lines.flags.writeable = False  # One compiled version serves both kinds of input.
        channels = lines.shape[2] // self.shape[1]
        sums = cell_sums(lines, channels, self.tops, self.lefts, *self.cell, back + ahead + 1)
        return sums.reshape(len(self), *field.shape[3:])

    def paint(self, values: Floats, nth: int) -> Floats:
        canvas: Floats = self.by_frame(values)[nth].reshape(self.layout).astype(np.float32)
        for starts, size, limit in (
            (self.lefts, self.cell[1], self.shape[1]),
            (self.tops, self.cell[0], self.shape[0]),
        ):
            canvas = _spread(canvas.T, starts, size, limit)
        return canvas


def _spread(lines: Floats, starts: Ints, size: int, limit: int) -> Floats:
    """A line a cell to a line a pixel, keeping the highest value where cells overlap."""
    pixels = np.arange(limit)
    first = np.searchsorted(starts + size, pixels, side="right")
    last = np.searchsorted(starts, pixels, side="right") - 1
    spread = lines[last]
    for overlap in range(1, int((last - first).max()) + 1):
        shared = last - overlap >= first
        spread[shared] = np.maximum(spread[shared], lines[last[shared] - overlap])
    spread[last < first] = -np.inf
    return spread
