"""The distance to the nearest normal example."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vadframe import Rows, Stage, Surprise, Training
from vadframe.arrays import Floats, Ints
from vadframe_plugins.model.scene import NearestParams
from vadframe_plugins.model.scene.places import draw_places, layout_of, nearby, places_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FOLDS = 8
"""The usual distance is measured between this many stretches of the footage, never within one."""
FLOOR = 0.05
"""Added to distances in quadrature, as a share of the examples' spread, so that none is zero."""
PRIOR = 0.5
"""The whole scene's mean counts for this many rows at each place."""
_ROWS_AT_ONCE = 128


class Nearest(Stage):
    """A row is compared without its place's mean, so that an example serves at every place.

    `examples_` are (N, dimensions), `centres_` (places, dimensions) and `usual_` (rows, columns).
    """

    params: NearestParams

    def fit(self, data: Training[Rows]) -> None:
        rows = data.sample(self.params.examples)
        layout, places = layout_of(rows.regions), places_of(rows.regions)
        kept = np.sort(_distinct(rows.values, places)[0])
        values, places = rows.values[kept], places[kept]
        if not len(kept):
            values, places = np.zeros((1, len(rows.names)), np.float32), np.zeros(1, np.int64)
        self.mean_ = values.mean(axis=0, dtype=np.float64)
        centred = values - self.mean_
        variances, axes = np.linalg.eigh(centred.T @ centred / len(values))
        largest = slice(-self.params.dimensions, None)
        spread = np.sqrt(max(variances[largest].sum(), 0))
        self.axes_ = axes[:, largest] / (spread if spread > 1e-9 else 1)
        self.centres_ = np.zeros((layout[0] * layout[1], self.axes_.shape[1]), np.float32)
        self.usual_ = np.ones(layout, np.float32)
        local = self.params.reach > 0 and len(values) >= FOLDS
        if local:
            self.centres_ = self._local_means(centred @ self.axes_, places)
        self.examples_ = examples = self._project(values, places)
        if local:
            folds = np.array_split(np.arange(len(examples)), FOLDS)
            apart = [_distances(examples[own], np.delete(examples, own, 0)) for own in folds]
            self.usual_ = self._local_means(np.concatenate(apart)[:, None], places).reshape(layout)

    def surprise(self, rows: Rows) -> Surprise:
        places = places_of(rows.regions)
        first, same = _distinct(rows.values, places)
        distances = _distances(self._project(rows.values[first], places[first]), self.examples_)
        name = rows.names[0].removesuffix("_0") if rows.names[0].endswith("_0") else "features"
        return Surprise(
            distances[same] / self.usual_.ravel()[places],
            why=lambda _: f"{name} unlike any in the normal footage",
        )

    def draw(self, axes: Axes) -> str:
        draw_places(axes, self.usual_, "distance")
        return "How far a normal region usually is from the nearest example, at each place."

    def _project(self, values: Floats, places: Ints) -> Floats:
        return np.asarray((values - self.mean_) @ self.axes_ - self.centres_[places], np.float32)

    def _local_means(self, values: Floats, places: Ints) -> Floats:
        """(places, D), tending to the mean of all where there are few rows."""
        reach = self.params.reach

        def totals(weights: Floats | None) -> Floats:
            sums = np.bincount(places, weights, self.usual_.size).reshape(self.usual_.shape)
            return nearby(sums, reach, reach).ravel()

        sums = np.column_stack([totals(column) + PRIOR * column.mean() for column in values.T])
        return np.asarray(sums / (totals(None)[:, None] + PRIOR), np.float32)


def _distances(points: Floats, examples: Floats) -> Floats:
    """(N,) to the nearest example, as |p|² + min(|e|² − 2 p·e)."""
    extended = np.column_stack([-2 * examples, np.square(examples).sum(axis=1)]).T
    squares = np.square(points).sum(axis=1)
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    for start in range(0, len(points), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        squares[some] += (points[some] @ extended).min(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0) + FLOOR**2))


def _distinct(values: Floats, places: Ints) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of them each row is."""
    table = np.ascontiguousarray(np.column_stack([values, places.astype(values.dtype)]))
    whole = table.view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, first, same = np.unique(whole, return_index=True, return_inverse=True)
    return first, same
