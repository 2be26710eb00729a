"""What the global and the local model share: standardised columns, fitting and the explanation."""

import numpy as np

from vadframe import Stage
from vadframe.arrays import Floats
from vadframe_plugins.model.thesis.mixtures import Mapper, Mixtures, fit_mixtures

PLACE = ("x", "y")
"""The columns of `position`."""
FURTHEST = 1e9
"""Standardised values are held within this, so that their squares fit float32."""


class MixtureModel(Stage):
    """Surprise is the negative log-likelihood of a standardised row."""

    centre_: Floats
    spread_: Floats
    mixtures_: dict[str, Floats]

    @property
    def mixtures(self) -> Mixtures:
        return Mixtures(**self.mixtures_)

    def learn_scale(self, values: Floats) -> None:
        """A column that never varied keeps its own unit."""
        self.centre_ = values.mean(axis=0, dtype=np.float64)
        spread = np.array([column.std(dtype=np.float64) for column in values.T])
        self.spread_ = np.where(spread > 1e-6 * np.abs(self.centre_) + 1e-20, spread, 1.0)

    def standardise(self, values: Floats) -> Floats:
        standard: Floats = values - self.centre_.astype(np.float32)
        with np.errstate(over="ignore"):
            standard /= self.spread_.astype(np.float32)
        return standard.clip(-FURTHEST, FURTHEST, out=standard)

    def fitted(
        self, rows: Floats, size: int, rng: np.random.Generator, mapper: Mapper = map
    ) -> Mixtures:
        names = {"floor", "trials", "lloyd_steps", "iterations", "tolerance"}
        settings = self.params.model_dump(include=names)
        return fit_mixtures(rows, size, rng, mapper=mapper, **settings)

    def explain(self, nth: int, row: Floats, names: tuple[str, ...]) -> str:
        """The column of a row that lies furthest from the normal pattern that fits it best."""
        deviations = self.mixtures.deviations(nth, self.standardise(row))
        column = int(np.abs(deviations).argmax())
        if names[column] in PLACE:
            return "a pattern that is normal only elsewhere"
        side = "above" if deviations[column] > 0 else "below"
        return f"{names[column]} {abs(deviations[column]):.1f} σ {side} the nearest normal pattern"
