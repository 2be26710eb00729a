"""Motion of the blocks that changed: an exhaustive search, then Lucas-Kanade for the fraction."""

from typing import NamedTuple

import cv2
import numpy as np

from vadframe.arrays import Array, Bytes, Floats
from vadframe_plugins.flow.blocks import BlockMatchParams
from vadframe_plugins.flow.blocks.kernels import BLOCK, MARGIN, SHRINK, block_means, match
from vadframe_plugins.flow.lag import LaggedFlow

CONTRAST_SHARE, LEAST_CHANGE, AMPLE_CHANGE = 0.05, 0.5, 2.5
"""The margin over the noise is this share of the frame's σ, kept between these grey levels."""


class Levels(NamedTuple):
    """A smoothed frame and a shrunken copy, each in whole blocks and with a margin."""

    fine: Array
    coarse: Array
    brightness: Floats
    """Of each block of `coarse`."""

    @classmethod
    def of(cls, frame: Bytes) -> "Levels":
        below, right = (-side % (BLOCK * SHRINK) for side in frame.shape)
        fine = _with_margin(cv2.GaussianBlur(frame, (3, 3), 0), below, right)
        inner = fine[MARGIN:-MARGIN, MARGIN:-MARGIN]
        size = inner.shape[1] // SHRINK, inner.shape[0] // SHRINK
        # With an odd factor, these are the centres of the blocks that it averages.
        coarse = _with_margin(cv2.resize(cv2.blur(inner, (SHRINK, SHRINK)), size))
        return cls(fine, coarse, block_means(coarse))

    def exposed_like(self, other: "Levels") -> "Levels":
        gain = _median((other.brightness + 1) / (self.brightness + 1))
        if abs(gain - 1) * 255 < 0.5:
            return self
        fine, coarse = (cv2.convertScaleAbs(image, alpha=gain) for image in self[:2])
        return Levels(fine, coarse, other.brightness)


class BlockMatch(LaggedFlow):
    """The blocks are those of the frame that is given the field: the later one, if causal."""

    params: BlockMatchParams
    stride = BLOCK
    cached = False

    def estimate(self, frames: Bytes) -> Floats:
        lag = self.params.lag
        rows, columns = (-(-side // BLOCK) for side in frames.shape[1:])
        fields = np.empty((len(frames) - lag, rows, columns, 2), np.float32)
        recent = [Levels.of(frame) for frame in frames[:lag]]
        for field, frame in zip(fields, frames[lag:], strict=True):
            recent.append(Levels.of(frame))
            earlier, later = recent.pop(0), recent[-1]
            shifts = (
                -self._shifts(later, earlier)
                if self.params.causal
                else self._shifts(earlier, later)
            )
            field[:] = shifts[:rows, :columns]
        return fields

    def _shifts(self, own: Levels, other: Levels) -> Floats:
        """(rows, columns, 2): from each block of `own` to where it is in `other`."""
        other = other.exposed_like(own)
        change = block_means(cv2.absdiff(own.fine, other.fine))
        margin = min(max(CONTRAST_SHARE * float(own.brightness.std()), LEAST_CHANGE), AMPLE_CHANGE)
        # Most blocks are still, so the median change is this pair's noise, key frame or not.
        least = margin + self.params.change * _median(change[::2, ::2])
        changed = change > least
        guesses = np.zeros((*own.brightness.shape, 2), np.float32)
        if self.params.fast:
            coarse = block_means(cv2.absdiff(own.coarse, other.coarse)) > least
            guesses = match(own.coarse, other.coarse, coarse, guesses, least)
        return match(own.fine, other.fine, changed, guesses, least)


def _with_margin(image: Array, below: int = 0, right: int = 0) -> Bytes:
    sides = MARGIN, MARGIN + below, MARGIN, MARGIN + right
    return np.asarray(cv2.copyMakeBorder(image, *sides, cv2.BORDER_REPLICATE), np.uint8)


def _median(values: Floats) -> float:
    """The upper one, in a quarter of `np.median`'s time."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])
