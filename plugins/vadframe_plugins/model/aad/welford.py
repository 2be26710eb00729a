"""AAD's distribution map of motion (section 3.3, Eq. 6 to 8)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numba
import numpy as np

from vadframe import Grid, Rows, Surprise, Training, UserError
from vadframe.arrays import Floats
from vadframe_plugins.model.aad import WelfordParams
from vadframe_plugins.model.aad.adaptive import AdaptiveMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = {"dx": ("left", "right"), "dy": ("up", "down")}


class Welford(AdaptiveMap):
    """The paper's 5-tuple: `count_` (cells,) and the other four (columns, cells)."""

    params: WelfordParams

    def fit(self, data: Training[Rows]) -> None:
        for nth, rows in enumerate(data):
            if nth == 0:
                self._start(rows)
            self._advance(rows, k=np.inf, learn=True)

    def surprise(self, rows: Rows) -> Surprise:
        deviations = self._advance(rows, self.params.k, learn=self.params.adapt)
        sizes = np.abs(deviations) if self.params.sides == "both" else deviations.clip(0)

        def why(row: int) -> str:
            frame, cell = divmod(row, deviations.shape[2])
            column = int(sizes[frame, :, cell].argmax())
            return _reason(
                rows.names[column], rows.values[row, column], deviations[frame, column, cell]
            )

        return Surprise(sizes.max(axis=1).ravel(), why=why)

    def draw(self, axes: Axes) -> str:
        """The paper's Fig. 7, left."""
        strength = np.abs(self.mean_[:2]).reshape(-1, *self.layout_)
        colours = np.zeros((*self.layout_, 4))
        colours[..., 1 : 1 + len(strength)] = np.moveaxis(strength, 0, -1)
        colours = np.minimum(colours / (np.quantile(strength.max(axis=0), 0.99) or 1), 1)
        colours[..., 3] = 0.75
        self.overlay(axes, colours)
        key = " and ".join(map("{} in {}".format, self.names_, ("green", "blue")))
        return f"The size of each cell's mean: {key}. Dark cells average no motion."

    def _start(self, rows: Rows) -> None:
        grid = rows.regions
        if not isinstance(grid, Grid):
            raise UserError("it needs a partition with the same cells in every frame, like pooled")
        self.names_, self.layout_, self.shape_ = [*rows.names], [*grid.layout], [*grid.shape]
        shape = len(rows.names), grid.cells
        self.count_ = np.zeros(grid.cells)
        self.mean_, self.variance_ = np.zeros(shape), np.zeros(shape)
        self.minimum_, self.maximum_ = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def _advance(self, rows: Rows, k: float, learn: bool) -> Floats:
        """Signed (x − μ) / σ as (frames, columns, cells), each frame before it is learned."""
        frames = rows.regions.by_frame(rows.values)
        columns = np.array(np.transpose(frames, (0, 2, 1)), order="C")
        moments = self.mean_, self.variance_, self.minimum_, self.maximum_
        shape = columns.shape[1:]
        if self.count_.shape != shape[1:] or any(each.shape != shape for each in moments):
            raise UserError("the fitted map does not match the cells and columns that it is given")
        return score_then_update(
            columns,
            self.count_,
            *moments,
            float(k),
            -float(k) if self.params.sides == "both" else -np.inf,
            float(self.params.floor),
            float(self.params.moving) if learn else np.inf,
        )


def _reason(name: str, value: float, deviation: float) -> str:
    if name not in HEADINGS:
        return f"{name} {abs(deviation):.1f} σ {'above' if deviation > 0 else 'below'} normal"
    if value * deviation <= 0:
        return f"speed {abs(deviation):.1f} σ below normal"
    return f"speed {abs(deviation):.1f} σ above normal, heading {HEADINGS[name][int(value > 0)]}"


@numba.njit(cache=True, nogil=True, error_model="numpy")
def score_then_update(
    frames: Floats,
    count: Floats,
    mean: Floats,
    variance: Floats,
    minimum: Floats,
    maximum: Floats,
    k: float,
    k_below: float,
    floor: float,
    moving: float,
) -> Floats:
    """Signed deviations of (T, D, cells). Cells at least `moving` long update the map in place."""
    deviations = np.empty_like(frames)
    cells = len(count)
    strange, length = np.empty(cells), np.empty(cells)
    for frame in range(len(frames)):
        for cell in range(cells):
            strange[cell] = length[cell] = 0
        for column in range(len(mean)):
            x, z = frames[frame, column], deviations[frame, column]
            mu, var = mean[column], variance[column]
            for cell in range(cells):
                z[cell] = (x[cell] - mu[cell]) / np.sqrt(var[cell] + floor * floor)
                strange[cell] += (z[cell] > k) | (z[cell] < k_below)
                length[cell] += x[cell] * x[cell]
        if moving == np.inf:
            continue
        for cell in range(cells):
            n = count[cell]
            if length[cell] >= moving * moving:
                count[cell] = (max(n / 2, min(n, 2)) if strange[cell] else n) + 1  # Eq. 7
        for column in range(len(mean)):
            x, mu, var = frames[frame, column], mean[column], variance[column]
            low, high = minimum[column], maximum[column]
            for cell in range(cells):
                if length[cell] >= moving * moving:
                    n, before = count[cell], x[cell] - mu[cell]
                    mu[cell] += before / n  # Eq. 6
                    squares = (n - 2) * var[cell] + (x[cell] - mu[cell]) * before
                    var[cell] = squares / max(n - 1, 1)  # Eq. 8
                    low[cell] = min(low[cell], x[cell]) if n > 1 else x[cell]
                    high[cell] = max(high[cell], x[cell]) if n > 1 else x[cell]
    return deviations
