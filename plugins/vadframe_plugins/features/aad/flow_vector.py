"""A region's motion as one vector."""

import numpy as np

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Floats


class FlowVector(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        dx, dy = regions.pool(chunk.flow).T
        return {"dx": dx, "dy": dy}


class FlowSpeed(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        dx, dy = regions.pool(chunk.flow).T
        return {"speed": np.sqrt(dx * dx + dy * dy)}
