"""The thesis's partition (Tomé Alonso, section 1.2 of chapter 3)."""

from typing import Annotated

from pydantic import Field

from vadframe import Component, Params

Pixels = Annotated[int, Field(ge=1, le=4096)]
Frames = Annotated[int, Field(ge=1, le=128)]


class CuboidsParams(Params):
    size: tuple[Pixels, Pixels, Frames] = Field(
        (9, 9, 7), description="Width and height in pixels, and depth in frames."
    )
    stride: tuple[Pixels, Pixels] | None = Field(
        None, description="Pixels from a cuboid to the next in x and y. By default, its size."
    )


COMPONENTS = [
    Component(
        "cuboids",
        f"{__name__}.cuboids:Cuboids",
        CuboidsParams,
        summary="Spatio-temporal patches that cover the frame and slide one frame at a time.",
    )
]
