"""The hooks. They only register; `vadframe.contracts` says what each kind of component does.

A plugin is a module named in the `vadframe` entry-point group:

    @vadframe.hookimpl
    def vadframe_features():
        yield vadframe.Component("speed", "my_plugin.speed:Speed", params=SpeedParams)

Keep that module light: it is imported whenever components are listed or looked up.
"""

from collections.abc import Iterable

import pluggy

from vadframe.component import Component

hookspec = pluggy.HookspecMarker("vadframe")
hookimpl = pluggy.HookimplMarker("vadframe")

# mypy: disable-error-code="empty-body"


@hookspec
def vadframe_flow() -> Iterable[Component]:
    """Optical flow methods; see `Flow`."""


@hookspec
def vadframe_detector() -> Iterable[Component]:
    """Object detectors; see `Detector`."""


@hookspec
def vadframe_partition() -> Iterable[Component]:
    """Ways to divide video into regions; see `Partition`."""


@hookspec
def vadframe_features() -> Iterable[Component]:
    """Descriptions of regions; see `Features`."""


@hookspec
def vadframe_model() -> Iterable[Component]:
    """Models of what is normal; see `Model`."""


@hookspec
def vadframe_scorer() -> Iterable[Component]:
    """Ways to turn surprises into one score a frame; see `Scorer`."""


@hookspec
def vadframe_dataset() -> Iterable[Component]:
    """Data set layouts; see `Layout`."""


@hookspec
def vadframe_metric() -> Iterable[Component]:
    """Evaluation metrics; see `Metric`."""


@hookspec
def vadframe_recipe() -> Iterable[Component]:
    """Named recipes. Each target is the path of a YAML file."""
