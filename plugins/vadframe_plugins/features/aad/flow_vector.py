"""A region's motion as one vector."""

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Floats


class FlowVector(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        dx, dy = regions.pool(chunk.flow).T
        return {"dx": dx, "dy": dy}
