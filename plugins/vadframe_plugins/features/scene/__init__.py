"""How things move over several frames, and what they look like."""

from typing import Annotated

from pydantic import Field

from vadframe import Component, Params, Resource
from vadframe_plugins.networks import Batch, Device


class TrajectoryParams(Params):
    back: int = Field(6, ge=0, le=100, description="Frames through which a point is traced back.")
    ahead: int = Field(3, ge=0, le=100, description="Frames through which it is followed on.")
    length: float = Field(
        12, gt=0, description="A fast point is followed only about this many pixels each way."
    )
    steady: float = Field(
        0.75, ge=0, le=1, description="Its speed is the one kept for this share of the way."
    )
    radius: int = Field(
        1, ge=0, le=50, description="Velocities are averaged this many blocks of 4 pixels around."
    )


class DinoParams(Params):
    weights: Annotated[str, Resource()] = Field(
        "facebook/dinov2-small",
        description="A DINOv2 model: its name on the Hugging Face Hub, or its folder.",
    )
    layers: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (6, 9, 12), min_length=1, description="The layers, from 1, whose outputs are added."
    )
    patch: int = Field(12, ge=4, le=256, description="The side in pixels that becomes one token.")
    context: int = Field(
        1, ge=0, le=100, description="How many patches around the regions the network sees too."
    )
    device: Device = "auto"
    batch: Batch = 16


COMPONENTS = [
    Component(
        "trajectory",
        f"{__name__}.trajectory:Trajectory",
        TrajectoryParams,
        summary="The steady velocity of a region's centre, followed through the flow.",
    ),
    Component(
        "dino",
        f"{__name__}.dino:Dino",
        DinoParams,
        requires=("torch", "transformers"),
        extra="torch",
        summary="DINOv2's description of a region. Leaving out the background makes it quick.",
    ),
]
