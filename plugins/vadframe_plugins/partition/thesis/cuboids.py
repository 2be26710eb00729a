"""Spatio-temporal patches."""

from vadframe import Chunk, Grid, Stage, Window
from vadframe_plugins.partition.thesis import CuboidsParams


class Cuboids(Stage):
    """Each frame is the middle one of its own layer of cuboids."""

    def __init__(self, params: CuboidsParams) -> None:
        super().__init__(params)
        width, height, depth = params.size
        self.cell = height, width
        self.stride = (params.stride[1], params.stride[0]) if params.stride else None
        # A frame's flow leads to the next frame, so an even depth has its extra field behind.
        self.window = Window(back=depth // 2, ahead=(depth - 1) // 2)

    def divide(self, chunk: Chunk) -> Grid:
        return Grid.cover(chunk, self.cell, self.stride, self.window)
