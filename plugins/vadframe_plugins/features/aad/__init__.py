"""The features of Adaptive Anomaly Detection (Farhadi Bajestani et al.)."""

from pydantic import Field

from vadframe import Component, Params


class ObjectClassesParams(Params):
    slots: int = Field(
        4, ge=1, le=64, description="The most classes in one region. The most certain are kept."
    )


COMPONENTS = [
    Component(
        "flow_vector",
        f"{__name__}.flow_vector:FlowVector",
        summary="The flow (dx, dy), pooled in the partition's own way.",
    ),
    Component(
        "flow_speed",
        f"{__name__}.flow_vector:FlowSpeed",
        summary="The length of the pooled flow vector, whatever its direction.",
    ),
    Component(
        "object_classes",
        f"{__name__}.object_classes:ObjectClasses",
        ObjectClassesParams,
        summary="The classes of the detected objects in each region.",
    ),
]
