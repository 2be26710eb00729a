"""One Gaussian mixture for the whole scene."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vadframe import Rows, Surprise, Training, UserError
from vadframe.arrays import Floats
from vadframe_plugins.model.thesis import GlobalGmmParams
from vadframe_plugins.model.thesis.base import PLACE, MixtureModel
from vadframe_plugins.model.thesis.mixtures import Mixtures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PATIENCE = 2
"""The search for the lowest BIC ends after this many sizes in a row that are worse."""


class GlobalGmm(MixtureModel):
    params: GlobalGmmParams
    places_: Floats
    """(K, 2): where each component lies in the scene. Empty if the features have no position."""
    bic_: dict[str, float]
    """The criterion for each size that was tried."""

    def fit(self, data: Training[Rows]) -> None:
        sample = data.sample(self.params.samples)
        if not len(sample):
            raise UserError("the training footage has no region to learn from")
        self.learn_scale(sample.values)
        rows = self.standardise(sample.values)[None]
        self.bic_ = {}
        if self.params.components == "bic":
            mixture = self._lowest_bic(rows, data)
        else:
            mixture = self.fitted(rows, self.params.components, data.rng(), data.map)
        self.mixtures_ = vars(mixture)
        self.places_ = np.empty((0, 2))
        if set(PLACE) <= set(sample.names):
            means = mixture.means[0] * self.spread_ + self.centre_
            self.places_ = means[:, [sample.names.index(name) for name in PLACE]]

    def _lowest_bic(self, rows: Floats, data: Training[Rows]) -> Mixtures:
        """Eq. 3.8, for ever larger mixtures."""
        _, count, columns = rows.shape
        tried: list[tuple[float, Mixtures]] = []
        for size in sorted({min(size, count) for size in self.params.candidates}):
            mixture = self.fitted(rows, size, data.rng(), data.map)
            parameters = size * (columns + 1) * (columns + 2) // 2 - 1
            penalty = size if self.params.penalty == "components" else parameters
            likelihood = mixture.log_likelihoods(rows).sum(dtype=np.float64)
            self.bic_[str(size)] = float(-2 * likelihood + penalty * np.log(count))
            tried.append((self.bic_[str(size)], mixture))
            best = int(np.argmin([bic for bic, _ in tried]))
            if len(tried) - best > PATIENCE:
                break
        return tried[best][1]

    def surprise(self, rows: Rows) -> Surprise:
        likelihoods = self.mixtures.log_likelihoods(self.standardise(rows.values)[None])[0]
        return Surprise(-likelihoods, why=lambda at: self.explain(0, rows.values[at], rows.names))

    def draw(self, axes: Axes) -> str:
        """The thesis's Fig. 3.4, after EM."""
        weights = self.mixtures.weights[0]
        size = f"{len(weights)} Gaussians" + (", a number chosen by BIC" if self.bic_ else "")
        if not len(self.places_):
            return f"The mixture has {size}. Its features give them no place in the scene."
        areas = 6 + 120 * np.sqrt(weights / weights.max())
        x, y = self.places_.T
        axes.scatter(x, y, s=areas, c="red", edgecolors="white", linewidths=0.5)
        return f"Centres of the mixture's {size}. A larger dot accounts for more of the footage."
