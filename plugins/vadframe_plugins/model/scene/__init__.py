"""Models that learn what is usual at each place of a scene from sparse regions."""

from typing import Annotated, Any

from pydantic import Field

from vadframe import Component, Nested, Params


class SpeedLimitParams(Params):
    quantile: float = Field(
        0.98, gt=0, lt=1, description="The share of a place's normal motion that keeps its limit."
    )
    reach: tuple[Annotated[float, Field(gt=0, le=1000)], Annotated[float, Field(gt=0, le=1000)]] = (
        Field((16, 8), description="σ in x and y, in pixels, of the area that a place learns from.")
    )
    heading: float = Field(
        0.5, ge=0, le=1, description="How far a limit is its heading's own, and not that of all."
    )
    unvisited: float = Field(
        0.7, gt=0, le=1, description="Where nothing has moved, this share of the limit holds."
    )
    caution: float | None = Field(
        None,
        ge=0,
        le=1,
        description="No limit falls below this share of the whole scene's, at that row. By "
        "default, the least from 0.4 up that cross-validation on the normal footage allows.",
    )


class NearestParams(Params):
    examples: int = Field(16_000, ge=1, description="The most normal rows that are kept.")
    dimensions: int = Field(96, ge=1, description="The principal components that are compared.")
    reach: float = Field(
        24,
        ge=0,
        le=1000,
        description="σ, in pixels, of the area that gives a place its mean row and its usual "
        "distance. 0 treats all places alike.",
    )


class NeighbourhoodParams(Params):
    of: Annotated[Any, Nested("model")] = Field(description="The model whose surprise is averaged.")
    cells: int = Field(2, ge=1, le=64, description="The side of the square, in cells.")


COMPONENTS = [
    Component(
        "speed_limit",
        f"{__name__}.speed_limit:SpeedLimit",
        SpeedLimitParams,
        summary="Speed as a multiple of the normal top speed for its place and heading.",
    ),
    Component(
        "nearest",
        f"{__name__}.nearest:Nearest",
        NearestParams,
        summary="The distance to the nearest normal row, over the distance usual at that place.",
    ),
    Component(
        "neighbourhood",
        f"{__name__}.neighbourhood:Neighbourhood",
        NeighbourhoodParams,
        summary="Another model's surprise, averaged over adjacent cells: a lone one counts less.",
    ),
]
