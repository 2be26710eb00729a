"""Three settings of one variational solver.

They follow Sun, Roth and Black, "Secrets of Optical Flow Estimation and Their Principles".
"""

from typing import Annotated, Literal

from pydantic import Field

from vadframe import Component
from vadframe_plugins.flow.lag import LagParams

Smoothness = Annotated[
    float, Field(ge=1e-3, le=1e4, description="λ, the weight of the smoothness term.")
]
Warps = Annotated[int, Field(ge=1, le=100, description="Linearisations at each pyramid level.")]
Sweeps = Annotated[
    int, Field(ge=1, le=1000, description="Sweeps of over-relaxation for each linear system.")
]


class HornSchunckParams(LagParams):
    smoothness: Smoothness = 40
    warps: Warps = 10
    sweeps: Sweeps = 5


class BlackAnandanParams(LagParams):
    smoothness: Smoothness = 0.06
    warps: Warps = 10
    sweeps: Sweeps = 10


class RobustParams(LagParams):
    variant: Literal["fast", "full"] = Field(
        default="fast",
        description="`fast` has two stages and 3 warps a level; `full` has three stages and 10.",
    )
    smoothness: Smoothness = 3
    sweeps: Sweeps = 20


COMPONENTS = [
    Component(
        "robust",
        "vadframe_plugins.flow.variational.flow:Robust",
        RobustParams,
        summary="Classic+NL, the thesis's flow: robust penalties and a weighted median at edges.",
    ),
    Component(
        "horn_schunck",
        "vadframe_plugins.flow.variational.flow:HornSchunck",
        HornSchunckParams,
        summary="Horn and Schunck's quadratic penalties, coarse to fine.",
    ),
    Component(
        "black_anandan",
        "vadframe_plugins.flow.variational.flow:BlackAnandan",
        BlackAnandanParams,
        summary="Black and Anandan's Lorentzian penalties, coarse to fine.",
    ),
]
