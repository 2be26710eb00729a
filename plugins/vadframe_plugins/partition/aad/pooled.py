"""Average pooling, then max pooling (AAD, section 3.1)."""

import numba
import numpy as np

from vadframe import Chunk, Grid, Stage, UserError
from vadframe.arrays import Array, Floats, Ints
from vadframe_plugins.partition.aad import PooledParams


class Pooled(Stage):
    params: PooledParams

    def divide(self, chunk: Chunk) -> Grid:
        side = self.params.average * self.params.largest
        if side > min(chunk.shape):
            height, width = chunk.shape
            raise UserError(f"cells of {side} pixels do not fit in frames of {width} × {height}")
        grid = PooledGrid.cover(chunk, (side, side))
        grid.block = self.params.average
        return grid


class PooledGrid(Grid):
    """Square cells, each made of square blocks of `block` pixels a side."""

    block: int

    def pool(self, field: Array) -> Floats:
        """Of the means of a cell's blocks, the one of largest magnitude, with its sign."""
        self._check(field)
        core = np.ascontiguousarray(field[self.frames.start : self.frames.stop], np.float32)
        lines = core.reshape(*core.shape[:2], int(np.prod(core.shape[2:])))
        lines.flags.writeable = False  # One compiled version serves both kinds of input.
        channels = lines.shape[2] // self.shape[1]
        pooled = longest_block_means(
            lines, channels, self.tops, self.lefts, self.cell[0], self.block
        )
        return pooled.reshape(len(self), *field.shape[3:])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def longest_block_means(
    lines: Floats, channels: int, tops: Ints, lefts: Ints, side: int, block: int
) -> Floats:
    """(T, H, W * C) to (T, rows, columns * C). The first of equally long vectors is kept."""
    pooled = np.empty((len(lines), len(tops), len(lefts) * channels), np.float32)
    width = lines.shape[2]
    # The sums and squared lengths of blocks at every x: whole lines vectorise, single cells do not.
    sums = np.empty((side // block, width), np.float32)
    lengths = np.empty_like(sums)
    band = np.empty(width, np.float32)
    for frame in range(len(lines)):
        for row, top in enumerate(tops):
            for nth in range(len(sums)):
                band[:] = 0
                for y in range(top + nth * block, top + (nth + 1) * block):
                    line = lines[frame, y]
                    for x in range(width):
                        band[x] += line[x]
                _add_shifted(band, channels, block, sums[nth])
                total = sums[nth]
                for x in range(width):
                    band[x] = total[x] * total[x]
                _add_shifted(band, 1, channels, lengths[nth])
            all_sums, all_lengths, cells = sums.ravel(), lengths.ravel(), pooled[frame, row]
            for column, left in enumerate(lefts):
                best, longest = left * channels, np.float32(-1)
                for nth in range(len(sums)):
                    for across in range(len(sums)):
                        at = nth * width + (left + across * block) * channels
                        length = all_lengths[np.uint64(at)]
                        best = at if length > longest else best
                        longest = max(length, longest)
                for channel in range(channels):
                    cells[np.uint64(column * channels + channel)] = all_sums[
                        np.uint64(best + channel)
                    ]
    pooled *= np.float32(1 / block**2)
    return pooled


@numba.njit(cache=True, nogil=True)
def _add_shifted(line: Floats, step: int, terms: int, out: Floats) -> None:
    """out[x] = line[x] + line[x + step] + ..., as far as the line goes."""
    for x in range(len(line)):
        out[x] = line[x]
    for term in range(1, terms):
        shifted = line[term * step :]
        for x in range(len(shifted)):
            out[x] += shifted[x]
