"""Block matching, as in a video encoder, of only those blocks that changed."""

from pydantic import Field

from vadframe import Component
from vadframe_plugins.flow.lag import LagParams


class BlockMatchParams(LagParams):
    change: float = Field(
        default=1.25,
        ge=0,
        description="A block is matched if it changed by this many times the frame's noise, "
        "beyond a margin that follows the frame's contrast.",
    )
    fast: bool = Field(
        default=True,
        description="Also search at a third of the resolution, to follow 20 pixels instead of 7.",
    )


COMPONENTS = [
    Component(
        "block_match",
        "vadframe_plugins.flow.blocks.flow:BlockMatch",
        BlockMatchParams,
        summary="One vector for each 4 × 4 block that moved, and zero elsewhere. Very fast.",
    )
]
