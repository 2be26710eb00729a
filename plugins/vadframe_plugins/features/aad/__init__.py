"""The features of Adaptive Anomaly Detection (Farhadi Bajestani et al.)."""

from vadframe import Component

COMPONENTS = [
    Component(
        "flow_vector",
        f"{__name__}.flow_vector:FlowVector",
        summary="The flow (dx, dy), pooled in the partition's own way.",
    ),
]
