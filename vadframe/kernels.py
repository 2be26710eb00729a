"""The core's compiled loops."""

import numba
import numpy as np

from vadframe.arrays import Bytes, Floats, Ints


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


@numba.njit(cache=True, nogil=True)
def round_to_halves(bits: Ints, halves: Ints) -> bool:
    """Round float32 `bits` to half precision, in place and into `halves`. False for NaN or inf.

    NumPy's own conversion is several times slower. Magnitudes under 2**-14 become zero.
    """
    largest = np.int32(0)
    for at in range(len(bits)):
        magnitude = np.int32(bits[at] & 0x7FFFFFFF)
        largest = max(largest, magnitude)
        half = np.int32(np.int32(np.int32(magnitude + 0x1000) >> 13) - 0x1C000)
        half = min(half, np.int32(0x7BFF))
        sign = np.int32(bits[at] & -0x80000000)
        halves[at] = 0 if half < 0x400 else np.int32(half | np.int32(sign >> 16))
        bits[at] = 0 if half < 0x400 else np.int32(sign | np.int32((half + 0x1C000) << 13))
    return bool(largest < 0x7F800000)


@numba.njit(cache=True, nogil=True)
def widen_halves(halves: Ints, bits: Ints) -> None:
    """The float32 bits that `round_to_halves` left."""
    for at in range(len(bits)):
        half = np.int32(halves[at])
        widened = np.int32(half & -0x80000000) | np.int32(((half & 0x7FFF) + 0x1C000) << 13)
        bits[at] = np.int32(widened) if half else 0


@numba.njit(cache=True)  # Giving up the GIL would take longer than the count.
def count_changed(one: Bytes, other: Bytes, levels: int, enough: int) -> int:
    """How many pixels differ by more than `levels`. It may stop once there are `enough`."""
    count, most = 0, np.uint8(levels)
    for start in range(0, len(one), 4096):
        a, b, here = one[start : start + 4096], other[start : start + 4096], np.int16(0)
        for at in range(len(a)):
            here = np.int16(here + (np.uint8(max(a[at], b[at]) - min(a[at], b[at])) > most))
        count += int(here)
        if count >= enough:
            break
    return count


@numba.njit(cache=True, nogil=True)
def paint_boxes(canvas: Floats, boxes: Ints, values: Floats) -> None:
    """Raise each box, x0, y0, x1, y1 inside the canvas, to its value."""
    for nth in range(len(boxes)):
        value = values[nth]
        for y in range(boxes[nth, 1], boxes[nth, 3]):
            line = canvas[y, boxes[nth, 0] : boxes[nth, 2]]
            for x in range(len(line)):
                line[x] = max(line[x], value)
