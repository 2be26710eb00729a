"""The built-in scorers."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from vadframe import Component, Params, hookimpl


class MaxParams(Params):
    smooth: int = Field(1, ge=1, le=1001, description="Frames over which scores are smoothed.")
    ahead: int | None = Field(
        None, ge=0, description="How many of those lie after the frame. Default: half of them."
    )
    filter: Literal["mean", "median"] = Field("mean", description="How they are smoothed.")
    fuse: Literal["max", "sum", "mean"] = Field("max", description="How branches are combined.")


class TopKParams(MaxParams):
    k: int = Field(30, ge=1, description="How many of a frame's strangest regions are averaged.")


@hookimpl
def vadframe_scorer() -> Iterator[Component]:
    yield Component(
        "max",
        f"{__name__}.highest:Max",
        params=MaxParams,
        summary="A frame scores its strangest region.",
    )
    yield Component(
        "top_k",
        f"{__name__}.highest:TopK",
        params=TopKParams,
        summary="A frame scores the mean of its k strangest regions.",
    )
