"""The thesis's Gaussian mixtures (Tomé Alonso, section 1.3 of chapter 3)."""

from typing import Annotated, Literal

from pydantic import Field

from vadframe import Component, Params

Size = Annotated[int, Field(ge=1, le=2000)]
Floor = Annotated[
    float,
    Field(
        ge=1e-8,
        le=1e3,
        description="Added to each variance of the standardised features, so that no component "
        "collapses onto still regions.",
    ),
]
Trials = Annotated[
    int,
    Field(
        ge=1,
        le=100,
        description="Draws for each seed, of which the best is kept. 1 is plain k-means++.",
    ),
]
LloydSteps = Annotated[
    int, Field(ge=1, le=1000, description="Steps of k-means between the seeding and EM.")
]


class EmParams(Params):
    iterations: int = Field(100, ge=1, le=10_000, description="The most EM iterations.")
    tolerance: float = Field(
        1e-3, ge=0, description="EM stops when a row's mean log-likelihood changes by less."
    )


class GlobalGmmParams(EmParams):
    components: Size | Literal["bic"] = Field(
        60, description="K, the number of Gaussians, or `bic` to choose it among `candidates`."
    )
    candidates: tuple[Size, ...] = Field(
        (5, 10, 20, 40, 60, 80, 100, 150, 200),
        min_length=1,
        description="The sizes that `bic` tries, from the smallest, until two in a row are worse.",
    )
    penalty: Literal["components", "parameters"] = Field(
        "components",
        description="What BIC counts: components, as the thesis does in Eq. 3.8, or free "
        "parameters, as Schwarz does.",
    )
    floor: Floor = 1e-3
    trials: Trials = 6
    lloyd_steps: LloydSteps = 10
    samples: int = Field(
        200_000, ge=1, le=50_000_000, description="The most training rows to fit on."
    )


class LocalGmmParams(EmParams):
    components: int = Field(3, ge=1, le=100, description="The number of Gaussians in each cell.")
    floor: Floor = 1e-1
    trials: Trials = 1
    lloyd_steps: LloydSteps = 2
    samples: int = Field(4096, ge=1, le=100_000, description="The most training frames to fit on.")


COMPONENTS = [
    Component(
        "global_gmm",
        f"{__name__}.global_gmm:GlobalGmm",
        GlobalGmmParams,
        summary="One Gaussian mixture for the whole scene; surprise is negative log-likelihood.",
    ),
    Component(
        "local_gmm",
        f"{__name__}.local_gmm:LocalGmm",
        LocalGmmParams,
        summary="A small Gaussian mixture for each cell of a grid.",
    ),
]
