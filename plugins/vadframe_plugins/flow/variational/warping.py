"""The data term, linearised around the current flow."""

import cv2
import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe_plugins.flow.jit import f32, i32, index, kernel

# The inverse of the cubic B-spline's [1, 4, 1] / 6, cut where it falls below float32's precision.
PREFILTER = f32(3**0.5 * (3**0.5 - 2) ** np.abs(np.arange(-12, 13)))


def spline_coefficients(image: Floats) -> Floats:
    """The cubic spline through (H, W), with a margin of one before and two after."""
    coefficients = cv2.sepFilter2D(image, -1, PREFILTER, PREFILTER)
    return np.asarray(cv2.copyMakeBorder(coefficients, 1, 2, 1, 2, cv2.BORDER_REFLECT_101))


def linearise(first: Floats, second_spline: Floats, flow: Floats) -> Floats:
    """(3, H, W): I_x, I_y and I_t, all zero where the flow leaves the image."""
    warped = warp(second_spline, flow)
    both = cv2.copyMakeBorder(first + warped, 2, 2, 2, 2, cv2.BORDER_REFLECT)
    terms = np.empty((3, *first.shape), np.float32)
    _differentiate(np.asarray(both, np.float32), first, warped, flow, terms)
    return terms


def warp(spline: Floats, flow: Floats) -> Floats:
    """The image at p + w, or at the nearest point within it."""
    height, width = flow.shape[1:]
    warped = np.empty((height, width), np.float32)
    corners, weights = np.empty(width, np.uint32), np.empty((8, width), np.float32)
    _warp(spline.ravel(), flow, corners, weights, warped)
    return warped


@kernel
def _basis(t: float) -> tuple[float, float, float, float]:
    """The weights of the four coefficients around a point that is t past the second."""
    s = f32(1) - t
    return (
        f32(1 / 6) * s * s * s,
        f32(2 / 3) + t * t * (f32(0.5) * t - f32(1)),
        f32(2 / 3) + s * s * (f32(0.5) * s - f32(1)),
        f32(1 / 6) * t * t * t,
    )


@kernel
def _destination(flow: Floats, y: int, x: int) -> tuple[float, float, bool]:
    """The point in the image nearest to p + w, and whether it is p + w itself."""
    to_x, to_y = f32(i32(x)) + flow[0, y, x], f32(y) + flow[1, y, x]
    in_x = min(max(to_x, f32(0)), f32(flow.shape[2] - 1))
    in_y = min(max(to_y, f32(0)), f32(flow.shape[1] - 1))
    return in_x, in_y, (in_x == to_x) & (in_y == to_y)


@kernel
def _warp(spline: Floats, flow: Floats, corners: Ints, weights: Floats, warped: Floats) -> None:
    height, width = warped.shape
    stride = index(width + 3)
    for y in range(height):
        # The weights have a loop of their own, which vectorises; the look-ups cannot.
        for x in range(width):
            to_x, to_y, _ = _destination(flow, y, x)
            left, top = i32(to_x), i32(to_y)
            corners[x] = top * (width + 3) + left
            weights[0, x], weights[1, x], weights[2, x], weights[3, x] = _basis(to_x - f32(left))
            weights[4, x], weights[5, x], weights[6, x], weights[7, x] = _basis(to_y - f32(top))
        for x in range(width):
            total = f32(0)
            for row in range(4):
                start = corners[x] + index(row) * stride
                along = f32(0)
                for column in range(4):
                    along += weights[column, x] * spline[start + index(column)]
                total += weights[4 + row, x] * along
            warped[y, x] = total


@kernel
def _slope(a: float, b: float, d: float, e: float) -> float:
    """[1, −8, 0, 8, −1] / 12, halved because it is applied to the sum of two images."""
    slope: float = f32(8 / 24) * (d - b) - f32(1 / 24) * (e - a)
    return slope


@kernel
def _differentiate(
    both: Floats, first: Floats, warped: Floats, flow: Floats, terms: Floats
) -> None:
    height, width = first.shape
    for y in range(height):
        for x in range(width):
            inside = _destination(flow, y, x)[2]
            dx = _slope(both[y + 2, x], both[y + 2, x + 1], both[y + 2, x + 3], both[y + 2, x + 4])
            dy = _slope(both[y, x + 2], both[y + 1, x + 2], both[y + 3, x + 2], both[y + 4, x + 2])
            dt = warped[y, x] - first[y, x]
            terms[0, y, x] = dx if inside else f32(0)
            terms[1, y, x] = dy if inside else f32(0)
            terms[2, y, x] = dt if inside else f32(0)
