"""The distribution maps of Adaptive Anomaly Detection (Farhadi Bajestani et al.)."""

from pydantic import Field

from vadframe import Component, Params


class WelfordParams(Params):
    k: float = Field(
        3, gt=0, description="Beyond this many σ, a cell's count is halved so that it adapts fast."
    )
    floor: float = Field(
        0.001, ge=1e-6, description="The least σ, added in quadrature, in the features' units."
    )
    moving: float = Field(
        0, ge=0, description="A cell learns only from feature vectors at least this long."
    )
    adapt: bool = Field(True, description="Whether the map goes on learning while it scores.")


COMPONENTS = [
    Component(
        "welford",
        f"{__name__}.welford:Welford",
        WelfordParams,
        summary="A running mean and variance for each cell, which adapts while it scores.",
    ),
]
