"""Rewrites of a trained convolutional network that give the same output sooner."""

# mypy: disable-error-code="misc"

import re
from itertools import pairwise

import torch
from torch import Tensor, nn

# F(4 × 4, 3 × 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".
_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_FILTER = [
    [1 / 4, 0, 0],
    [-1 / 6, -1 / 6, -1 / 6],
    [-1 / 6, 1 / 6, -1 / 6],
    [1 / 24, 1 / 12, 1 / 6],
    [1 / 24, -1 / 12, 1 / 6],
    [0, 0, 1],
]
_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
_TILES_AT_ONCE = 256
"""Enough for an efficient matrix product, and few enough to stay in the CPU's cache."""
_FEWEST_CHANNELS = 128
"""With fewer, the transforms cost what the shorter product saves."""


@torch.no_grad()
def for_inference(network: nn.Module, device: str) -> nn.Module:
    """Change the network in place, and move it to the device. It can no longer be trained."""
    network.eval().requires_grad_(False)
    for parent in list(network.modules()):
        _fold_batch_norms(parent)
    network.to(device, memory_format=torch.channels_last)
    if device == "cpu":
        for parent in list(network.modules()):
            for name, child in list(parent.named_children()):
                if Winograd.suits(child):
                    setattr(parent, name, Winograd(child))
    return network


def _fold_batch_norms(parent: nn.Module) -> None:
    """Merge each batch norm into the convolution that feeds it."""
    for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
        in_series = type(parent).forward is nn.Sequential.forward or re.fullmatch(
            r"conv(\d) bn\1|convolution normalization", f"{first} {second}"
        )
        if in_series and type(conv) is nn.Conv2d and type(norm).__name__.endswith("BatchNorm2d"):
            # The norm is affine, so two probes give it, whichever ε its library uses.
            probes = torch.arange(2.0).double().view(2, 1, 1, 1).repeat(1, conv.out_channels, 1, 1)
            shift, one = norm.double()(probes).flatten(1)
            scale = one - shift
            bias = shift if conv.bias is None else shift + scale * conv.bias
            conv.weight.mul_(scale.view(-1, 1, 1, 1))
            conv.bias = nn.Parameter(bias.float(), requires_grad=False)
            setattr(parent, second, nn.Identity())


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
        self.into, spread, self.back = (
            torch.kron(matrix, matrix)
            for matrix in (torch.tensor(m, dtype=torch.float32) for m in (_INPUT, _FILTER, _OUTPUT))
        )
        taps = conv.weight.permute(2, 3, 1, 0).reshape(9, -1)
        self.filters = (spread @ taps).view(36, conv.in_channels, conv.out_channels)
        self.bias = torch.zeros(conv.out_channels) if conv.bias is None else conv.bias

    def forward(self, images: Tensor) -> Tensor:
        count, channels, height, width = images.shape
        rows, columns = -(-height // 4), -(-width // 4)
        margins = 0, 0, 1, 4 * columns - width + 1, 1, 4 * rows - height + 1
        padded = nn.functional.pad(images.permute(0, 2, 3, 1), margins)
        tiles = padded.unfold(1, 6, 4).unfold(2, 6, 4).permute(4, 5, 0, 1, 2, 3)
        result = images.new_empty(count, rows, 4, columns, 4, len(self.bias))
        band = min(rows, max(1, _TILES_AT_ONCE // columns))
        stack = max(1, _TILES_AT_ONCE // (band * columns))
        for image in range(0, count, stack):
            for row in range(0, rows, band):
                part = tiles[:, :, image : image + stack, row : row + band]
                spectra = (self.into @ part.reshape(36, -1)).view(36, -1, channels)
                outputs = self.back @ torch.bmm(spectra, self.filters).view(36, -1)
                outputs = outputs.view(4, 4, *part.shape[2:5], -1).permute(2, 3, 0, 4, 1, 5)
                torch.add(outputs, self.bias, out=result[image : image + stack, row : row + band])
        whole = result.view(count, 4 * rows, 4 * columns, len(self.bias))
        return whole[:, :height, :width].contiguous().permute(0, 3, 1, 2)
