"""Frames as block matching sees them: smoothed and shrunken, in whole blocks and with a margin."""

import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.blocks.kernels import BLOCK, MARGIN, SHRINK
from vadframe_plugins.flow.jit import f32, i16, i32, index, kernel


def fine_and_coarse(frames: Bytes) -> tuple[Bytes, Bytes]:
    count, *size = frames.shape
    blocks = [-(-side // (BLOCK * SHRINK)) for side in size]
    fine, coarse = (
        np.empty((count, *(each * side + 2 * MARGIN for each in blocks)), np.uint8)
        for side in (BLOCK * SHRINK, BLOCK)
    )
    _smooth(np.ascontiguousarray(frames), fine)
    _shrink(fine, coarse)
    return fine, coarse


@kernel
def block_changes(one: Bytes, other: Bytes) -> Floats:
    """(T, rows, columns): the mean absolute difference in each block."""
    rows, columns = (one.shape[1] - 2 * MARGIN) // BLOCK, (one.shape[2] - 2 * MARGIN) // BLOCK
    means = np.empty((len(one), rows, columns), np.float32)
    sums = np.empty(columns * BLOCK, np.int16)
    for t in range(len(one)):
        for row in range(rows):
            for x in range(len(sums)):
                total = i16(0)
                for y in range(BLOCK):
                    at = t, index(MARGIN + row * BLOCK + y), index(MARGIN + x)
                    total += abs(i16(i16(one[at]) - i16(other[at])))
                sums[x] = total
            for column in range(columns):
                total = i16(0)
                for x in range(BLOCK):
                    total += sums[index(column * BLOCK + x)]
                means[t, row, column] = f32(i16(total)) / f32(BLOCK * BLOCK)
    return means


@kernel
def _smooth(frames: Bytes, fine: Bytes) -> None:
    """A 3 × 3 binomial filter, with the frame mirrored at its edges."""
    count, height, width = frames.shape
    sums = np.empty(width + 2, np.int16)
    for t in range(count):
        for y in range(height):
            above, own = frames[t, min(abs(y - 1), height - 1)], frames[t, y]
            below = frames[t, y + 1 if y + 1 < height else max(y - 1, 0)]
            for x in range(width):
                sums[index(x + 1)] = above[x] + 2 * own[x] + below[x]
            sums[0], sums[width + 1] = sums[min(2, width)], sums[max(width - 1, 1)]
            line = fine[t, MARGIN + y]
            for x in range(width):
                total = i16(sums[x] + 2 * sums[index(x + 1)] + sums[index(x + 2)] + 8)
                line[index(MARGIN + x)] = total >> 4
        _extend(fine[t], height, width)


@kernel
def _shrink(fine: Bytes, coarse: Bytes) -> None:
    height, width = coarse.shape[1] - 2 * MARGIN, coarse.shape[2] - 2 * MARGIN
    sums = np.empty(width * SHRINK, np.int16)
    for t in range(len(fine)):
        for row in range(height):
            for x in range(len(sums)):
                total = i16(0)
                for y in range(SHRINK):
                    total += fine[t, index(MARGIN + row * SHRINK + y), index(MARGIN + x)]
                sums[x] = total
            for column in range(width):
                total = i16(0)
                for x in range(SHRINK):
                    total += sums[index(column * SHRINK + x)]
                mean = f32(i16(total)) * f32(1 / SHRINK**2) + f32(0.5)
                coarse[t, index(MARGIN + row), index(MARGIN + column)] = i32(mean)
        _extend(coarse[t], height, width)


@kernel
def _extend(image: Bytes, height: int, width: int) -> None:
    """Repeat the edges of the picture that begins at the margin, as far as the image goes."""
    for y in range(MARGIN, MARGIN + height):
        line = image[y]
        first, last = line[MARGIN], line[MARGIN + width - 1]
        for x in range(MARGIN):
            line[x] = first
        for x in range(MARGIN + width, len(line)):
            line[index(x)] = last
    for y in range(len(image)):
        nearest = min(max(y, MARGIN), MARGIN + height - 1)
        if nearest != y:
            line, edge = image[y], image[nearest]
            for x in range(len(line)):
                line[x] = edge[x]
