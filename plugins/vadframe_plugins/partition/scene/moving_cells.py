"""The cells that move. The background gets no rows, so it costs nothing and raises no alarm."""

import numpy as np

from vadframe import Chunk, Regions, Stage, Window
from vadframe.arrays import Floats, Ints
from vadframe_plugins.partition.scene import MovingCellsParams

BLOCK = 4
"""Flow is read once for each square of this many pixels."""


class SharedCells(Regions):
    """Regions whose frames come in runs with the same boxes."""

    def __init__(self, chunk: Chunk, frame: Ints, boxes: Floats, middle: Ints) -> None:
        super().__init__(chunk, frame, boxes)
        self.middle = middle
        """(T,) the frame that stands for each frame's run."""


class MovingCells(Stage):
    needs = ("flow", "positions")
    params: MovingCellsParams

    def __init__(self, params: MovingCellsParams) -> None:
        super().__init__(params)
        self.every, self.window = params.every, Window(params.every - 1, params.every - 1)

    def divide(self, chunk: Chunk) -> Regions:
        size, every = self.params.size, self.params.every
        flow = chunk.block_flow(BLOCK)
        moving = flow[..., 0] ** 2 + flow[..., 1] ** 2 > self.params.least**2
        starts = np.arange(len(chunk)) - chunk.positions % every
        if every == 1 and size == BLOCK:
            moving = moving[chunk.core]
        else:
            runs = moving[starts[chunk.core, None] + np.arange(every)].mean(axis=1)
            moving = _cell_means(runs, size // BLOCK) >= 0.5
        frame, row, column = np.unravel_index(np.flatnonzero(moving), moving.shape)
        height, width = chunk.shape
        x, y = column * size, row * size
        corners = x, y, np.minimum(x + size, width), np.minimum(y + size, height)
        boxes = np.stack(corners, axis=1, dtype=np.float32)
        return SharedCells(chunk, frame + chunk.back, boxes, starts + every // 2)


def _cell_means(blocks: Floats, side: int) -> Floats:
    """(T, rows, columns) to the mean of each square, with zeros beyond the edge."""
    for axis in (1, 2):
        blocks = np.add.reduceat(blocks, np.arange(0, blocks.shape[axis], side), axis=axis)
    return blocks / side**2
