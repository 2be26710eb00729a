"""Regions that follow what moves in a scene."""

from pydantic import Field

from vadframe import Component, Params


class MovingCellsParams(Params):
    size: int = Field(4, ge=4, le=256, multiple_of=4, description="A cell's side, in pixels.")
    least: float = Field(0.05, ge=0, description="Flow up to this long, in pixels, is stillness.")
    every: int = Field(
        1,
        ge=1,
        le=100,
        description="Runs of this many frames share their cells, so that a costly feature need "
        "only look at the middle one.",
    )


COMPONENTS = [
    Component(
        "moving_cells",
        f"{__name__}.moving_cells:MovingCells",
        MovingCellsParams,
        summary="Only those cells of a grid of which at least half moves.",
    )
]
