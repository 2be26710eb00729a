"""The loops of block matching. Every image has a margin of `MARGIN` pixels around its blocks."""

import numpy as np

from vadframe.arrays import Bytes, Floats, Ints
from vadframe_plugins.flow.jit import f32, i16, index, kernel, summing_kernel

BLOCK = 4
REACH = 6
"""The search tries every shift of up to this many pixels in x and in y."""
SHRINK = 3
MARGIN = SHRINK * (REACH + 1) + 7
"""The longest shift, a pixel each for its refinement and interpolation, and the patch's rim.

levels.py compiles these numbers in, and numba renews its cache only when that file changes too.
"""

AREA = 2 * REACH + BLOCK
SHIFTS = AREA * (2 * REACH + 1)
"""Shift k is an offset into the flattened search area, so that one long loop tries them all."""
_DY, _DX = np.array(np.divmod(np.arange(SHIFTS), AREA)) - REACH
LENGTHS = np.where(_DX > REACH, 2**16, np.hypot(_DX, _DY))
"""Offsets that wrap around the area's edge are no shifts, and must never win."""

PATCH = 2 * BLOCK
STRUCTURED = 0.7
"""Light changes a patch evenly. Motion's change varies by at least this share of noise squared."""
EXPLAINED = 0.9
"""A shift is kept if it leaves less than this share of the variance that no shift leaves."""


@kernel
def match(owns: Bytes, others: Bytes, changes: Floats, guesses: Floats, noises: Floats) -> Floats:
    """(T, rows, columns, 2) shifts of the changed blocks. `guesses` are the coarser level's."""
    shifts = np.zeros((*changes.shape, 2), np.float32)
    for t in range(len(owns)):
        own, other, noise = owns[t], others[t], noises[t]
        rows, columns = _above(changes[t], noise)
        best = search(own, other, changes.shape[1:], rows, columns, noise)
        for nth in range(len(rows)):
            row, column = rows[nth], columns[nth]
            y, x = MARGIN + row * BLOCK - BLOCK // 2, MARGIN + column * BLOCK - BLOCK // 2
            unshifted = variance_unshifted(own, other, y, x)
            if unshifted < STRUCTURED * (PATCH * noise) ** 2:
                continue
            found = f32(best[nth] % AREA - REACH), f32(best[nth] // AREA - REACH)
            dx, dy, left = refine(own, other, y, x, found[0], found[1], noise)
            far_x = f32(SHRINK) * guesses[t, row // SHRINK, column // SHRINK, 0]
            far_y = f32(SHRINK) * guesses[t, row // SHRINK, column // SHRINK, 1]
            if max(abs(far_x), abs(far_y)) > REACH:
                far_x, far_y, far_left = refine(own, other, y, x, far_x, far_y, noise)
                if far_left < left:
                    dx, dy, left = far_x, far_y, far_left
            if left < EXPLAINED * unshifted:
                shifts[t, row, column, 0], shifts[t, row, column, 1] = dx, dy
    return shifts


@kernel
def _above(values: Floats, least: float) -> tuple[Ints, Ints]:
    """Their rows and columns, in one pass without a branch."""
    rows, columns = np.empty(values.size, np.int64), np.empty(values.size, np.int64)
    count = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            rows[index(count)], columns[index(count)] = row, column
            count += values[row, column] > least
    return rows[:count], columns[:count]


@kernel
def search(
    own: Bytes, other: Bytes, layout: tuple[int, int], rows: Ints, columns: Ints, noise: float
) -> Ints:
    """Each block's best whole shift, judged with its changed neighbours and no background."""
    costs = np.zeros((len(rows) + 1, SHIFTS), np.uint16)
    slots = np.full((layout[0] + 2, layout[1] + 2), len(rows), np.int32)
    area = np.zeros(AREA * (AREA + 1), np.int16)
    for nth in range(len(rows)):
        slots[rows[nth] + 1, columns[nth] + 1] = nth
        y, x = MARGIN + rows[nth] * BLOCK, MARGIN + columns[nth] * BLOCK
        differences(own, other, y, x, area, costs[nth])

    # Along an edge every shift fits alike, so the shorter wins.
    penalty = (LENGTHS * min(max(3 * noise, 1), 200)).astype(np.uint32)
    best = np.empty(len(rows), np.int64)
    for nth in range(len(rows)):
        i, j = rows[nth], columns[nth]
        a, b, c = costs[slots[i, j]], costs[slots[i, j + 1]], costs[slots[i, j + 2]]
        d, e, f = costs[slots[i + 1, j]], costs[nth], costs[slots[i + 1, j + 2]]
        g, h, m = costs[slots[i + 2, j]], costs[slots[i + 2, j + 1]], costs[slots[i + 2, j + 2]]
        lowest = np.uint32(2**32 - 1)
        for k in range(SHIFTS):
            cost = np.uint16(a[k] + b[k] + c[k] + d[k] + e[k] + e[k] + f[k] + g[k] + h[k] + m[k])
            # With the shift in the low byte, a plain minimum finds it, and that vectorises.
            lowest = min(lowest, np.uint32((cost + penalty[k]) << 8 | np.uint32(k)))
        best[nth] = lowest & 255
    return best


@kernel
def differences(own: Bytes, other: Bytes, y: int, x: int, area: Ints, costs: Ints) -> None:
    """Add to `costs` the block's sum of absolute differences at every shift."""
    for i in range(AREA):
        for j in range(AREA):
            area[index(i * AREA + j)] = other[index(y - REACH + i), index(x - REACH + j)]
    for i in range(BLOCK):
        line = own[y + i]
        a, b, c, d = i16(line[x]), i16(line[x + 1]), i16(line[x + 2]), i16(line[x + 3])
        for k in range(SHIFTS):
            at = i * AREA + k
            left = abs(i16(area[index(at)] - a)) + abs(i16(area[index(at + 1)] - b))
            right = abs(i16(area[index(at + 2)] - c)) + abs(i16(area[index(at + 3)] - d))
            costs[k] += np.uint16(left + right)


@summing_kernel
def refine(
    own: Bytes, other: Bytes, y: int, x: int, dx: float, dy: float, noise: float
) -> tuple[float, float, float]:
    """Two damped Lucas-Kanade steps on a patch, and the residual's variance after the first."""
    start_x, start_y, variance = dx, dy, f32(0)
    for _ in range(2):
        whole_x, whole_y = int(np.floor(dx)), int(np.floor(dy))
        part_x, part_y = f32(dx - whole_x), f32(dy - whole_y)
        xx = xy = yy = xt = yt = total = squares = f32(0)
        for i in range(y, y + PATCH):
            for step in range(PATCH):
                j = x + step
                top, left = i + whole_y, j + whole_x
                upper = _between(_at(other, top, left), _at(other, top, left + 1), part_x)
                lower = _between(_at(other, top + 1, left), _at(other, top + 1, left + 1), part_x)
                residual = _between(upper, lower, part_y) - _at(own, i, j)
                gx = f32(0.5) * (_at(own, i, j + 1) - _at(own, i, j - 1))
                gy = f32(0.5) * (_at(own, i + 1, j) - _at(own, i - 1, j))
                xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
                xt, yt = xt + gx * residual, yt + gy * residual
                total, squares = total + residual, squares + residual * residual
        variance = squares - total * total / f32(PATCH * PATCH)
        damping = f32(0.03) * (xx + yy) + f32(2 * noise * noise)
        xx, yy = xx + damping, yy + damping
        determinant = xx * yy - xy * xy
        dx = f32(min(max(dx - (yy * xt - xy * yt) / determinant, start_x - 1), start_x + 1))
        dy = f32(min(max(dy - (xx * yt - xy * xt) / determinant, start_y - 1), start_y + 1))
    return dx, dy, variance


@summing_kernel
def variance_unshifted(own: Bytes, other: Bytes, y: int, x: int) -> float:
    total = squares = f32(0)
    for i in range(y, y + PATCH):
        for step in range(PATCH):
            residual = _at(other, i, x + step) - _at(own, i, x + step)
            total, squares = total + residual, squares + residual * residual
    return float(squares - total * total / f32(PATCH * PATCH))


@kernel
def _at(image: Bytes, y: int, x: int) -> float:
    return f32(image[index(y), index(x)])  # type: ignore[no-any-return]


@kernel
def _between(low: float, high: float, share: float) -> float:
    return low + share * (high - low)
