"""The coarse grid on which these models keep what they know of each place."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from vadframe import Regions
from vadframe.arrays import Array, Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLACE = 8
"""A place's side, in pixels."""


def layout_of(regions: Regions) -> tuple[int, int]:
    """(rows, columns) of places."""
    height, width = regions.shape
    return -(-height // PLACE), -(-width // PLACE)


def places_of(regions: Regions) -> Ints:
    """(N,) the place of each region's centre, numbered row by row."""
    rows, columns = layout_of(regions)
    x0, y0, x1, y1 = regions.boxes.T
    row = ((y0 + y1) / (2 * PLACE)).astype(np.int64).clip(0, rows - 1)
    column = ((x0 + x1) / (2 * PLACE)).astype(np.int64).clip(0, columns - 1)
    return np.asarray(row * columns + column)


def nearby(totals: Array, reach_x: float, reach_y: float) -> Floats:
    """(rows, columns, ...) totals, spread with a Gaussian whose σ are in pixels."""
    x, y = reach_x / PLACE, reach_y / PLACE
    spread = cv2.GaussianBlur(
        totals.astype(np.float32), (0, 0), x, sigmaY=y, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(spread, np.float32).reshape(totals.shape)


def draw_places(axes: Axes, values: Floats, label: str) -> None:
    rows, columns = values.shape
    extent = -0.5, columns * PLACE - 0.5, rows * PLACE - 0.5, -0.5
    image = axes.imshow(values, extent=extent, alpha=0.6, interpolation="bilinear")
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.7)
