"""The core's compiled loops."""

import numba
import numpy as np

from vadframe.arrays import Floats, Ints


@numba.njit(cache=True, nogil=True)
def cell_sums(
    lines: Floats, channels: int, tops: Ints, lefts: Ints, height: int, width: int, depth: int
) -> Floats:
    """Sum (T, H, W * C) over cuboids, giving (T - depth + 1, rows * columns * C)."""
    planes = np.empty((len(lines), len(tops) * len(lefts) * channels), np.float32)
    band = np.empty(lines.shape[2], np.float32)
    for frame in range(len(lines)):
        at = 0
        for top in tops:
            for x in range(len(band)):
                band[x] = 0
            for y in range(top, top + height):
                line = lines[frame, y]
                for x in range(len(band)):
                    band[x] += line[x]
            for left in lefts:
                for channel in range(channels):
                    total = np.float32(0)
                    for x in range(left, left + width):
                        total += band[np.uint64(x * channels + channel)]
                    planes[frame, at] = total
                    at += 1
    # Each sum starts afresh, because a running one would depend on where the chunk began.
    for frame in range(len(lines) - depth + 1):
        cuboids = planes[frame]
        for later in range(frame + 1, frame + depth):
            plane = planes[later]
            for at in range(len(cuboids)):
                cuboids[at] += plane[at]
    return planes[: len(lines) - depth + 1]
