"""AAD's distribution map of motion (section 3.3, Eq. 6 to 8)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numba
import numpy as np

from vadframe import Grid, Rows, Stage, Surprise, Training, UserError
from vadframe.arrays import Floats
from vadframe_plugins.model.aad import WelfordParams

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = {"dx": ("left", "right"), "dy": ("up", "down")}


class Welford(Stage):
    """The paper's 5-tuple: `count_` (cells,) and the other four (columns, cells)."""

    params: WelfordParams

    def __init__(self, params: WelfordParams) -> None:
        super().__init__(params)
        self.stateful = params.adapt

    def fit(self, data: Training[Rows]) -> None:
        for nth, rows in enumerate(data):
            if nth == 0:
                self._start(rows)
            self._advance(rows, k=np.inf, learn=True)

    def surprise(self, rows: Rows) -> Surprise:
        deviations = self._advance(rows, self.params.k, learn=self.params.adapt)

        def why(row: int) -> str:
            frame, cell = divmod(row, deviations.shape[2])
            column = int(np.abs(deviations[frame, :, cell]).argmax())
            return _reason(
                rows.names[column], rows.values[row, column], deviations[frame, column, cell]
            )

        return Surprise(np.abs(deviations).max(axis=1).ravel(), why=why)

    def draw(self, axes: Axes) -> str:
        """The paper's Fig. 7, left."""
        strength = np.abs(self.mean_[:2]).reshape(-1, *self.layout_)
        colours = np.zeros((*self.layout_, 4))
        colours[..., 1 : 1 + len(strength)] = np.moveaxis(strength, 0, -1)
        colours = np.minimum(colours / (np.quantile(strength.max(axis=0), 0.99) or 1), 1)
        colours[..., 3] = 0.75
        height, width = self.shape_
        axes.imshow(colours, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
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
        frames = rows.values.reshape(-1, len(self.count_), len(rows.names))
        return score_then_update(
            frames.transpose(0, 2, 1).copy(),
            self.count_,
            self.mean_,
            self.variance_,
            self.minimum_,
            self.maximum_,
            float(k),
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
    floor: float,
    moving: float,
) -> Floats:
    """Signed deviations of (T, D, cells). Cells at least `moving` long update the map in place."""
    deviations = np.empty_like(frames)
    cells = len(count)
    worst, length = np.empty(cells), np.empty(cells)
    for frame in range(len(frames)):
        for cell in range(cells):
            worst[cell] = length[cell] = 0
        for column in range(len(mean)):
            x, z = frames[frame, column], deviations[frame, column]
            mu, var = mean[column], variance[column]
            for cell in range(cells):
                z[cell] = (x[cell] - mu[cell]) / np.sqrt(var[cell] + floor * floor)
                worst[cell] = max(worst[cell], abs(z[cell]))
                length[cell] += x[cell] * x[cell]
        if moving == np.inf:
            continue
        for cell in range(cells):
            n = count[cell]
            if length[cell] >= moving * moving:
                count[cell] = (max(n / 2, min(n, 2)) if worst[cell] > k else n) + 1  # Eq. 7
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
