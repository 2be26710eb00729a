"""What AAD's two distribution maps share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vadframe import Stage
from vadframe.arrays import Floats
from vadframe_plugins.model.aad import MapParams

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class AdaptiveMap(Stage):
    shape_: list[int]
    """(H, W) of the frames."""

    def __init__(self, params: MapParams) -> None:
        super().__init__(params)
        self.stateful = params.adapt

    def overlay(self, axes: Axes, colours: Floats) -> None:
        """Stretch an RGBA value for each cell over the scene."""
        height, width = self.shape_
        axes.imshow(colours, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
