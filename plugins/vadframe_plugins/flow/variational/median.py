"""The 5 × 5 median, as a network of comparisons that vectorises."""

import cv2
import numpy as np

from vadframe.arrays import Floats
from vadframe_plugins.flow.jit import kernel

Five = tuple[float, float, float, float, float]


def median(flow: Floats) -> Floats:
    """Filter each plane of (2, H, W), mirrored at its edges."""
    filtered = np.empty_like(flow)
    ranks = np.empty((5, flow.shape[2] + 4), np.float32)
    for plane, out in zip(flow, filtered, strict=True):
        _median(cv2.copyMakeBorder(plane, 2, 2, 2, 2, cv2.BORDER_REFLECT), ranks, out)
    return filtered


@kernel
def _order(a: float, b: float) -> tuple[float, float]:
    return min(a, b), max(a, b)


@kernel
def _sort(a: float, b: float, c: float, d: float, e: float) -> Five:
    a, b = _order(a, b)
    d, e = _order(d, e)
    c, e = _order(c, e)
    c, d = _order(c, d)
    a, d = _order(a, d)
    a, c = _order(a, c)
    b, e = _order(b, e)
    b, d = _order(b, d)
    b, c = _order(b, c)
    return a, b, c, d, e


@kernel
def _sort_along(ranks: Floats, y: int, x: int) -> Five:
    return _sort(ranks[y, x], ranks[y, x + 1], ranks[y, x + 2], ranks[y, x + 3], ranks[y, x + 4])


@kernel
def _median(padded: Floats, ranks: Floats, out: Floats) -> None:
    height, width = out.shape
    for y in range(height):
        # Each column is sorted once, for the five windows that hold it.
        for x in range(width + 4):
            ranks[0, x], ranks[1, x], ranks[2, x], ranks[3, x], ranks[4, x] = _sort(
                padded[y, x], padded[y + 1, x], padded[y + 2, x], padded[y + 3, x], padded[y + 4, x]
            )
        for x in range(width):
            a, b, c = _sort_along(ranks, 0, x), _sort_along(ranks, 1, x), _sort_along(ranks, 2, x)
            d, e = _sort_along(ranks, 3, x), _sort_along(ranks, 4, x)
            # With rows and columns in order, the three middle antidiagonals give a candidate each.
            low = max(a[3], b[2], c[1], d[0])
            middle = _sort(a[4], b[3], c[2], d[1], e[0])[2]
            high = min(b[4], c[3], d[2], e[1])
            out[y, x] = max(min(low, high), min(max(low, high), middle))
