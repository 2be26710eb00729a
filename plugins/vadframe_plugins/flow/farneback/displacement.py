"""The displacement d that best solves A d = Δb over a window.

Rows stream through: each gives its pixels' equations, which enter running sums down the columns,
which in turn give the flow of the row half a window above.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from vadframe.arrays import Floats, Ints
from vadframe_plugins.flow.farneback.expansion import AXX, AXY, AYY, BX, BY, TERMS, Expansion
from vadframe_plugins.flow.farneback.lanes import LANES, aligned_zeros, whole_vectors
from vadframe_plugins.flow.jit import f32, i32, index, kernel

EDGE_TRUST = (0.14, 0.14, 0.4472, 0.4472, 0.4472)
"""OpenCV's weights for the pixels nearest to an edge, where the polynomials are unreliable."""
REGULARISER = 1e-3
ROUNDING = f32(1e-5)
BAND = 32
"""Rows that an iteration does before the next one follows it, while they are in the cache."""

Span = tuple[int, ...]
"""One item for each column of the window. numba knows a tuple's length, and so unrolls over it."""


class Row(NamedTuple):
    """Working arrays for the row in hand."""

    corners: Ints
    """Where the table has the pixel above and left of p + d; zero beyond the frame."""
    weights: Floats
    """The bilinear weights of the four pixels around p + d."""
    samples: Floats
    """The second frame's terms at p + d."""
    triples: Floats
    """Sums of three neighbouring columns, from which a window takes fewer additions."""


class Refiner:
    """The flow between images of one size, with the working arrays that refine it."""

    def __init__(self, height: int, width: int, window: int, iterations: int) -> None:
        padded, side = whole_vectors(width), window | 1
        # A line holds a row of each term in turn, with a margin on both sides.
        line = TERMS * (padded + 2 * whole_vectors(side // 2))
        self.flow = aligned_zeros(2, height, padded)
        self._settings = width, (0,) * side, f32(REGULARISER * window**4)
        self._trust = _trust(height, height), _trust(width, padded)
        self._recent = aligned_zeros(iterations, side + 1, line)
        self._sums = aligned_zeros(iterations, line + LANES)
        self._row = Row(
            aligned_zeros(padded).view(np.uint32),
            aligned_zeros(4, padded),
            aligned_zeros(TERMS, padded),
            aligned_zeros(line),
        )

    def refine(self, first: Expansion, second: Expansion) -> None:
        """Improve `flow` (2, H, W padded to whole vectors) in place."""
        working = self._recent, self._sums, self._row
        _refine(first.planes, second.table, self.flow, self._trust, self._settings, working)


def _trust(length: int, padded: int) -> Floats:
    rising = np.concatenate([EDGE_TRUST, np.ones(length)])[:length]
    trust = aligned_zeros(padded)
    trust[:length] = rising * rising[::-1]
    return trust


@kernel
def _refine(
    first: Floats,
    second: Floats,
    flow: Floats,
    trust: tuple[Floats, Floats],
    settings: tuple[int, Span, float],
    working: tuple[Floats, Floats, Row],
) -> None:
    (width, span, regulariser), (all_recent, all_sums, row) = settings, working
    corners, weights, samples, triples = row
    height, radius, slots = flow.shape[1], len(span) // 2, len(span) + 1
    for front in range(0, height + radius * len(all_sums), BAND):
        for iteration in range(len(all_sums)):
            recent, sums = all_recent[iteration], all_sums[iteration]
            start = front - iteration * radius
            for y in range(max(start, 0), min(start + BAND, height + radius)):
                if y < height:
                    _locate(flow, index(y), width, corners, weights)
                    for x in range(0, flow.shape[2], LANES):
                        _sample(second, corners, weights, x, samples)  # type: ignore[call-arg]
                    slot = index(y % slots)
                    _equations(first, samples, corners, flow, index(y), trust, recent, slot)
                _slide(recent, y, height, sums)
                if y >= radius:
                    _repeat_edges(sums, width, flow.shape[2], span)
                    _solve(sums, triples, span, regulariser, flow, index(y - radius))


@kernel
def _locate(flow: Floats, y: int, width: int, corners: Ints, weights: Floats) -> None:
    _, height, padded = flow.shape
    for x in range(padded):
        to_x, to_y = f32(i32(x)) + flow[0, y, x], f32(y) + flow[1, y, x]
        left, top = np.floor(to_x), np.floor(to_y)
        inside = (min(left, top) >= f32(0)) & (left < f32(width - 1)) & (top < f32(height - 1))
        corners[x] = i32(((i32(top) + 1) * padded + i32(left)) * TERMS) if inside else i32(0)
        across, down = to_x - left, to_y - top
        both = across * down
        weights[0, x], weights[1, x] = f32(1) - across - (down - both), across - both
        weights[2, x], weights[3, x] = down - both, both


@intrinsic
def _sample(typing: Any, table: Any, corners: Any, weights: Any, x: Any, samples: Any) -> Any:
    """Interpolate the table at LANES points from the xth on, into `samples` (TERMS, W).

    A pixel's terms are read as one vector, and the results transposed. numba would make twenty
    scalar look-ups a pixel, which take longer than all the rest, so this is written as LLVM code.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        x = arguments[3]
        table, corners, weights, samples = (
            context.make_array(signature.args[n])(context, builder, arguments[n])
            for n in (0, 1, 2, 4)
        )
        vector, lanes = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

        def address(array: Any, row: int, *columns: Any) -> Any:
            length = builder.extract_value(array.shape, array.shape.type.count - 1)
            offset = reduce(builder.add, columns, builder.mul(length, x.type(row)))
            return builder.gep(array.data, [offset])

        def whole(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        pixels = []
        for lane in map(x.type, range(LANES)):
            corner = builder.zext(builder.load(address(corners, 0, x, lane)), x.type)
            total = vector([-0.0] * LANES)
            for n, (dy, dx) in enumerate(np.ndindex(2, 2)):
                weight = builder.load(address(weights, n, x, lane))
                spread = builder.insert_element(vector(None), weight, x.type(0))
                spread = builder.shuffle_vector(spread, spread, lanes(None))
                terms = builder.load(whole(address(table, dy, corner, x.type(dx * TERMS))), align=4)
                part = builder.fmul(terms, spread, flags=["contract"])
                total = builder.fadd(total, part, flags=["contract"])
            pixels.append(total)
        for term, values in enumerate(_transposed(builder, lanes, pixels)[:TERMS]):
            builder.store(values, whole(address(samples, term, x)), align=4)

    return types.void(table, corners, weights, x, samples), generate


def _transposed(builder: Any, lanes: Any, rows: list[Any]) -> list[Any]:
    """An 8 × 8 transpose, which interleaves single numbers, then pairs, then halves."""
    for bit, masks in (
        (1, ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15])),
        (2, ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15])),
        (4, ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])),
    ):
        rows = [
            builder.shuffle_vector(rows[n & ~bit], rows[n | bit], lanes(masks[bool(n & bit)]))
            for n in range(LANES)
        ]
    return [rows[n] for n in (0, 2, 1, 3, 4, 6, 5, 7)]


@kernel
def _equations(
    first: Floats,
    second: Floats,
    corners: Ints,
    flow: Floats,
    y: int,
    trust: tuple[Floats, Floats],
    recent: Floats,
    slot: int,
) -> None:
    """A row's AᵀA and AᵀΔb, where A = (A₁ + A₂) / 2 and Δb = (b₁ − b₂) / 2 + A d."""
    stride, padded = recent.shape[1] // TERMS, flow.shape[2]
    row_trust, column_trust = trust[0][y], trust[1]
    for x in range(padded):
        weight = row_trust * column_trust[x]
        half = f32(0.5) * weight
        # Beyond the frame there is no second polynomial: A is the first's, and b₂ is zero.
        share = half if corners[x] else f32(0)
        xx = (weight - share) * first[AXX, y, x] + share * second[AXX, x]
        yy = (weight - share) * first[AYY, y, x] + share * second[AYY, x]
        xy = (weight - share) * first[AXY, y, x] + share * second[AXY, x]
        u, v = flow[0, y, x], flow[1, y, x]
        bx = half * first[BX, y, x] - share * second[BX, x] + xx * u + xy * v
        by = half * first[BY, y, x] - share * second[BY, x] + xy * u + yy * v
        at = x + (stride - padded) // 2
        recent[slot, index(at + BX * stride)] = xx * bx + xy * by
        recent[slot, index(at + BY * stride)] = xy * bx + yy * by
        recent[slot, index(at + AXX * stride)] = xx * xx + xy * xy
        recent[slot, index(at + AYY * stride)] = yy * yy + xy * xy
        recent[slot, index(at + AXY * stride)] = (xx + yy) * xy


@kernel
def _slide(recent: Floats, y: int, height: int, sums: Floats) -> None:
    """Move the columns' sums down to end at row y. The first and last rows repeat outwards."""
    slots, line = recent.shape
    entering, leaving = index(min(y, height - 1) % slots), index(max(y - slots + 1, 0) % slots)
    if y == 0:
        for x in range(line):
            sums[x] = f32(slots - 1) * recent[0, x]
    else:
        for x in range(line):
            sums[x] += recent[entering, x] - recent[leaving, x]


@kernel
def _repeat_edges(sums: Floats, width: int, padded: int, span: Span) -> None:
    stride = (len(sums) - LANES) // TERMS
    for term in range(TERMS):
        start = term * stride + (stride - padded) // 2
        left, right = sums[index(start)], sums[index(start + width - 1)]
        for x in range(len(span) // 2):
            sums[index(start - 1 - x)], sums[index(start + width + x)] = left, right


@kernel
def _window(sums: Floats, triples: Floats, start: int, span: Span) -> float:
    total: float = triples[index(start)]
    for x in range(3, len(span) - 2, 3):
        total += triples[index(start + x)]
    for x in range(len(span) // 3 * 3, len(span)):
        total += sums[index(start + x)]
    return total


@kernel
def _solve(
    sums: Floats, triples: Floats, span: Span, regulariser: float, flow: Floats, y: int
) -> None:
    """Add up the columns of each window along a row, and solve its 2 × 2 system."""
    stride, padded = len(triples) // TERMS, flow.shape[2]
    for x in range(len(triples)):
        triples[x] = sums[x] + sums[x + 1] + sums[x + 2]
    for x in range(padded):
        start = x + (stride - padded) // 2 - len(span) // 2
        bx = _window(sums, triples, start + BX * stride, span)
        by = _window(sums, triples, start + BY * stride, span)
        xx = _window(sums, triples, start + AXX * stride, span)
        yy = _window(sums, triples, start + AYY * stride, span)
        xy = _window(sums, triples, start + AXY * stride, span)
        # Along a straight edge the determinant is all rounding error, and may be negative.
        inverse = f32(1) / (max(xx * yy - xy * xy, ROUNDING * abs(xx * yy)) + regulariser)
        flow[0, y, x], flow[1, y, x] = (yy * bx - xy * by) * inverse, (xx * by - xy * bx) * inverse
