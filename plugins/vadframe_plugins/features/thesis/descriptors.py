"""Equations 3.9 to 3.12. Flow is (T, H, W, 2), and each column has a value a region."""

import numba
import numpy as np

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Floats

Columns = dict[str, Floats]


def position(regions: Regions) -> Columns:
    x, y = regions.centres.T
    return {"x": x, "y": y}


def flow_sum(flow: Floats, regions: Regions) -> Columns:
    """Eq. 3.9."""
    u, v = regions.sum(flow).T
    return {"flow_x": u, "flow_y": v}


def uniformity(flow: Floats, regions: Regions, offsets: tuple[int, ...]) -> Columns:
    """Eq. 3.11, for each offset δ."""
    lines = np.ascontiguousarray(flow, np.float32).reshape(*flow.shape[:2], -1)
    lines.flags.writeable = False  # One compiled version serves both kinds of input.
    return {f"uniformity_{delta}": regions.sum(_products(lines, delta)) for delta in offsets}


@numba.njit(cache=True, nogil=True)
def _products(lines: Floats, delta: int) -> Floats:
    """w(p) · w(p + (δ, δ)) for flow w as (T, H, 2W). Past an edge, w repeats that edge."""
    height, width = lines.shape[1], lines.shape[2] // 2
    products = np.empty((len(lines), height, width), np.float32)
    inside = max(width - delta, 0)
    for t in range(len(lines)):
        for y in range(height):
            here, below, out = lines[t, y], lines[t, min(y + delta, height - 1)], products[t, y]
            there = below[2 * delta :]
            for x in range(inside):
                out[x] = here[2 * x] * there[2 * x] + here[2 * x + 1] * there[2 * x + 1]
            for x in range(inside, width):
                out[x] = here[2 * x] * below[-2] + here[2 * x + 1] * below[-1]
    return products


class Position(Stage):
    def describe(self, chunk: Chunk, regions: Regions) -> Columns:
        return position(regions)


class FlowSum(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> Columns:
        return flow_sum(chunk.flow, regions)


class Uniformity(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> Columns:
        return uniformity(chunk.flow, regions, self.params.offsets)


class D1(FlowSum):
    """Eq. 3.10."""

    def describe(self, chunk: Chunk, regions: Regions) -> Columns:
        return position(regions) | super().describe(chunk, regions)


class D2(D1):
    """Eq. 3.12."""

    def describe(self, chunk: Chunk, regions: Regions) -> Columns:
        texture = uniformity(chunk.flow, regions, self.params.offsets)
        return super().describe(chunk, regions) | texture
