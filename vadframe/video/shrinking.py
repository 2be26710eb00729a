"""Compiled loops that read a large frame's planes once, where OpenCV would take several passes."""

import numba
import numpy as np

from vadframe.arrays import Bytes, Floats, Ints

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def quartered(plane: Bytes) -> Bytes:
    """The means of 4 × 4 blocks, for sides that are multiples of 4."""
    means = np.empty((plane.shape[0] // 4, plane.shape[1] // 4), np.uint8)
    columns = np.empty(4 * means.shape[1], np.uint16)
    blocks = columns.view(np.uint64)
    for y in range(len(means)):
        a, b = _line(plane, 4 * y), _line(plane, 4 * y + 1)
        c, d = _line(plane, 4 * y + 2), _line(plane, 4 * y + 3)
        for x in range(len(columns)):
            columns[x] = a[x] + b[x] + c[x] + d[x]
        for x in range(len(blocks)):
            # A block's four sums share one word, which two shifts add up without a gather.
            total = blocks[x] + (blocks[x] >> np.uint64(32))
            total += (total >> np.uint64(16)) + np.uint64(8)
            means[y, x] = total >> np.uint64(4)
    return means


@_kernel
def tinted(luma: Bytes, blue: Bytes, red: Bytes, weights: Floats) -> Bytes:
    """`weights` times (luma, blue, red, 1), with the colours interpolated to luma's size."""
    gain, of_blue, of_red, offset = weights
    tops, downs = _taps(blue.shape[0], luma.shape[0])
    lefts, acrosses = _taps(blue.shape[1], luma.shape[1])
    grey = np.empty(luma.shape, np.uint8)
    wide, narrow = np.zeros(blue.shape[1] + 1, np.float32), np.empty(len(lefts), np.float32)
    for y in range(len(grey)):
        top, bottom = int(tops[y]), min(int(tops[y]) + 1, len(blue) - 1)
        a, b, c, d = _line(blue, top), _line(blue, bottom), _line(red, top), _line(red, bottom)
        lower, upper = downs[y], np.float32(1) - downs[y]
        of_a, of_b, of_c, of_d = of_blue * upper, of_blue * lower, of_red * upper, of_red * lower
        for x in range(len(a)):
            wide[x] = of_a * a[x] + of_b * b[x] + of_c * c[x] + of_d * d[x]
        for x in range(len(narrow)):
            left = wide[lefts[x]]
            narrow[x] = left + acrosses[x] * (wide[lefts[x] + np.uint64(1)] - left)
        own = _line(luma, y)
        for x in range(len(narrow)):
            level = np.int32(gain * own[x] + narrow[x] + offset + np.float32(0.5))
            grey[y, x] = min(max(level, np.int32(0)), np.int32(255))
    return grey


@_kernel
def _taps(source: int, wanted: int) -> tuple[Ints, Floats]:
    """For each wanted pixel, the source pixel before its centre, and the share of the next."""
    before, shares = np.empty(wanted, np.uint32), np.empty(wanted, np.float32)
    for nth in range(wanted):
        centre = min(max((nth + 0.5) * source / wanted - 0.5, 0), source - 1)
        before[nth], shares[nth] = int(centre), centre - int(centre)
    return before, shares


@_kernel
def _line(plane: Bytes, y: int) -> Bytes:
    """No copy: it tells the compiler that a cropped plane's line has no gaps, so it vectorises."""
    return np.ascontiguousarray(plane[y])
