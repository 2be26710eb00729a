"""All that the solver needs of one frame, computed once for both of the pairs that it is in."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.variational.texture import texture
from vadframe_plugins.flow.variational.warping import spline_coefficients

COARSEST_SIDE = 16


@dataclass
class Level:
    texture: Floats
    grey: Floats

    @cached_property
    def spline(self) -> Floats:
        return spline_coefficients(self.texture)

    def shrunk(self, factor: float) -> "Level":
        sigma = math.sqrt(factor / 2)
        taps = 2 * round(1.5 * sigma) + 1
        height, width = (math.ceil(side / factor) for side in self.texture.shape)
        blurred = (
            cv2.GaussianBlur(image, (taps, taps), sigma, borderType=cv2.BORDER_REFLECT)
            for image in (self.texture, self.grey)
        )
        return Level(
            *(np.asarray(cv2.resize(image, (width, height)), np.float32) for image in blurred)
        )


class Pyramids(NamedTuple):
    """Levels from coarse to fine."""

    deep: list[Level]
    """For the first stage, which starts from no motion."""
    shallow: list[Level]
    """For the later stages, which refine."""


def prepare(frame: Bytes) -> Pyramids:
    grey = np.ascontiguousarray(frame, np.float32)
    finest = Level(texture(grey), grey)
    deep = [finest]
    while min(deep[0].texture.shape) >= 2 * COARSEST_SIDE:
        deep.insert(0, deep[0].shrunk(2))
    return Pyramids(deep, [finest.shrunk(1.25), finest])


def resize_flow(flow: Floats, shape: tuple[int, ...]) -> Floats:
    """(2, h, w) to (2, H, W), in the new pixels."""
    if flow.shape[1:] == shape:
        return flow
    height, width = shape
    resized = np.empty((2, height, width), np.float32)
    stretches = width / flow.shape[2], height / flow.shape[1]
    for plane, out, stretch in zip(flow, resized, stretches, strict=True):
        np.multiply(cv2.resize(plane, (width, height)), stretch, out=out)
    return resized
