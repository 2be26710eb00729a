"""A frame's texture, which shadows and changes of light hardly touch."""

import numpy as np

from vadframe.arrays import Floats
from vadframe_plugins.flow.jit import f32, index, kernel

THETA = f32(1 / 8)
ITERATIONS = 100
STRUCTURE_SHARE = 0.95
# Textures span about ±0.4, so this fills 256 levels without depending on the other frame.
GAIN = 320


def texture(grey: Floats) -> Floats:
    image = grey / 127.5 - 1
    return np.asarray(GAIN * (image - STRUCTURE_SHARE * structure(image)))


def structure(image: Floats) -> Floats:
    """Rudin-Osher-Fatemi denoising of (H, W), by projected ascent on the dual field p."""
    width = image.shape[1]
    has_right = np.ones(image.shape, np.float32)
    has_right[:, -1] = 0
    # One row of zeros comes first, as the left and upper neighbours of the first pixels.
    px, py = np.zeros((2, width + image.size), np.float32)
    smooth = image.flatten()
    _ascend(image.ravel(), has_right.ravel(), width, px, py, smooth)
    return smooth.reshape(image.shape)


@kernel
def _ascend(
    image: Floats, has_right: Floats, width: int, px: Floats, py: Floats, smooth: Floats
) -> None:
    size, row, one = index(len(image)), index(width), index(1)
    for _ in range(ITERATIONS):
        for i in range(size - row):
            dx = has_right[i] * (smooth[i + one] - smooth[i])
            _step(px, py, i + row, dx, smooth[i + row] - smooth[i])
        for i in range(size - row, size - one):
            _step(px, py, i + row, smooth[i + one] - smooth[i], f32(0))
        for i in range(size):
            smooth[i] = image[i] + THETA * (px[i + row] - px[i + row - one] + py[i + row] - py[i])


@kernel
def _step(px: Floats, py: Floats, at: int, dx: float, dy: float) -> None:
    """Move p along the gradient and back into the unit disc."""
    rate = f32(0.25) / THETA
    x, y = px[at] + rate * dx, py[at] + rate * dy
    shrink = f32(1) / np.sqrt(max(x * x + y * y, f32(1)))
    px[at], py[at] = x * shrink, y * shrink
