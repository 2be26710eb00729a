"""The polynomial expansion: around each pixel, the image is about pᵀAp + bᵀp + c."""

from functools import cache

import cv2
import numpy as np

from vadframe.arrays import Floats
from vadframe_plugins.flow.farneback.lanes import aligned_zeros, whole_vectors
from vadframe_plugins.flow.jit import f32, index, kernel

TERMS = 5
BX, BY, AXX, AYY, AXY = range(TERMS)
Taps = tuple[float, ...]


class Expansion:
    """The coefficients of b and A at each pixel of one image, in two layouts."""

    def __init__(self, height: int, width: int, radius: int, sigma: float) -> None:
        self.radius, self.filters = radius, _filters(radius, sigma)
        padded = whole_vectors(width)
        self.planes = aligned_zeros(TERMS, height, padded)
        """For reading along rows."""
        self.table = aligned_zeros(height + 3, padded * TERMS)
        """Pixel by pixel, for reading at scattered points.

        It starts with a blank row, so that place 0 can mean nowhere, and ends with rows into which
        a vector may overrun.
        """
        self._columns = aligned_zeros(3, whole_vectors(padded + 2 * radius))

    def fit(self, image: Floats) -> None:
        margin = self.radius
        right = self._columns.shape[1] - image.shape[1] - margin
        padded = cv2.copyMakeBorder(image, margin, margin, margin, right, cv2.BORDER_REPLICATE)
        _expand(
            np.asarray(padded, np.float32), self.filters, self._columns, self.planes, self.table
        )


@cache
def _filters(radius: int, sigma: float) -> tuple[Taps, Taps, Taps]:
    """From the centre outwards, the weighted least-squares filters for 1, x and x².

    Made orthogonal under the Gaussian, these polynomials' products fit each term on its own.
    """
    x = np.arange(-radius, radius + 1)
    gaussian = np.exp(-(x**2) / (2 * sigma**2))
    bases = x**0, x, x**2 - np.average(x**2, weights=gaussian)
    mean, slope, curve = (
        tuple(f32(gaussian * basis / (gaussian @ basis**2))[radius:]) for basis in bases
    )
    return mean, slope, curve


@kernel
def _expand(
    padded: Floats, filters: tuple[Taps, Taps, Taps], columns: Floats, planes: Floats, table: Floats
) -> None:
    """Filter down the columns, then along the row."""
    mean, slope, curve = filters
    radius = len(mean) - 1
    _, height, width = planes.shape
    for y in range(height):
        for x in range(padded.shape[1]):
            centre = padded[y + radius, x]
            level, rise, bend = mean[0] * centre, f32(0), curve[0] * centre
            for k in range(1, len(mean)):
                above, below = padded[index(y + radius - k), x], padded[index(y + radius + k), x]
                level += mean[k] * (below + above)
                rise += slope[k] * (below - above)
                bend += curve[k] * (below + above)
            columns[0, x], columns[1, x], columns[2, x] = level, rise, bend
        # One loop for all five would read too many places to vectorise.
        for x in range(width):
            planes[BX, y, x] = _along(columns, 0, x, slope, -1)
            planes[AXX, y, x] = _along(columns, 0, x, curve, 1)
        for x in range(width):
            planes[BY, y, x] = _along(columns, 1, x, mean, 1)
            planes[AXY, y, x] = _along(columns, 1, x, slope, -1) * f32(0.5)
        for x in range(width):
            planes[AYY, y, x] = _along(columns, 2, x, mean, 1)
        for x in range(width):
            for term in range(TERMS):
                table[y + 1, TERMS * x + term] = planes[term, y, x]


@kernel
def _along(columns: Floats, row: int, x: int, taps: Taps, symmetry: int) -> float:
    """Filter a row with taps that are even (symmetry 1) or odd (−1)."""
    radius = len(taps) - 1
    total: float = taps[0] * columns[row, x + radius]
    for k in range(1, len(taps)):
        left, right = columns[row, index(x + radius - k)], columns[row, index(x + radius + k)]
        total += taps[k] * (right + f32(symmetry) * left)
    return total
