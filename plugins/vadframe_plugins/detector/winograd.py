"""F(4 × 4, 3 × 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"."""

# mypy: disable-error-code="misc"

import numba
import numpy as np
import torch
from torch import Tensor, nn

from vadframe.arrays import Floats

_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_FILTER = np.array(
    [
        [1 / 4, 0, 0],
        [-1 / 6, -1 / 6, -1 / 6],
        [-1 / 6, 1 / 6, -1 / 6],
        [1 / 24, 1 / 12, 1 / 6],
        [1 / 24, -1 / 12, 1 / 6],
        [0, 0, 1],
    ]
)
_OUTPUT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)
_TILES_AT_ONCE = 256
"""Enough for an efficient matrix product, and few enough to stay in the CPU's cache."""
_FEWEST_CHANNELS = 64
"""With fewer, the transforms cost what the shorter product saves."""


class Winograd(nn.Module):
    """A 3 × 3 convolution with a quarter of the multiplications, on tiles of 4 × 4 outputs."""

    @staticmethod
    def suits(conv: nn.Module) -> bool:
        return (
            type(conv) is nn.Conv2d
            and conv.kernel_size == (3, 3)
            and conv.stride == conv.padding == conv.dilation == (1, 1)
            and (conv.groups, conv.padding_mode) == (1, "zeros")
            and min(conv.in_channels, conv.out_channels) >= _FEWEST_CHANNELS
        )

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        spread = torch.tensor(np.kron(_FILTER, _FILTER), dtype=torch.float32)
        taps = conv.weight.permute(2, 3, 1, 0).reshape(9, -1)
        self.filters = (spread @ taps).view(36, conv.in_channels, conv.out_channels)
        self.bias = torch.zeros(conv.out_channels) if conv.bias is None else conv.bias

    def forward(self, images: Tensor) -> Tensor:
        count, channels, height, width = images.shape
        rows, columns = -(-height // 4), -(-width // 4)
        margins = 0, 0, 1, 4 * columns - width + 1, 1, 4 * rows - height + 1
        padded = nn.functional.pad(images.permute(0, 2, 3, 1), margins).contiguous()
        result = images.new_empty(count, height, width, len(self.bias))
        band = max(1, _TILES_AT_ONCE // columns)
        for first in range(0, count * rows, band):
            tiles = images.new_empty(36, min(band, count * rows - first) * columns, channels)
            transform_inputs(padded.numpy(), first, tiles.numpy())
            products = torch.bmm(tiles, self.filters)
            products[7] += self.bias  # This one of the 36 reaches every output with weight 1.
            transform_outputs(products.numpy(), first, result.numpy())
        return result.permute(0, 3, 1, 2)


@numba.njit(cache=True, nogil=True)
def transform_inputs(padded: Floats, first: int, tiles: Floats) -> None:
    """Fill (36, tiles, C) with Bᵀ d B, from the `first` row of tiles in (N, H, W, C) on."""
    _, height, width, channels = padded.shape
    rows, columns, size = height // 4, width // 4, width * channels
    source, target, line = padded.ravel(), tiles.ravel(), np.empty(size, np.float32)
    for nth in range(tiles.shape[1] // columns):
        image, row = divmod(first + nth, rows)
        for i in range(6):
            _mix(_INPUT, i, source, (image * height + 4 * row) * size, size, line, 0, size)
            for j in range(6):
                for column in range(columns):
                    at = ((6 * i + j) * tiles.shape[1] + nth * columns + column) * channels
                    _mix(_INPUT, j, line, 4 * column * channels, channels, target, at, channels)


@numba.njit(cache=True, nogil=True)
def transform_outputs(products: Floats, first: int, result: Floats) -> None:
    """Write Aᵀ m A for (36, tiles, C) into (N, H, W, C), from its `first` row of tiles on."""
    _, height, width, channels = result.shape
    rows, columns = (height + 3) // 4, (width + 3) // 4
    size, plane = columns * channels, products[0].size
    source, target, lines = products.ravel(), result.ravel(), np.empty(6 * size, np.float32)
    for nth in range(products.shape[1] // columns):
        image, row = divmod(first + nth, rows)
        for y in range(4 * row, min(4 * row + 4, height)):
            for j in range(6):
                _mix(
                    _OUTPUT, y % 4, source, j * plane + nth * size, 6 * plane, lines, j * size, size
                )
            for x in range(width):
                at = ((image * height + y) * width + x) * channels
                _mix(_OUTPUT, x % 4, lines, x // 4 * channels, size, target, at, channels)


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _mix(
    matrix: Floats,
    row: int,
    source: Floats,
    start: int,
    step: int,
    target: Floats,
    at: int,
    size: int,
) -> None:
    """A run of `target` becomes the weighted sum of six runs of `source`, `step` apart."""
    a, b, c = matrix[row, 0], matrix[row, 1], matrix[row, 2]
    d, e, f = matrix[row, 3], matrix[row, 4], matrix[row, 5]
    apart = np.uint64(step)  # Unsigned indices need no test for wrapping, so the loop vectorises.
    for n in range(size):
        x = np.uint64(start + n)
        z = x + apart + apart + apart
        near = a * source[x] + b * source[x + apart] + c * source[x + apart + apart]
        far = d * source[z] + e * source[z + apart] + f * source[z + apart + apart]
        target[np.uint64(at + n)] = near + far
