"""The thesis's descriptors (Tomé Alonso, section 1.4 of chapter 3)."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from vadframe import Component, Nested, Params


class UniformityParams(Params):
    offsets: tuple[Annotated[int, Field(ge=0, le=4096)], ...] = Field(
        (1, 3, 5),
        min_length=1,
        max_length=32,
        description="δ in Eq. 3.11: a column for each, comparing (x, y) with (x + δ, y + δ).",
    )


class Pedestrian(Params):
    row: float = Field(
        ge=0, le=1, description="Where their middle is: 0 at the top, 1 at the foot."
    )
    width: float = Field(gt=0, description="Their width, in the same unit for both pedestrians.")
    height: float = Field(gt=0, description="Their height, in the same unit for both pedestrians.")


class PerspectiveParams(Params):
    of: Annotated[Any, Nested("features")] = Field(
        "d2", description="The features to compute on the rescaled flow."
    )
    pedestrians: tuple[Pedestrian, Pedestrian] | None = Field(
        None,
        description="A near and a far pedestrian, each as {row, width, height}, with the row as a "
        "fraction of the frame's height. By default the scale comes from the training flow.",
    )

    @model_validator(mode="after")
    def _rows_differ(self) -> Self:
        if self.pedestrians and self.pedestrians[0].row == self.pedestrians[1].row:
            raise ValueError("the two pedestrians must stand at different rows")
        return self


COMPONENTS = [
    Component(
        "position",
        f"{__name__}.descriptors:Position",
        summary="The centre of each region: x and y.",
    ),
    Component(
        "flow_sum",
        f"{__name__}.descriptors:FlowSum",
        summary="Horizontal and vertical flow, summed over each region with their signs.",
    ),
    Component(
        "uniformity",
        f"{__name__}.descriptors:Uniformity",
        UniformityParams,
        summary="Texture of the flow: high for rigid objects, low for swinging limbs.",
    ),
    Component(
        "d1",
        f"{__name__}.descriptors:D1",
        summary="The thesis's initial descriptor: position and flow sum.",
    ),
    Component(
        "d2",
        f"{__name__}.descriptors:D2",
        UniformityParams,
        summary="The thesis's improved descriptor: position, flow sum and uniformity.",
    ),
    Component(
        "perspective",
        f"{__name__}.perspective:Perspective",
        PerspectiveParams,
        summary="Other flow features, after far and near motion are brought to one scale.",
    ),
]
