"""Farnebäck, "Two-Frame Motion Estimation Based on Polynomial Expansion"."""

from pydantic import Field

from vadframe import Component
from vadframe_plugins.flow.lag import LagParams


class FarnebackParams(LagParams):
    levels: int = Field(
        default=3,
        ge=0,
        le=16,
        description="Pyramid levels above the frame itself. None is made under 32 pixels.",
    )
    scale: float = Field(default=0.5, ge=0.1, lt=1, description="A level's size over the last's.")
    window: int = Field(
        default=15, ge=3, le=255, description="Side of the square over which motion is averaged."
    )
    iterations: int = Field(default=5, ge=1, le=100, description="Refinements at each level.")
    neighbourhood: int = Field(
        default=5, ge=1, le=15, description="Radius over which a pixel's polynomial is fitted."
    )
    sigma: float = Field(
        default=1.2, ge=0.3, le=15, description="Width of the Gaussian that weights that fit."
    )


COMPONENTS = [
    Component(
        "farneback",
        "vadframe_plugins.flow.farneback.flow:Farneback",
        FarnebackParams,
        summary="Farnebäck's polynomial expansion, the flow of the AAD paper.",
    )
]
