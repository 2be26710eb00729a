"""The regions of Adaptive Anomaly Detection (Farhadi Bajestani et al.)."""

from pydantic import Field

from vadframe import Component, Params


class PooledParams(Params):
    average: int = Field(2, ge=1, le=256, description="Side of the blocks that are averaged.")
    largest: int = Field(
        2, ge=1, le=256, description="Side of a cell, in blocks. It keeps its longest vector."
    )


COMPONENTS = [
    Component(
        "pooled",
        f"{__name__}.pooled:Pooled",
        PooledParams,
        summary="Small cells, pooled by averaging blocks and keeping the longest vector.",
    ),
    Component("boxes", f"{__name__}.boxes:Boxes", summary="One region for each detected object."),
]
