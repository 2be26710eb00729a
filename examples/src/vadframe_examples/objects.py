"""An object-centric method: one row for each detected box."""

import cv2
import numpy as np

from vadframe import Chunk, Objects, Regions, Stage, Training
from vadframe.arrays import Floats


class Blobs(Stage):
    """Whatever differs from the training footage's background."""

    def fit(self, data: Training[Chunk]) -> None:
        self.background_ = np.median(data.sample_frames(50), axis=0).astype(np.uint8)

    def detect(self, chunk: Chunk) -> Objects:
        found = []
        for nth, frame in enumerate(chunk.frames):
            differs = (cv2.absdiff(frame, self.background_) > self.params.contrast).astype(np.uint8)
            closed = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
            for x, y, width, height, area in cv2.connectedComponentsWithStats(closed)[2][1:]:
                if area >= self.params.area:
                    found.append((nth, x, y, x + width, y + height))
        table = np.reshape(found, (-1, 5))
        count = len(table)
        return Objects(table[:, 0], table[:, 1:], np.zeros(count, int), np.ones(count), ("blob",))


class Boxes(Stage):
    needs = ("objects",)

    def divide(self, chunk: Chunk) -> Regions:
        return Regions(chunk, chunk.objects.frame, chunk.objects.boxes)


class ShapeAndSpeed(Stage):
    needs = ("flow",)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        x0, y0, x1, y1 = regions.boxes.T
        speed = np.hypot(*regions.mean(chunk.flow).T)
        return {"row": y1, "width": x1 - x0, "height": y1 - y0, "speed": speed}
