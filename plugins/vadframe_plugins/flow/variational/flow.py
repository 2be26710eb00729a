"""The three methods, as settings of the solver."""

from collections import deque

import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.lag import LaggedFlow
from vadframe_plugins.flow.variational import BlackAnandanParams, HornSchunckParams, RobustParams
from vadframe_plugins.flow.variational.energy import Energy, charbonnier, lorentzian, quadratic
from vadframe_plugins.flow.variational.pyramid import Pyramids, prepare
from vadframe_plugins.flow.variational.solver import Schedule, Solver


class Variational(LaggedFlow):
    def schedule(self) -> Schedule:
        raise NotImplementedError

    def estimate(self, frames: Bytes) -> Floats:
        lag, schedule = self.params.lag, self.schedule()
        solver = Solver(schedule)
        fields = np.empty((len(frames) - lag, *frames.shape[1:], 2), np.float32)
        recent: deque[Pyramids] = deque(maxlen=lag + 1)
        for index, frame in enumerate(frames):
            recent.append(prepare(frame))
            if index >= lag:
                field = fields[index - lag]
                field[..., 0], field[..., 1] = solver.solve(recent[0], recent[-1])
        return fields


class HornSchunck(Variational):
    params: HornSchunckParams

    def schedule(self) -> Schedule:
        energy = Energy(quadratic(1), quadratic(1), self.params.smoothness)
        return Schedule([energy], self.params.warps, self.params.sweeps, omega=1.5)


class BlackAnandan(Variational):
    params: BlackAnandanParams

    def schedule(self) -> Schedule:
        # With the default λ, the quadratic stage is Horn-Schunck with λ = 0.06 · 50² = 150.
        stages = [
            Energy(
                quadratic(50).blend(lorentzian(1.5), alpha),
                quadratic(1).blend(lorentzian(0.03), alpha),
                self.params.smoothness,
            )
            for alpha in (1, 0.5, 0)
        ]
        return Schedule(stages, self.params.warps, self.params.sweeps, omega=1.8)


class Robust(Variational):
    params: RobustParams

    def schedule(self) -> Schedule:
        alphas, warps = ((1, 0), 3) if self.params.variant == "fast" else ((1, 0.5, 0), 10)
        penalties = [quadratic(0.001).blend(charbonnier(0.001, 0.45), alpha) for alpha in alphas]
        stages = [Energy(penalty, penalty, self.params.smoothness) for penalty in penalties]
        return Schedule(stages, warps, self.params.sweeps, omega=1.8, non_local=True)
