"""Which kinds of object are in a region."""

import numba
import numpy as np

from vadframe import Categorical, Chunk, Grid, Objects, Regions, Stage
from vadframe.arrays import Array, Floats, Ints
from vadframe_plugins.features.aad import ObjectClassesParams


class ObjectClasses(Stage):
    """`class` (N, slots), where 0 is an empty slot, and `examined` (N,), 0 for held detections.

    A grid's cell holds every object that touches it. Any other region holds the one that fits best.
    """

    needs = ("objects",)
    params: ObjectClassesParams

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Array | Categorical]:
        objects = chunk.objects
        in_core = (objects.frame >= regions.frames.start) & (objects.frame < regions.frames.stop)
        order = np.argsort(-objects.confidence, kind="stable")
        order = order[in_core[order]]
        if isinstance(regions, Grid):
            spans, stride = _cells_touched(objects, order, regions), regions.layout[1]
        else:
            spans, stride = _regions_fitted(objects, order, regions), 0
        slots = np.zeros((len(regions), self.params.slots), np.int32)
        fill_slots(slots, spans, stride)
        return {
            "class": Categorical(slots, ("nothing", *objects.classes)),
            "examined": np.repeat(chunk.examined[chunk.core], np.diff(regions.offsets)),
        }


def _cells_touched(objects: Objects, order: Ints, grid: Grid) -> Ints:
    x0, y0, x1, y1 = objects.boxes[order].T
    top, bottom = np.searchsorted(grid.tops + grid.cell[0], y0, "right"), grid.tops.searchsorted(y1)
    left = np.searchsorted(grid.lefts + grid.cell[1], x0, "right")
    right = grid.lefts.searchsorted(x1)
    first = grid.offsets[objects.frame[order] - grid.frames.start] + top * grid.layout[1] + left
    return np.column_stack([objects.label[order] + 1, first, bottom - top, right - left])


def _regions_fitted(objects: Objects, order: Ints, regions: Regions) -> Ints:
    spans = [np.empty((0, 4), np.int64)]
    for nth, frame in enumerate(regions.frames):
        present = order[objects.frame[order] == frame]
        rows = np.arange(*regions.offsets[nth : nth + 2])
        overlap = _overlap(objects.boxes[present], regions.boxes_of(rows))
        best, row = np.nonzero((overlap > 0) & (overlap == overlap.max(axis=0, initial=0)))
        one = np.ones_like(row)
        spans.append(np.column_stack([objects.label[present[best]] + 1, rows[row], one, one]))
    return np.concatenate(spans)


def _overlap(these: Floats, those: Floats) -> Floats:
    """Intersection over union, (len(these), len(those))."""
    a, b = these[:, None], those[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = sum((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (a, b))
    ratio: Floats = shared / np.maximum(areas - shared, 1e-9)
    return ratio


@numba.njit(cache=True, nogil=True)
def fill_slots(slots: Ints, spans: Ints, stride: int) -> None:
    """Each span is a code, its first region, and how many lines and columns of regions it has."""
    for nth in range(len(spans)):
        code, first = spans[nth, 0], spans[nth, 1]
        for line in range(spans[nth, 2]):
            for row in range(first + line * stride, first + line * stride + spans[nth, 3]):
                for slot in range(slots.shape[1]):
                    if slots[row, slot] == 0 or slots[row, slot] == code:
                        slots[row, slot] = code
                        break
