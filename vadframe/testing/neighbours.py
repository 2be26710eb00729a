"""Simple stages to surround a component under test. Each passes on any change in its input."""

from __future__ import annotations

import cv2
import numpy as np

from vadframe.arrays import Floats
from vadframe.chunk import Chunk, Objects
from vadframe.regions import Grid, Regions
from vadframe.rows import Rows
from vadframe.training import Training


class DarkSpots:
    """Finds dark patches, but not in a frame that is dark all over."""

    def detect(self, chunk: Chunk) -> Objects:
        frames, boxes = [], []
        for nth, frame in enumerate(chunk.frames):
            dark = (frame < 0.6 * frame.mean()).astype(np.uint8)
            for x, y, width, height, area in cv2.connectedComponentsWithStats(dark)[2][1:]:
                if area >= 4:
                    frames.append(nth)
                    boxes.append((x, y, x + width, y + height))
        corners = np.reshape(boxes, (-1, 4)).astype(np.float32)
        wide = (corners[:, 2] - corners[:, 0] > corners[:, 3] - corners[:, 1]).astype(int)
        return Objects(np.array(frames), corners, wide, np.ones(len(wide)), ("person", "car"))


class Cells:
    def divide(self, chunk: Chunk) -> Regions:
        return Grid.cover(chunk, (8, 8))


class Motion:
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        dx, dy = regions.pool(chunk.flow).T
        return {"dx": dx, "dy": dy}


class ObjectCover:
    needs = ("objects",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        cover = np.zeros(chunk.frames.shape, np.float32)
        objects = chunk.objects
        strengths = (1 + objects.label) * objects.confidence
        for frame, box, strength in zip(objects.frame, objects.boxes, strengths, strict=True):
            x0, y0, x1, y1 = np.maximum(box, 0).round().astype(int)
            cover[frame, y0:y1, x0:x1] += strength
        return {"cover": regions.mean(cover)}


class Distance:
    def fit(self, data: Training[Rows]) -> None:
        values = data.sample(10_000).values
        count = max(len(values), 1)
        self.mean_ = values.sum(axis=0) / count
        self.scale_ = 1 + np.abs(values - self.mean_).sum(axis=0) / count

    def surprise(self, rows: Rows) -> Floats:
        return np.asarray(np.abs((rows.values - self.mean_) / self.scale_).sum(axis=1))
