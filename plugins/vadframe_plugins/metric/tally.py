"""Counting over test frames: once for a figure, or in many resamplings for its interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from vadframe.arrays import Array, Floats, Ints

Figures = dict[str, float | str]
"""Text in place of a figure says why there is none."""

_RESAMPLED_LEVELS = 1000


@dataclass(frozen=True)
class Tally:
    """Sums over items that each belong to a frame. By default every frame counts once.

    Each method takes the items' frames and values as one array a clip, and gives a row a draw.
    """

    units: Sequence[Ints] | None = None
    """For each clip, (T,): the clip or block that a frame is drawn with."""
    counts: Floats = field(default_factory=lambda: np.ones((1, 1)))
    """(draws, units): how often each unit was drawn."""

    def total(self, frames: Sequence[Ints], amounts: Sequence[Array] | None = None) -> Floats:
        """(draws,): the number of items, or the sum of their amounts."""
        return self.counts @ np.bincount(self._unit(frames), _joined(amounts), self.counts.shape[1])

    def reaching(
        self,
        levels: Floats,
        frames: Sequence[Ints],
        values: Sequence[Floats],
        amounts: Sequence[Array] | None = None,
    ) -> Floats:
        """(draws, levels): the same for the items at or above each of the descending levels."""
        units, columns = self.counts.shape[1], len(levels) + 1
        first = np.searchsorted(-levels, -np.concatenate(values))
        table = np.bincount(self._unit(frames) * columns + first, _joined(amounts), units * columns)
        by_unit: Floats = table.reshape(units, columns)[:, :-1].cumsum(axis=1, dtype=np.float64)
        return self.counts @ by_unit

    def levels(self, values: Floats) -> Floats:
        """The distinct values, descending: all for a figure, enough of them for an interval."""
        if self.units is not None and len(values) > _RESAMPLED_LEVELS:
            ranks = np.linspace(0, len(values) - 1, _RESAMPLED_LEVELS).round().astype(np.int64)
            values = np.sort(values)[ranks]
        return np.unique(values)[::-1]

    def _unit(self, frames: Sequence[Ints]) -> Ints:
        if self.units is None:
            return np.zeros(sum(map(len, frames)), np.int64)
        return np.concatenate([unit[at] for unit, at in zip(self.units, frames, strict=True)])


def _joined(arrays: Sequence[Array] | None) -> Array | None:
    return None if arrays is None else np.concatenate(arrays)


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN, without a warning, in the draws that have nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def area(widths: Floats, heights: Floats) -> Floats:
    """(draws,) under a curve in the unit square, which rounding must not push past 1."""
    areas: Floats = np.minimum(np.einsum("dk,dk->d", widths, heights), 1.0)
    return areas
