"""Scorers that take a frame's highest surprises. A frame without a region scores 0."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vadframe import Regions, Stage, Window
from vadframe.arrays import Floats
from vadframe_plugins.scorer import MaxParams, TopKParams


class Max(Stage):
    params: MaxParams

    def __init__(self, params: MaxParams) -> None:
        super().__init__(params)
        others = params.smooth - 1
        ahead = others // 2 if params.ahead is None else min(params.ahead, others)
        self.window = Window(others - ahead, ahead)

    def reduce(self, surprises: Floats, regions: Regions) -> Floats:
        frames = regions.by_frame(surprises)
        if isinstance(frames, np.ndarray):
            return self.highest(frames)
        return np.array([self.highest(frame) if len(frame) else 0.0 for frame in frames])

    def highest(self, surprises: Floats) -> Floats:
        """(..., N) to (...)."""
        return np.asarray(surprises.max(axis=-1))

    def fuse(self, values: Floats) -> Floats:
        return np.asarray(getattr(values, self.params.fuse)(axis=0))

    def smooth(self, scores: Floats) -> Floats:
        windows = sliding_window_view(scores, self.params.smooth)
        return np.pad(getattr(np, self.params.filter)(windows, axis=1), self.window)


class TopK(Max):
    params: TopKParams

    def highest(self, surprises: Floats) -> Floats:
        k = min(self.params.k, surprises.shape[-1])
        top = np.partition(surprises, -k, axis=-1)[..., -k:]
        return np.asarray(top.mean(axis=-1, dtype=np.float64))
