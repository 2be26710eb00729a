"""AAD's distribution map of objects (sections 3.3 and 4.3)."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numba
import numpy as np

from vadframe import Rows, Surprise, Training, UserError
from vadframe.arrays import Bools, Floats, Ints
from vadframe_plugins.model.aad import ObjectPriorParams
from vadframe_plugins.model.aad.adaptive import AdaptiveMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ((1.0, 0.1, 0.1), (0.1, 0.8, 1.0), (1.0, 0.9, 0.1), (0.3, 1.0, 0.3))


class Sightings(NamedTuple):
    """A row for each class in each region, in the regions' order."""

    row: Ints
    label: Ints
    boxes: Floats
    examined: Bools

    def take(self, which: slice | Bools) -> Sightings:
        return Sightings._make(column[which] for column in self)


class ObjectPrior(AdaptiveMap):
    """`counts_` (classes, rows, columns) of places, and their sum over classes, `totals_`."""

    params: ObjectPriorParams
    _waiting: Sightings | None = None
    """The last examined frame. It is learned at the next, so that held objects keep their score."""

    def fit(self, data: Training[Rows]) -> None:
        for nth, rows in enumerate(data):
            seen = _sightings(rows)
            if nth == 0:
                self.classes_, self.shape_ = [*rows.labels["class"][1:]], [*rows.regions.shape]
                places = [-(-side // self.params.cell) for side in self.shape_]
                self.counts_ = np.zeros((len(self.classes_), *places), np.uint32)
                self.totals_ = np.zeros(places, np.uint32)
            for frame in _frames(seen, rows):
                if seen.examined[frame.start]:
                    self._learn(seen.take(frame))

    def surprise(self, rows: Rows) -> Surprise:
        """−log p(class | place) of a region's rarest class, at its centre. 0 without an object."""
        seen = _sightings(rows)
        if [*rows.labels["class"][1:]] != self.classes_:
            raise UserError("the detector's classes are not those that it was fitted with")
        centres = (seen.boxes[:, :2] + seen.boxes[:, 2:]) / (2 * self.params.cell)
        x, y = np.clip(centres.astype(np.int64), 0, np.array(self.totals_.shape[::-1]) - 1).T
        count, total = np.empty((2, len(x)), np.int64)
        for frame in _frames(seen, rows):
            if self.params.adapt and seen.examined[frame.start]:
                if self._waiting:
                    self._learn(self._waiting)
                self._waiting = seen.take(frame)
            count[frame] = self.counts_[seen.label[frame], y[frame], x[frame]]
            total[frame] = self.totals_[y[frame], x[frame]]
        prior = self.params.smoothing
        rarity = np.log((total + prior) / (count + prior / len(self.classes_))).astype(np.float32)
        values = np.zeros(len(rows), np.float32)
        np.maximum.at(values, seen.row, rarity)

        def why(row: int) -> str:
            here = np.flatnonzero(seen.row == row)
            if not len(here):
                return "no object"
            rarest = here[rarity[here].argmax()]
            name = self.classes_[seen.label[rarest]]
            if not count[rarest]:
                return f"{name} where none has been seen"
            return f"{name} where it is rare: seen {count[rarest]}× among {total[rarest]} objects"

        return Surprise(values, why=why)

    def draw(self, axes: Axes) -> str:
        """The paper's Fig. 7, right, with the next most common classes beside the first."""
        from matplotlib.patches import Patch

        sums = self.counts_.sum(axis=(1, 2))
        common = np.argsort(-sums.astype(np.int64))[: min(np.count_nonzero(sums), len(_COLOURS))]
        if not len(common):
            return "No object was seen in the normal footage."
        counts = self.counts_[common]
        shares = counts / counts.max(axis=(1, 2), keepdims=True)
        colours = np.full((*self.totals_.shape, 4), 0.7)
        colours[..., :3] = np.tensordot(shares, _COLOURS[: len(common)], (0, 0)).clip(0, 1)
        self.overlay(axes, colours)
        key = [
            Patch(color=c, label=self.classes_[n]) for n, c in zip(common, _COLOURS, strict=False)
        ]
        axes.legend(handles=key, fontsize="small", loc="upper right")
        return "Where the most common classes were seen, each brightest where it was seen most."

    def _learn(self, frame: Sightings) -> None:
        """A class counts once in each place that it reaches, however many regions show it there."""
        reach, cell = self.params.reach, self.params.cell
        first = np.floor((frame.boxes[:, :2] - reach) / cell)
        beyond = np.ceil((frame.boxes[:, 2:] + reach) / cell)
        places = np.hstack([first, beyond]).clip(0).astype(np.int64)
        for label in np.unique(frame.label):
            reached = covered(places[frame.label == label], *self.totals_.shape)
            self.counts_[label] += reached
            self.totals_ += reached


def _sightings(rows: Rows) -> Sightings:
    if "class" not in rows.labels or "examined" not in rows.names:
        raise UserError("it needs the features object_classes")
    slots = rows["class"]
    row, slot = np.divmod(np.flatnonzero(slots != 0), slots.shape[1])
    label = slots[row, slot].astype(np.int64) - 1
    return Sightings(row, label, rows.regions.boxes_of(row), rows["examined"][row] > 0)


def _frames(seen: Sightings, rows: Rows) -> list[slice]:
    """The sightings of each frame that has any."""
    bounds = np.unique(np.searchsorted(seen.row, rows.regions.offsets))
    return list(map(slice, bounds[:-1], bounds[1:]))


@numba.njit(cache=True, nogil=True)
def covered(boxes: Ints, height: int, width: int) -> Bools:
    """(height, width), true inside any of the boxes."""
    mask = np.zeros((height, width), np.bool_)
    for nth in range(len(boxes)):
        for y in range(boxes[nth, 1], min(boxes[nth, 3], height)):
            for x in range(boxes[nth, 0], min(boxes[nth, 2], width)):
                mask[y, x] = True
    return mask
