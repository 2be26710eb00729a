"""Motion of the blocks that changed: an exhaustive search, then Lucas-Kanade for the fraction.

Each step takes many frames: for one it is so short that threads would only queue for the GIL.
"""

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.blocks import BlockMatchParams
from vadframe_plugins.flow.blocks.kernels import BLOCK, match
from vadframe_plugins.flow.blocks.levels import block_changes, fine_and_coarse
from vadframe_plugins.flow.lag import LaggedFlow

CONTRAST_SHARE, LEAST_CHANGE, AMPLE_CHANGE = 0.05, 0.5, 2.5
"""The margin over the noise is this share of the frame's σ, kept between these grey levels."""
PAIRS_AT_ONCE = 16
"""With more, the allocator hands the levels back to the system each time."""


class BlockMatch(LaggedFlow):
    """The blocks are those of the frame that is given the field: the later one, if causal."""

    params: BlockMatchParams
    stride = BLOCK
    cached = False

    def estimate(self, frames: Bytes) -> Floats:
        lag, sign = self.params.lag, -1 if self.params.causal else 1
        rows, columns = (-(-side // BLOCK) for side in frames.shape[1:])
        fields = np.empty((len(frames) - lag, rows, columns, 2), np.float32)
        for start in range(0, len(fields), PAIRS_AT_ONCE):
            stop = start + PAIRS_AT_ONCE
            shifts = self._shifts(frames[start : stop + lag])
            np.multiply(shifts[:, :rows, :columns], sign, out=fields[start:stop])
        return fields

    def _shifts(self, frames: Bytes) -> Floats:
        """(pairs, rows, columns, 2): from each block of a frame to where it is in the other."""
        earlier, later = slice(-self.params.lag), slice(self.params.lag, None)
        own, other = (later, earlier) if self.params.causal else (earlier, later)
        fine, coarse = fine_and_coarse(frames)
        brightness = block_changes(coarse, np.zeros_like(coarse))
        gains = _medians((brightness[own] + 1) / (brightness[other] + 1))
        fine_pairs, coarse_pairs = ((x[own], _exposed(x[other], gains)) for x in (fine, coarse))
        changes = block_changes(*fine_pairs)
        margins = (CONTRAST_SHARE * brightness[own].std(axis=(1, 2))).clip(
            LEAST_CHANGE, AMPLE_CHANGE
        )
        # Most blocks are still, so the median change is a pair's noise, key frame or not.
        least = margins + self.params.change * _medians(changes[:, ::2, ::2]).astype(np.float64)
        guesses = np.zeros((*brightness[own].shape, 2), np.float32)
        if self.params.fast:
            guesses = match(*coarse_pairs, block_changes(*coarse_pairs), guesses, least)
        return match(*fine_pairs, changes, guesses, least)


def _exposed(images: Bytes, gains: Floats) -> Bytes:
    """The images times their gains, where that changes a grey level."""
    changing = np.flatnonzero(np.abs(gains - 1) * 255 >= 0.5)
    exposed = images.copy() if len(changing) else images
    for nth in changing:
        cv2.convertScaleAbs(images[nth], exposed[nth], float(gains[nth]))
    return exposed


def _medians(values: Floats) -> Floats:
    """The upper one of each frame, in a quarter of `np.median`'s time."""
    middle = values[0].size // 2
    return np.partition(values.reshape(len(values), -1), middle)[:, middle]
