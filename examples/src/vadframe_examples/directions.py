"""A histogram of flow directions."""

import numpy as np

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Floats


class Directions(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        """(N, bins): the mean speed of the pixels that move in each direction."""
        dx, dy = chunk.flow[..., 0], chunk.flow[..., 1]
        bins = self.params.bins
        direction = np.rint(np.arctan2(dy, dx) / (2 * np.pi) * bins).astype(np.int16) % bins
        speed = np.hypot(dx, dy)
        columns = [regions.mean(speed * (direction == each)) for each in range(bins)]
        return {"direction": np.stack(columns, axis=1)}
