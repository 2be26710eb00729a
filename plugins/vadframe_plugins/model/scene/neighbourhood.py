"""A strange object covers several cells, and a strange sleeve only one."""

from dataclasses import replace

import cv2
import numpy as np

from vadframe import Regions, Rows, Stage, Surprise
from vadframe.arrays import Floats, Ints
from vadframe_plugins.model.scene import NeighbourhoodParams


class Neighbourhood(Stage):
    """A cell gets the highest mean of any square that holds it. A missing cell counts as 0."""

    params: NeighbourhoodParams

    def surprise(self, rows: Rows) -> Surprise:
        answer = self.params.of.surprise(rows)
        inner = answer if isinstance(answer, Surprise) else Surprise(answer)
        regions, side = rows.regions, self.params.cells
        frame, row, column = _cells(regions)
        # One tall image holds all frames, with enough empty rows between them.
        height, width = row.max(initial=0) + side, column.max(initial=0) + side
        at = (frame * height + row) * width + column
        grid = np.zeros((len(regions.frames) * height, width), np.float32)
        np.maximum.at(grid.reshape(-1), at, np.asarray(inner.values, np.float32))
        means = cv2.blur(grid, (side, side), anchor=(side - 1,) * 2, borderType=cv2.BORDER_CONSTANT)
        highest = cv2.dilate(means, np.ones((side, side), np.uint8), anchor=(0, 0))

        def why(nth: int) -> str:
            """That of the strangest cell around, which is what raised this one."""
            near = np.maximum(abs(row - row[nth]), abs(column - column[nth])) < side
            around = np.flatnonzero(near & (frame == frame[nth]))
            return inner.why(int(around[inner.values[around].argmax()])) if inner.why else ""

        values = np.asarray(highest, np.float32).take(at)
        return replace(inner, values=values, why=why if inner.why else None)


def _cells(regions: Regions) -> tuple[Ints, Ints, Ints]:
    """Each region's frame, row and column, on a grid of its frame's largest regions."""
    frame = regions.frame - regions.frames.start
    x0, y0, x1, y1 = regions.boxes.T

    def numbered(low: Floats, high: Floats) -> Ints:
        sides = np.ones(len(regions.frames), np.float32)
        np.maximum.at(sides, frame, high - low)
        return np.rint(np.maximum(low, 0) / sides[frame]).astype(np.int64)

    return frame, numbered(y0, y1), numbered(x0, x1)
