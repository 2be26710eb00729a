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
_ROWS_AT_ONCE = 128


class Nearest(Stage):
    """`examples_` are (N, dimensions), and `usual_` is the normal distance at each place."""

    params: NearestParams

    def fit(self, data: Training[Rows]) -> None:
        rows = data.sample(self.params.examples)
        kept = np.sort(_distinct(rows.values)[0])
        values = rows.values[kept] if len(kept) else np.zeros((1, len(rows.names)), np.float32)
        self.mean_ = values.mean(axis=0, dtype=np.float64)
        centred = values - self.mean_
        variances, axes = np.linalg.eigh(centred.T @ centred / len(values))
        largest = slice(-self.params.dimensions, None)
        spread = np.sqrt(max(variances[largest].sum(), 0))
        self.axes_ = axes[:, largest] / (spread if spread > 1e-9 else 1)
        self.examples_ = self._project(values)
        self.usual_ = np.ones(layout_of(rows.regions), np.float32)
        if self.params.reach and len(kept) >= FOLDS:
            self.usual_ = self._usual(places_of(rows.regions)[kept])

    def surprise(self, rows: Rows) -> Surprise:
        first, same = _distinct(rows.values)
        distances = _distances(self._project(rows.values[first]), self.examples_)[same]
        ratios = distances / self.usual_.ravel()[places_of(rows.regions)]
        name = rows.names[0].removesuffix("_0") if rows.names[0].endswith("_0") else "features"
        return Surprise(ratios, why=lambda _: f"{name} unlike any in the normal footage")

    def draw(self, axes: Axes) -> str:
        draw_places(axes, self.usual_, "distance")
        return "How far a normal region usually is from the nearest example, at each place."

    def _project(self, values: Floats) -> Floats:
        return np.asarray((values - self.mean_) @ self.axes_, np.float32)

    def _usual(self, places: Ints) -> Floats:
        folds = np.array_split(np.arange(len(places)), FOLDS)
        distances = np.concatenate(
            [_distances(self.examples_[own], np.delete(self.examples_, own, 0)) for own in folds]
        )
        shape, reach = self.usual_.shape, self.params.reach
        total, count = (
            nearby(np.bincount(places, weights, self.usual_.size).reshape(shape), reach, reach)
            for weights in (distances, None)
        )
        return np.asarray((total + distances.mean()) / (count + 1), np.float32)


def _distances(points: Floats, examples: Floats) -> Floats:
    """(N,) to the nearest example, as |p|² + min(|e|² − 2 p·e)."""
    extended = np.column_stack([-2 * examples, np.square(examples).sum(axis=1)]).T
    squares = np.square(points).sum(axis=1)
    points = np.column_stack([points, np.ones(len(points), np.float32)])
    for start in range(0, len(points), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        squares[some] += (points[some] @ extended).min(axis=1)
    return np.sqrt(np.maximum(squares, 0) + FLOOR**2)


def _distinct(values: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of them each row is."""
    whole = np.ascontiguousarray(values).view(f"V{values.shape[1] * values.itemsize}").ravel()
    _, first, same = np.unique(whole, return_index=True, return_inverse=True)
    return first, same
