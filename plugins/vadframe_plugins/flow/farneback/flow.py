"""Farnebäck's flow."""

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.farneback import FarnebackParams
from vadframe_plugins.flow.lag import LaggedFlow


class Farneback(LaggedFlow):
    params: FarnebackParams

    def estimate(self, frames: Bytes) -> Floats:
        p = self.params
        settings = p.scale, p.levels, p.window, p.iterations, p.neighbourhood, p.sigma, 0
        fields = np.empty((len(frames) - p.lag, *frames.shape[1:], 2), np.float32)
        for field, first, second in zip(fields, frames, frames[p.lag :], strict=False):
            cv2.calcOpticalFlowFarneback(first, second, field, *settings)
        return fields
