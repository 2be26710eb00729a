"""Farnebäck's flow, with OpenCV's pyramid and borders so that the two give the same field."""

from collections import deque

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.farneback import FarnebackParams
from vadframe_plugins.flow.farneback.displacement import Refiner
from vadframe_plugins.flow.farneback.expansion import Expansion
from vadframe_plugins.flow.lag import LaggedFlow

SMALLEST_SIDE = 32


class Farneback(LaggedFlow):
    params: FarnebackParams

    def estimate(self, frames: Bytes) -> Floats:
        count, height, width = frames.shape
        scales = self.params.scale ** np.arange(self.params.levels, 0, -1)
        scales = scales[scales * min(height, width) >= SMALLEST_SIDE]
        levels = [Level(height, width, scale, self.params) for scale in (*scales.tolist(), 1)]

        fields = np.empty((count - self.params.lag, height, width, 2), np.float32)
        for earlier, frame in enumerate(frames, start=-self.params.lag):
            image = np.ascontiguousarray(frame, np.float32)
            for level in levels:
                level.add(image)
            if earlier >= 0:
                flow = levels[0].solve(None)
                for level in levels[1:]:
                    flow = level.solve(flow)
                fields[earlier, ..., 0], fields[earlier, ..., 1] = flow
        return fields


class Level:
    """One size of the pyramid, holding the last lag + 1 frames so that each is expanded once."""

    def __init__(self, height: int, width: int, scale: float, params: FarnebackParams) -> None:
        self.height, self.width = size = round(height * scale), round(width * scale)
        self.blur, self.growth = (1 / scale - 1) / 2, 1 / params.scale
        self.recent = deque(
            Expansion(*size, params.neighbourhood, params.sigma) for _ in range(params.lag + 1)
        )
        self.refiner = Refiner(*size, params.window, params.iterations)

    def add(self, image: Floats) -> None:
        # At full size the blur is 0, which OpenCV takes to mean [1, 2, 1] / 4.
        taps = max(round(5 * self.blur) | 1, 3)
        blurred = cv2.GaussianBlur(image, (taps, taps), self.blur)
        if self.blur:
            blurred = cv2.resize(blurred, (self.width, self.height))
        self.recent.rotate(-1)
        self.recent[-1].fit(np.asarray(blurred, np.float32))

    def solve(self, coarser: Floats | None) -> Floats:
        """The flow (2, H, W) from the oldest frame to the newest, given a coarser level's."""
        flow = self.refiner.flow[..., : self.width]
        if coarser is None:
            flow[:] = 0
        else:
            for plane, out in zip(coarser * self.growth, flow, strict=True):
                cv2.resize(plane, (self.width, self.height), out)
        self.refiner.flow[..., self.width :] = 0
        self.refiner.refine(self.recent[0], self.recent[-1])
        return flow
