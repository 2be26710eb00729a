"""Kroeger, Timofte, Dai and Van Gool, "Fast Optical Flow using Dense Inverse Search"."""

from typing import Literal

from pydantic import Field

from vadframe import Component
from vadframe_plugins.flow.lag import LagParams


class DisParams(LagParams):
    preset: Literal["ultrafast", "fast", "medium"] = Field(
        default="medium", description="OpenCV's balance of speed and accuracy."
    )
    full_resolution: bool = Field(
        default=False,
        description="Refine down to single pixels. Otherwise `medium` stops at half the "
        "resolution and the faster presets at a quarter.",
    )


COMPONENTS = [
    Component(
        "dis",
        "vadframe_plugins.flow.dis.flow:Dis",
        DisParams,
        summary="OpenCV's dense inverse search: quick, with sharp motion edges.",
    )
]
