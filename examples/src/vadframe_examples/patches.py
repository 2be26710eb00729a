"""Raw pixels as features."""

import cv2
import numpy as np

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Floats

SIDE = 8


class Patches(Stage):
    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        """(N, 64): each region scaled to 8 x 8, from 0 to 1."""
        patches = [
            cv2.resize(chunk.frames[frame, y0:y1, x0:x1], (SIDE, SIDE))
            for frame, (x0, y0, x1, y1) in zip(
                regions.frame, regions.boxes.astype(int), strict=True
            )
        ]
        return {"pixel": np.reshape(patches, (-1, SIDE * SIDE)) / 255}
