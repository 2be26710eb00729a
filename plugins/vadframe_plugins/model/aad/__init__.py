"""The distribution maps of Adaptive Anomaly Detection (Farhadi Bajestani et al.)."""

from typing import Literal

from pydantic import Field

from vadframe import Component, Params


class MapParams(Params):
    adapt: bool = Field(True, description="Whether the map goes on learning while it scores.")


class WelfordParams(MapParams):
    k: float = Field(
        3, gt=0, description="Beyond this many σ, a cell's count is halved so that it adapts fast."
    )
    floor: float = Field(
        0.001, ge=1e-6, description="The least σ, added in quadrature, in the features' units."
    )
    moving: float = Field(
        0, ge=0, description="A cell learns only from feature vectors at least this long."
    )
    sides: Literal["both", "above"] = Field(
        "both", description="Whether values below the mean are strange too."
    )


class ObjectPriorParams(MapParams):
    smoothing: float = Field(
        1, ge=1e-6, description="Sightings that each place starts with, shared among all classes."
    )
    cell: int = Field(4, ge=1, description="Side of a place, in pixels.")
    reach: int = Field(
        8, ge=0, le=4096, description="An object also counts this many pixels around its box."
    )


COMPONENTS = [
    Component(
        "welford",
        f"{__name__}.welford:Welford",
        WelfordParams,
        summary="A running mean and variance for each cell, which adapts while it scores.",
    ),
    Component(
        "object_prior",
        f"{__name__}.object_prior:ObjectPrior",
        ObjectPriorParams,
        summary="How often each class of object is seen in each place. It adapts while it scores.",
    ),
]
