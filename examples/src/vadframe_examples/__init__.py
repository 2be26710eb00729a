"""Names and parameters only: the code is imported when a recipe chooses it."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from vadframe import Component, Params, hookimpl


class DirectionsParams(Params):
    bins: int = Field(8, ge=2, description="How many directions are told apart.")


class BlobsParams(Params):
    contrast: float = Field(25, gt=0, description="Grey levels by which an object differs.")
    area: int = Field(10, ge=1, description="The fewest pixels of an object.")


class AutoencoderParams(Params):
    code: int = Field(12, ge=1, description="The width of the bottleneck.")
    epochs: int = Field(4, ge=1, description="Passes over the training footage.")


class AdaptiveParams(Params):
    memory: float = Field(200, gt=1, description="Frames over which the past fades.")
    floor: float = Field(0.2, gt=0, description="The least standard deviation.")


@hookimpl
def vadframe_detector() -> Iterator[Component]:
    yield Component("example_blobs", f"{__name__}.objects:Blobs", BlobsParams)


@hookimpl
def vadframe_partition() -> Iterator[Component]:
    yield Component("example_boxes", f"{__name__}.objects:Boxes")


@hookimpl
def vadframe_features() -> Iterator[Component]:
    yield Component("example_directions", f"{__name__}.directions:Directions", DirectionsParams)
    yield Component("example_shape", f"{__name__}.objects:ShapeAndSpeed")
    yield Component("example_patches", f"{__name__}.patches:Patches")


@hookimpl
def vadframe_model() -> Iterator[Component]:
    yield Component("example_adaptive", f"{__name__}.adaptive:Fading", AdaptiveParams)
    yield Component(
        "example_autoencoder",
        f"{__name__}.autoencoder:Autoencoder",
        AutoencoderParams,
        requires=("torch",),
        extra="torch",
    )


@hookimpl
def vadframe_recipe() -> Iterator[Component]:
    for path in sorted(Path(__file__).with_name("recipes").glob("*.yaml")):
        yield Component(f"example-{path.stem}", str(path))
