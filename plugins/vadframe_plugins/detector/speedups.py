"""Rewrites of a trained convolutional network that give the same output sooner."""

# mypy: disable-error-code="misc"

import re
from itertools import pairwise

import torch
from torch import Tensor, nn

from vadframe_plugins.detector.roi_align import ChannelsLastRoiAlign
from vadframe_plugins.detector.winograd import Winograd


def for_inference(network: nn.Module, device: str) -> nn.Module:
    """Change the network in place, and move it to the device. It can no longer be trained."""
    network.eval().requires_grad_(False)
    for parent in list(network.modules()):
        _fold_batch_norms(parent)
    network.to(device, memory_format=torch.channels_last)
    if device == "cpu":
        for rewrite in (Winograd, InPlaceBottleneck, ChannelsLastRoiAlign):
            for parent in list(network.modules()):
                for name, child in list(parent.named_children()):
                    if rewrite.suits(child):
                        setattr(parent, name, rewrite(child))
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


class InPlaceBottleneck(nn.Module):
    """A ResNet block that adds into its shortcut, which saves two passes over its widest array."""

    @staticmethod
    def suits(block: nn.Module) -> bool:
        """torchvision's and timm's, if nothing is left but the convolutions and ReLUs."""
        known = ("torchvision.models.resnet.Bottleneck", "timm.models.resnet.Bottleneck")
        return f"{type(block).__module__}.{type(block).__name__}" in known and all(
            name in ("conv1", "conv2", "conv3", "downsample")
            or type(part) in (nn.ReLU, nn.Identity)
            for name, part in block.named_children()
        )

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, images: Tensor) -> Tensor:
        block = self.block
        narrow = block.conv2(block.conv1(images).relu_()).relu_().permute(0, 2, 3, 1)
        # Only a stage's output is read elsewhere, and the block after it has a `downsample`.
        shortcut = images if block.downsample is None else block.downsample(images)
        wide = shortcut.permute(0, 2, 3, 1).contiguous()
        wide.flatten(0, 2).addmm_(narrow.flatten(0, 2), block.conv3.weight.flatten(1).T)
        return wide.add_(block.conv3.bias).relu_().permute(0, 3, 1, 2)
