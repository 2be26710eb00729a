"""The coarse-to-fine solver, with graduated non-convexity."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Floats
from vadframe_plugins.flow.variational.energy import Energy
from vadframe_plugins.flow.variational.median import median
from vadframe_plugins.flow.variational.non_local import (
    log_visibility,
    motion_edges,
    weighted_median,
)
from vadframe_plugins.flow.variational.pyramid import Level, Pyramids, resize_flow
from vadframe_plugins.flow.variational.relaxation import Chessboard
from vadframe_plugins.flow.variational.warping import linearise, warp


class Schedule(NamedTuple):
    stages: Sequence[Energy]
    """From convex to robust. Each starts from the flow of the one before."""
    warps: int
    sweeps: int
    omega: float
    """The factor of over-relaxation."""
    non_local: bool = False


class Solver:
    """Holds working arrays, so it belongs to one thread. No value passes from pair to pair."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self._board = cache(Chessboard)

    def solve(self, first: Pyramids, second: Pyramids) -> Floats:
        """The flow (2, H, W) from one frame to the other."""
        flow: Floats = np.zeros((2, *first.deep[0].texture.shape), np.float32)
        for nth, energy in enumerate(self.schedule.stages):
            pyramids = (first.shallow, second.shallow) if nth else (first.deep, second.deep)
            for start, end in zip(*pyramids, strict=True):
                flow = resize_flow(flow, start.texture.shape)
                for _ in range(self.schedule.warps):
                    flow = self._refine(flow, start, end, energy)
        # A last plain median would blunt the edges that the non-local step has kept.
        return flow if self.schedule.non_local else median(flow)

    def _refine(self, flow: Floats, start: Level, end: Level, energy: Energy) -> Floats:
        terms = linearise(start.texture, end.spline, flow)
        board = self._board(*start.texture.shape)
        flow = board.step(flow, terms, energy, self.schedule.sweeps, self.schedule.omega)
        filtered = median(flow)
        if self.schedule.non_local:
            visible = log_visibility(flow, warp(end.spline, flow) - start.texture)
            weighted_median(flow, start.grey, visible, motion_edges(flow), out=filtered)
        return filtered
