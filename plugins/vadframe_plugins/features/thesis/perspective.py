"""Perspective normalisation: the same walk gives the same flow, near or far."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from vadframe import Categorical, Chunk, Features, Regions, Stage, Training
from vadframe.arrays import Array, Floats
from vadframe_plugins.features.thesis import Pedestrian, PerspectiveParams

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TRIMMED = 0.01
"""The share of all motion above the highest row, and below the lowest, that set the scale."""
WIDEST_RATIO = 8
"""No row's flow is enlarged more than this, so that noise near the horizon stays small."""


class Perspective(Stage):
    """u and v are divided by a pedestrian's relative width and height at their row."""

    needs = ("flow",)
    params: PerspectiveParams
    sizes_: Floats
    """(H, 2): that width and height, which are 1 where they are largest."""

    def fit(self, data: Training[tuple[Chunk, Regions]]) -> None:
        height = next(iter(data))[0].shape[0]
        rows = (np.arange(height) + 0.5) / height
        pedestrians = self.params.pedestrians
        sizes = _between(*pedestrians, rows) if pedestrians else _from_speeds(data, rows)
        self.sizes_ = np.maximum(sizes / sizes.max(axis=0), 1 / WIDEST_RATIO).astype(np.float32)
        if hasattr(self.params.of, "fit"):
            self.params.of.fit(data.transformed(lambda item: (self._rescaled(item[0]), item[1])))

    def describe(self, chunk: Chunk, regions: Regions) -> Mapping[str, Array | Categorical]:
        wrapped: Features = self.params.of
        return wrapped.describe(self._rescaled(chunk), regions)

    def _rescaled(self, chunk: Chunk) -> Chunk:
        # Whole lines of gains, because NumPy is slow along an axis of two.
        gains = np.repeat(1 / self.sizes_[:, None], chunk.shape[1], axis=1)
        return chunk.with_arrays(flow=chunk.flow * gains)

    def draw(self, axes: Axes) -> str:
        left, right = axes.get_xlim()
        rows = np.linspace(0, len(self.sizes_) - 1, 11).astype(int)[1:-1]
        reach = self.sizes_[rows, 0] * (right - left) / 8
        middle = (left + right) / 2
        axes.hlines(rows, middle - reach, middle + reach, colors="red", linewidths=2)
        return (
            "The scale of the scene: the bars stand for one length on the ground. Horizontal flow "
            f"is enlarged up to {1 / self.sizes_[:, 0].min():.1f} times where they are short."
        )


def _between(one: Pedestrian, other: Pedestrian, rows: Floats) -> Floats:
    """(H, 2): width and height on the line through two pedestrians."""
    first, second = (np.array([p.width, p.height]) for p in (one, other))
    along = (rows[:, None] - one.row) / (other.row - one.row)
    sizes: Floats = first + along * (second - first)
    return sizes


def _from_speeds(data: Training[tuple[Chunk, Regions]], rows: Floats) -> Floats:
    """(H, 2): one line through each row's typical speed, for width and height alike.

    That speed is Σ s³ / Σ s², in which still pixels and noise count for next to nothing.
    """
    squares, cubes = sum(data.map(_speed_powers, (chunk for chunk, _ in data)), np.zeros((2, 1)))
    # Rows where nobody goes say nothing about scale, so the line is not extended to them.
    top, foot = np.searchsorted(np.cumsum(cubes), np.array([TRIMMED, 1 - TRIMMED]) * cubes.sum())
    busy = top + np.flatnonzero(cubes[top : foot + 1])
    if len(busy) < 2:
        return np.ones((len(rows), 2))
    speeds = cubes[busy] / squares[busy]
    # Σ s² / speed² is about the number of moving pixels, and `w` is a weight's square root.
    line = np.polynomial.Polynomial.fit(rows[busy], speeds, 1, w=np.sqrt(squares[busy]) / speeds)
    return np.repeat(line(rows.clip(rows[top], rows[foot]))[:, None], 2, axis=1)


def _speed_powers(chunk: Chunk) -> Floats:
    """(2, H): Σ s² and Σ s³ along each row, for every fourth pixel's speed s."""
    flow = chunk.flow[chunk.core, :, ::4]
    squares = flow[..., 0] ** 2 + flow[..., 1] ** 2
    powers = squares, squares * np.sqrt(squares)
    return np.array([power.sum(axis=2).sum(axis=0, dtype=np.float64) for power in powers])
