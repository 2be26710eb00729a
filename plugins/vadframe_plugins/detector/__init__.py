"""The built-in object detectors."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, PositiveInt

from vadframe import Component, Params, Resource, hookimpl
from vadframe_plugins.networks import Batch, Device


class NetworkParams(Params):
    weights: Annotated[str, Resource()]
    confidence: float = Field(0.8, ge=0, le=1, description="Less certain objects are dropped.")
    every: int = Field(
        1, ge=1, description="Look at each Nth frame, and hold its objects until the next."
    )
    size: int | None = Field(
        None,
        ge=32,
        le=4096,
        description="Frames are scaled to this shorter side. By default, the network's own size.",
    )
    device: Device = "auto"
    batch: Batch = 8


class FasterRcnnParams(NetworkParams):
    weights: Annotated[str, Resource()] = Field(
        "fasterrcnn_resnet50_fpn",
        description="A checkpoint file, or the name of a torchvision model with its COCO weights.",
    )
    classes: tuple[str, ...] | None = Field(
        None,
        description="A checkpoint's classes, without the background. COCO's and VOC's are known.",
    )
    anchors: tuple[tuple[PositiveInt, ...], ...] | None = Field(
        None,
        description="A checkpoint's anchor sizes, a list for each pyramid level, if not the usual.",
    )


class DetrParams(NetworkParams):
    weights: Annotated[str, Resource()] = Field(
        "facebook/detr-resnet-50",
        description="An object detection model: its name on the Hugging Face Hub, or its folder.",
    )


@hookimpl
def vadframe_detector() -> Iterator[Component]:
    yield Component(
        "faster_rcnn",
        f"{__name__}.faster_rcnn:FasterRcnn",
        FasterRcnnParams,
        requires=("torch", "torchvision"),
        extra="torch",
        summary="torchvision's Faster R-CNN, with COCO weights or your own checkpoint.",
    )
    yield Component(
        "detr",
        f"{__name__}.detr:Detr",
        DetrParams,
        requires=("torch", "torchvision", "transformers", "timm"),
        extra="torch",
        summary="DETR, or another object detection model from Hugging Face.",
    )
