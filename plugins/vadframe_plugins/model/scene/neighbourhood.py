"""A strange object covers several cells, and a strange sleeve only one."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vadframe import Rows, Stage, Surprise
from vadframe_plugins.model.scene import NeighbourhoodParams

if TYPE_CHECKING:
    from vadframe.arrays import Floats


class Neighbourhood(Stage):
    """A cell gets the highest mean of any square that holds it. A missing cell counts as 0."""

    params: NeighbourhoodParams

    def surprise(self, rows: Rows) -> Surprise:
        answer = self.params.of.surprise(rows)
        surprise = answer if isinstance(answer, Surprise) else Surprise(answer)
        regions = rows.regions
        each = zip(regions.by_frame(regions.boxes), regions.by_frame(surprise.values), strict=True)
        return replace(surprise, values=np.concatenate([self._averaged(*frame) for frame in each]))

    def _averaged(self, boxes: Floats, values: Floats) -> Floats:
        if not len(values):
            return values
        side = self.params.cells
        cell = np.maximum((boxes[:, 2:] - boxes[:, :2]).max(axis=0), 1)
        column, row = np.rint(np.maximum(boxes[:, :2], 0) / cell).astype(np.int64).T + side
        grid = np.zeros((row.max() + side, column.max() + side), np.float32)
        np.maximum.at(grid, (row, column), values)
        means = cv2.blur(grid, (side, side), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
        highest = cv2.dilate(means, np.ones((side, side), np.uint8), anchor=(side - 1, side - 1))
        return np.asarray(highest[row, column], np.float32)
