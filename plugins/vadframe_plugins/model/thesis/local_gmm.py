"""A small Gaussian mixture for each cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vadframe import Grid, Rows, Surprise, Training, UserError
from vadframe.arrays import Floats
from vadframe_plugins.model.thesis import LocalGmmParams
from vadframe_plugins.model.thesis.base import MixtureModel
from vadframe_plugins.model.thesis.mixtures import Mixtures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GROUP = 128
"""Cells in one thread's task."""
MOST_VALUES = 100_000_000
"""Fewer frames are sampled where more would exceed this, which is 400 MB."""


class LocalGmm(MixtureModel):
    """Columns are standardised over the whole scene, so one floor and one threshold fit all cells.

    A cell that never saw motion has the floor for its covariance.
    """

    params: LocalGmmParams
    centres_: Floats
    """(cells, 2): where each cell lies in the scene."""

    def fit(self, data: Training[Rows]) -> None:
        first = next(iter(data))
        frames = max(MOST_VALUES // _by_cell(first, first.values)[:, 0].size, 1)
        sample = data.sample_grids(min(self.params.samples, frames))
        self.learn_scale(sample.values)
        cells = _by_cell(sample, sample.values)
        starts = range(0, len(cells), GROUP)

        def fit_group(task: tuple[int, np.random.Generator]) -> Mixtures:
            start, rng = task
            rows = self.standardise(np.ascontiguousarray(cells[start : start + GROUP]))
            return self.fitted(rows, self.params.components, rng)

        tasks = zip(starts, data.rng().spawn(len(starts)), strict=True)
        self.mixtures_ = vars(Mixtures.join(data.map(fit_group, tasks)))
        self.centres_ = first.regions.boxes_of(slice(len(cells))).reshape(-1, 2, 2).mean(axis=1)

    def surprise(self, rows: Rows) -> Surprise:
        cells = _by_cell(rows, self.standardise(rows.values))
        count = len(cells)
        return Surprise(
            -self.mixtures.log_likelihoods(cells).T.ravel(),
            why=lambda at: self.explain(at % count, rows.values[at], rows.names),
        )

    def draw(self, axes: Axes) -> str:
        mixtures = self.mixtures
        weights = mixtures.weights[..., None]
        mean = (weights * mixtures.means).sum(axis=1, keepdims=True)
        within = np.square(np.linalg.inv(mixtures.whiteners)).sum(axis=3)
        spread = np.sqrt((weights * (within + (mixtures.means - mean) ** 2)).sum(axis=(1, 2)))
        x, y = self.centres_.T
        axes.scatter(x, y, s=2 + 40 * spread / spread.max(), c="red", linewidths=0)
        return "A dot for each cell's mixture. The larger it is, the more varied the normal there."


def _by_cell(rows: Rows, values: Floats) -> Floats:
    """(N, D) as (cells, frames, D)."""
    if not isinstance(rows.regions, Grid):
        raise UserError("it needs a partition with the same cells in every frame, such as cuboids")
    return rows.regions.by_frame(values).swapaxes(0, 1)
