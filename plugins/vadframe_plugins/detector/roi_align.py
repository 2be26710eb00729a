"""torchvision's RoIAlign, reading all of a pixel's channels at once instead of plane by plane."""

# mypy: disable-error-code="misc"

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import MultiScaleRoIAlign
from torchvision.ops.poolers import LevelMapper

from vadframe.arrays import Floats, Ints


class ChannelsLastRoiAlign(nn.Module):
    @staticmethod
    def suits(pool: nn.Module) -> bool:
        return type(pool) is MultiScaleRoIAlign and pool.sampling_ratio > 0

    def __init__(self, pool: MultiScaleRoIAlign) -> None:
        super().__init__()
        self.pool = pool

    def forward(
        self, features: dict[str, Tensor], boxes: list[Tensor], sizes: list[tuple[int, int]]
    ) -> Tensor:
        pool = self.pool
        levels = [level for name, level in features.items() if name in pool.featmap_names]
        height = max(size[0] for size in sizes)
        halvings = [round(np.log2(height / level.shape[2])) for level in levels]
        level_of = LevelMapper(
            halvings[0], halvings[-1], pool.canonical_scale, pool.canonical_level
        )
        chosen, corners = level_of(boxes).numpy(), torch.cat(boxes).numpy()
        images = np.repeat(np.arange(len(boxes)), [len(each) for each in boxes])
        pooled = levels[0].new_empty(len(corners), levels[0].shape[1], *pool.output_size)
        for nth, level in enumerate(levels):
            pixels = level.permute(0, 2, 3, 1).contiguous().numpy()
            scaled, wanted = corners / 2 ** halvings[nth], np.flatnonzero(chosen == nth)
            align(pixels, images, scaled, wanted, pool.sampling_ratio, pooled.numpy())
        return pooled


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def align(
    pixels: Floats, images: Ints, boxes: Floats, wanted: Ints, samples: int, pooled: Floats
) -> None:
    """Fill the wanted (boxes, C, rows, columns) with means of samples² points of (N, H, W, C)."""
    _, channels, rows, columns = pooled.shape
    bins = np.empty((rows * columns, channels), np.float32)
    for box in wanted:
        image = pixels[images[box]]
        ys, y_weights = _taps(boxes[box, 1], boxes[box, 3], rows * samples, image.shape[0])
        xs, x_weights = _taps(boxes[box, 0], boxes[box, 2], columns * samples, image.shape[1])
        bins[:] = 0
        for i, y in enumerate(ys):
            for j in range(0, len(xs), 2):
                at = np.uint64(i // (2 * samples) * columns + j // (2 * samples))
                left, right = xs[j], xs[j + 1]
                a, b = y_weights[i] * x_weights[j], y_weights[i] * x_weights[j + 1]
                for channel in range(channels):
                    bins[at, channel] += a * image[y, left, channel] + b * image[y, right, channel]
        target, share = pooled[box].reshape(channels, -1), np.float32(1 / samples**2)
        for channel in range(channels):
            for nth in range(len(bins)):
                target[channel, nth] = share * bins[nth, channel]


@numba.njit(cache=True, nogil=True)
def _taps(start: float, stop: float, count: int, limit: int) -> tuple[Ints, Floats]:
    """The two pixels around each of `count` even points, and their weights. Outside, they are 0."""
    pixels, weights = np.zeros(2 * count, np.uint64), np.zeros(2 * count, np.float32)
    for nth in range(count):
        point = start + (nth + 0.5) * max(stop - start, 1) / count
        if -1 <= point <= limit:
            point = min(max(point, 0), limit - 1)
            pixels[2 * nth], pixels[2 * nth + 1] = int(point), min(int(point) + 1, limit - 1)
            weights[2 * nth], weights[2 * nth + 1] = 1 - point % 1, point % 1
    return pixels, weights
