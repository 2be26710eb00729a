"""Classic+NL's non-local step: near motion edges, a median weighted towards similar pixels."""

import math

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats, Ints
from vadframe_plugins.flow.jit import f32, i16, i32, index, kernel, summing_kernel

RADIUS = 7
SIGMA_DISTANCE, SIGMA_GREY, SIGMA_DIVERGENCE, SIGMA_RESIDUAL = 7, 7, 0.3, 20
STEPS_PER_PIXEL = 128
"""The median is taken of flow in 16-bit fixed point, which fits a window's column in a vector."""

LARGEST = 32000
SLOTS = 16
WINDOW = (2 * RADIUS + 1) * SLOTS
# Weights are multiplied as logarithms. In this unit a logarithm is, within 3%, a float32's bits.
LOG_UNIT = 2**23 / math.log(2)
LOG_ONE = f32(127 * 2**23)
LOG_SMALLEST = f32(2**23)
LOG_NOTHING = f32(-100 * LOG_UNIT)


def _log_closeness() -> Floats:
    """(SLOTS, WINDOW): the spatial weights, for each slot that the centre's row may be in."""
    dx = np.arange(-RADIUS, RADIUS + 1)[:, None]
    dy = (np.arange(SLOTS) - np.arange(SLOTS)[:, None, None] + RADIUS) % SLOTS - RADIUS
    logs = LOG_ONE - LOG_UNIT * (dx**2 + dy**2) / (2 * SIGMA_DISTANCE**2)
    return np.where(dy <= RADIUS, logs, 0).astype(np.float32).reshape(SLOTS, WINDOW)


LOG_CLOSENESS = _log_closeness()


def motion_edges(flow: Floats) -> Bytes:
    """(H, W), nonzero within two pixels of a Sobel edge in either component."""
    edges = np.zeros(flow.shape[1:], np.uint8)
    strength = np.zeros((flow.shape[1] + 2, flow.shape[2] + 2), np.float32)
    upright = np.empty_like(edges)
    for plane in flow:
        padded = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        _mark_edges(padded, strength, upright, edges)
    return np.asarray(cv2.dilate(edges, np.ones((5, 5), np.uint8)))


def log_visibility(flow: Floats, residual: Floats) -> Floats:
    """(H, W): log o, which is low where the flow converges or explains the frames badly."""
    logs = np.empty_like(residual)
    _log_visibility(flow, residual, logs)
    return logs


def weighted_median(
    flow: Floats, grey: Floats, log_visible: Floats, where: Bytes, out: Floats
) -> None:
    """Write into `out` (2, H, W), at the pixels `where`, the 15 × 15 weighted median of `flow`."""
    steps = f32(min(STEPS_PER_PIXEL, LARGEST / max(cv2.norm(flow.ravel(), cv2.NORM_INF), 1)))
    size = (flow.shape[2] + 2 * RADIUS) * SLOTS
    strip = np.zeros((2, size), np.int16), np.zeros(size, np.float32), np.full(size, LOG_NOTHING)
    window = np.empty(WINDOW, np.float32), np.empty(WINDOW, np.int16)
    _weighted_median(flow, grey, log_visible, where, steps, LOG_CLOSENESS, strip, window, out)


@summing_kernel
def _mark_edges(padded: Floats, strength: Floats, upright: Bytes, edges: Bytes) -> None:
    """Mark the ridges of the squared gradient that exceed four times its mean."""
    height, width = edges.shape
    total = 0.0
    for y in range(height):
        row_total = f32(0)
        for x in range(width):
            falling = padded[y + 2, x + 2] - padded[y, x]
            rising = padded[y, x + 2] - padded[y + 2, x]
            dx = falling + rising + f32(2) * (padded[y + 1, x + 2] - padded[y + 1, x])
            dy = falling - rising + f32(2) * (padded[y + 2, x + 1] - padded[y, x + 1])
            strength[y + 1, x + 1] = dx * dx + dy * dy
            upright[y, x] = abs(dx) >= abs(dy)
            row_total += dx * dx + dy * dy
        total += row_total
    threshold = f32(4 * total / (height * width))
    for y in range(height):
        for x in range(width):
            here = strength[y + 1, x + 1]
            across = (here >= strength[y + 1, x]) & (here > strength[y + 1, x + 2])
            down = (here >= strength[y, x + 1]) & (here > strength[y + 2, x + 1])
            edges[y, x] |= (here > threshold) & (across if upright[y, x] else down)


@kernel
def _log_visibility(flow: Floats, residual: Floats, logs: Floats) -> None:
    height, width = logs.shape
    for y in range(height):
        above = index(max(y - 1, 0))
        logs[y, 0] = 0
        for x in range(width - 1):
            logs[y, x + 1] = flow[0, y, x + 1] - flow[0, y, x]
        for x in range(width):
            converging = min(logs[y, x] + flow[1, y, x] - flow[1, above, x], f32(0))
            cost = converging * converging * f32(0.5 / SIGMA_DIVERGENCE**2)
            cost += residual[y, x] * residual[y, x] * f32(0.5 / SIGMA_RESIDUAL**2)
            # The cap keeps a window's weights from all underflowing.
            logs[y, x] = -min(cost, f32(50))


@kernel
def _weighted_median(
    flow: Floats,
    grey: Floats,
    log_visible: Floats,
    where: Bytes,
    steps: float,
    log_closeness: Floats,
    strip: tuple[Ints, Floats, Floats],
    window: tuple[Floats, Ints],
    out: Floats,
) -> None:
    """Rows pass through a strip that is stored by columns, so that a window is one run of it.

    Row y takes slot y % SLOTS of every column.
    """
    height, width = grey.shape
    (values, greys, logs), (raw, weights) = strip, window
    contrast = f32(math.sqrt(LOG_UNIT / 2) / SIGMA_GREY)
    for y in range(-RADIUS, height):
        entering = y + RADIUS
        for x in range(width):
            at = index((x + RADIUS) * SLOTS + entering % SLOTS)
            if entering < height:
                values[0, at] = i32(np.rint(flow[0, entering, x] * steps))
                values[1, at] = i32(np.rint(flow[1, entering, x] * steps))
                greys[at] = grey[entering, x] * contrast
                logs[at] = log_visible[entering, x] * f32(LOG_UNIT)
            else:
                logs[at] = LOG_NOTHING
        if y < 0:
            continue
        closeness = log_closeness[y % SLOTS]
        for x in range(width):
            if where[y, x]:
                start = index(x * SLOTS)
                _weigh(greys, logs, start, grey[y, x] * contrast, closeness, raw, weights)
                u, v = _bisect(values, start, weights)
                out[0, y, x], out[1, y, x] = f32(u) / steps, f32(v) / steps


@summing_kernel
def _weigh(
    greys: Floats,
    logs: Floats,
    start: int,
    centre: float,
    closeness: Floats,
    raw: Floats,
    weights: Ints,
) -> None:
    """A window's weights, as integers whose sum fits in 16 bits."""
    total = f32(0)
    for k in range(WINDOW):
        difference = greys[start + index(k)] - centre
        log = closeness[k] + logs[start + index(k)] - difference * difference
        raw[k] = i32(max(log, LOG_SMALLEST)).view(np.float32)
        total += raw[k]
    scale = f32(LARGEST) / total
    for k in range(WINDOW):
        weights[k] = i32(raw[k] * scale + f32(0.5))


@kernel
def _bisect(values: Ints, start: int, weights: Ints) -> tuple[int, int]:
    """For u and for v, the least value that has half of the window's weight at or below it.

    The two searches share a loop, so that each fills the other's wait for its sum.
    """
    low_u = low_v = i16(LARGEST)
    high_u = high_v = i16(-LARGEST)
    total = i16(0)
    for k in range(WINDOW):
        u, v = values[0, start + index(k)], values[1, start + index(k)]
        low_u, high_u, low_v, high_v = min(low_u, u), max(high_u, u), min(low_v, v), max(high_v, v)
        total = i16(total + weights[k])
    half = i16(total >> 1)
    while (low_u < high_u) | (low_v < high_v):
        mid_u, mid_v = i16((low_u + high_u) >> 1), i16((low_v + high_v) >> 1)
        over_u = over_v = i16(0)
        for k in range(WINDOW):
            u, v, weight = values[0, start + index(k)], values[1, start + index(k)], weights[k]
            over_u = i16(over_u + (weight if u > mid_u else i16(0)))
            over_v = i16(over_v + (weight if v > mid_v else i16(0)))
        low_u, high_u = (i16(mid_u + 1), high_u) if over_u > half else (low_u, mid_u)
        low_v, high_v = (i16(mid_v + 1), high_v) if over_v > half else (low_v, mid_v)
    return low_u, low_v
