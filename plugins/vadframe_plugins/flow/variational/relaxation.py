"""One reweighted least-squares step, solved by red-black successive over-relaxation.

Pixels are numbered along rows padded to an odd length, so even numbers are the red squares of a
chessboard and odd ones the black. With each colour stored apart, a pixel's four neighbours lie at
fixed offsets in the other colour's array, and every loop is one contiguous run.
"""

from typing import Any

import numpy as np

from vadframe.arrays import Floats
from vadframe_plugins.flow.jit import f32, i32, index, kernel
from vadframe_plugins.flow.variational.energy import Energy

MAX_STEP = f32(1)
DAMPING = f32(1e-9)
"""Gives an answer of zero where there are no links and no data, as in the padding."""
BLOCK = 512
U, V = 0, 1
ACROSS, DOWN = 0, 1


class Chessboard:
    """Working arrays for frames of one size, each (..., colour, place)."""

    def __init__(self, height: int, width: int) -> None:
        # Half a row, and the places to visit in each colour: whole vectors, to spare remainders.
        self.size = width // 2, (height * (width | 1) // 64 + 1) * 32
        plane = 2, self.size[1] + width + 8
        self.flow = np.zeros((2, *plane), np.float32)
        self.terms = np.zeros((3, *plane), np.float32)
        self.system = np.zeros((5, *plane), np.float32)
        self.links = np.zeros((2, 2, *plane), np.float32)
        self.linked = np.zeros((2, *plane), np.float32)
        linked = np.ones((2, height, width), np.float32)
        linked[ACROSS, :, -1] = linked[DOWN, -1] = 0
        _split(linked, self.linked)

    def step(
        self, flow: Floats, terms: Floats, energy: Energy, sweeps: int, omega: float
    ) -> Floats:
        """The flow (2, H, W) that lowers the energy, given its linearised data term (3, H, W)."""
        _split(flow, self.flow)
        _split(terms, self.terms)
        spatial = tuple(map(f32, energy.spatial.times(energy.smoothness)))
        data = tuple(map(f32, energy.data))
        _link(self.flow, self.linked, spatial, self.size, self.links)
        _assemble(self.flow, self.terms, self.links, data, self.size, self.system)
        _relax(self.flow, self.links, self.system, self.size, sweeps, f32(omega))
        stepped = np.empty_like(flow)
        _merge(self.flow, flow, stepped)
        return stepped


@kernel
def _place(y: int, x: int, width: int) -> tuple[int, int]:
    """A pixel's colour and place. A blank row comes first, as the top row's neighbours."""
    number = y * (width | 1) + x
    return index(number & 1), index(number // 2 + width // 2 + 1)


@kernel
def _neighbours(nth: int, colour: int, half_row: int) -> tuple[int, int, int, int, int]:
    """The place of a colour's nth pixel, then of those left of, right of, above and below it."""
    above = nth + colour
    left = above + half_row
    below = left + half_row + 1
    return index(nth + half_row + 1), index(left), index(left + 1), index(above), index(below)


@kernel
def _split(planes: Floats, board: Floats) -> None:
    count, height, width = planes.shape
    for plane in range(count):
        for y in range(height):
            for start in range(2):
                colour, place = _place(y, start, width)
                for i in range((width + 1 - start) // 2):
                    board[plane, colour, place + index(i)] = planes[plane, y, index(2 * i + start)]


@kernel
def _merge(board: Floats, before: Floats, after: Floats) -> None:
    """Back to (2, H, W), no further than MAX_STEP from where the data term was linearised."""
    count, height, width = before.shape
    for plane in range(count):
        for y in range(height):
            for start in range(2):
                colour, place = _place(y, start, width)
                for i in range((width + 1 - start) // 2):
                    after[plane, y, index(2 * i + start)] = board[plane, colour, place + index(i)]
            for x in range(width):
                was = before[plane, y, x]
                after[plane, y, x] = min(max(after[plane, y, x], was - MAX_STEP), was + MAX_STEP)


@kernel
def power(base: float, exponent: float) -> Any:
    """base ^ exponent to 0.1%, from the bits of a float32, because libm's does not vectorise.

    Those bits are a piecewise linear log2, and a cubic supplies each piece's bend.
    """
    bits = f32(base).view(np.int32)
    m = f32(i32(bits & 0x7FFFFF)) * f32(2**-23)
    bend = m * (f32(1) - m) * (f32(0.42286) - f32(0.15922) * m)
    log = exponent * (f32(bits) * f32(2**-23) - f32(127) + bend) + f32(127)
    m = log - np.floor(log)
    bend = m * (f32(1) - m) * (f32(0.30412) + f32(0.07824) * m)
    return i32((log - bend) * f32(2**23)).view(np.float32)


@kernel
def _weight(x: float, penalty: tuple[float, ...]) -> float:
    """ρ′(x) / x, for the fields of a `Penalty`."""
    constant, gain, offset, exponent = penalty
    return constant + gain * power(x * x + offset, exponent) if gain else constant


@kernel
def _link(
    flow: Floats, linked: Floats, penalty: tuple[float, ...], size: tuple[int, int], links: Floats
) -> None:
    """The smoothness term's weight between each pixel and the next one across and down."""
    half_row, count = size
    for part in range(2):
        for colour in range(2):
            own, other = flow[part, colour], flow[part, 1 - colour]
            for nth in range(count):
                at, _, right, _, below = _neighbours(nth, colour, half_row)
                across = _weight(other[right] - own[at], penalty)
                down = _weight(other[below] - own[at], penalty)
                links[part, ACROSS, colour, at] = linked[ACROSS, colour, at] * across
                links[part, DOWN, colour, at] = linked[DOWN, colour, at] * down


@kernel
def _tie(links: Floats, part: int, colour: int, places: tuple[int, ...]) -> Any:
    """The sum of a pixel's four links."""
    at, left, _, above, _ = places
    other = index(1 - colour)
    before = links[part, ACROSS, other, left] + links[part, DOWN, other, above]
    return before + links[part, ACROSS, colour, at] + links[part, DOWN, colour, at] + DAMPING


@kernel
def _pull(flow: Floats, links: Floats, part: int, colour: int, places: tuple[int, ...]) -> Any:
    """The sum of a pixel's four neighbours, each times its link."""
    at, left, right, above, below = places
    other = index(1 - colour)
    return (
        links[part, ACROSS, other, left] * flow[part, other, left]
        + links[part, ACROSS, colour, at] * flow[part, other, right]
        + links[part, DOWN, other, above] * flow[part, other, above]
        + links[part, DOWN, colour, at] * flow[part, other, below]
    )


@kernel
def _assemble(
    flow: Floats,
    terms: Floats,
    links: Floats,
    penalty: tuple[float, ...],
    size: tuple[int, int],
    system: Floats,
) -> None:
    """Each pixel's best flow given its neighbours, as a symmetric matrix × pull + a vector."""
    half_row, count = size
    for colour in range(2):
        for nth in range(count):
            places = _neighbours(nth, colour, half_row)
            at = places[0]
            tie_u, tie_v = _tie(links, U, colour, places), _tie(links, V, colour, places)
            ix, iy, it = terms[0, colour, at], terms[1, colour, at], terms[2, colour, at]
            weight = _weight(it, penalty)
            target = weight * (ix * flow[U, colour, at] + iy * flow[V, colour, at] - it)
            xx, xy, yy = weight * ix * ix, weight * ix * iy, weight * iy * iy
            # The determinant's xx · yy − xy² is zero, and leaving it out avoids its rounding error.
            inverse = f32(1) / (xx * tie_v + yy * tie_u + tie_u * tie_v)
            system[0, colour, at] = (yy + tie_v) * inverse
            system[1, colour, at] = -xy * inverse
            system[2, colour, at] = (xx + tie_u) * inverse
            system[3, colour, at] = target * ix * tie_v * inverse
            system[4, colour, at] = target * iy * tie_u * inverse


@kernel
def _relax(
    flow: Floats, links: Floats, system: Floats, size: tuple[int, int], sweeps: int, omega: float
) -> None:
    """Each half-sweep trails the one before by a row, so all work on data that is in the cache."""
    half_row, count = size
    trail = (half_row // 8 + 1) * 8
    for front in range(0, count + 2 * sweeps * trail, BLOCK):
        for turn in range(2 * sweeps):
            colour, start = turn & 1, front - turn * trail
            for nth in range(max(start, 0), min(start + BLOCK, count)):
                places = _neighbours(nth, colour, half_row)
                at = places[0]
                pull_u = _pull(flow, links, U, colour, places)
                pull_v = _pull(flow, links, V, colour, places)
                uu, uv, vv = system[0, colour, at], system[1, colour, at], system[2, colour, at]
                u = system[3, colour, at] + uu * pull_u + uv * pull_v
                v = system[4, colour, at] + uv * pull_u + vv * pull_v
                flow[U, colour, at] += omega * (u - flow[U, colour, at])
                flow[V, colour, at] += omega * (v - flow[V, colour, at])
