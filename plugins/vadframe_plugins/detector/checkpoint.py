"""Rebuild a torchvision Faster R-CNN from the names and shapes in its checkpoint."""

import re
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.resnet import BasicBlock, Bottleneck, ResNet

from vadframe import UserError

State = Mapping[str, Tensor]

_CLASS_SCORES = "roi_heads.box_predictor.cls_score.weight"
_ASPECTS = (0.5, 1.0, 2.0)


def from_checkpoint(path: Path, anchors: Sequence[Sequence[int]] | None) -> detection.FasterRCNN:
    """Every weight comes from the file, or this raises."""
    state = _read(path)
    try:
        model = _architecture(state)
        if anchors:
            _set_anchors(model, anchors)
        model.load_state_dict(state)
    except (LookupError, RuntimeError) as error:
        raise UserError(
            f"{path} does not fit a Faster R-CNN with a ResNet or MobileNetV3 feature pyramid and "
            f"these `anchors`: {' '.join(str(error).split())[:300]}"
        ) from error
    if path.name == Path(detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1.url).name:
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eps = 1e-30  # These weights were trained with none; torch refuses 0.
    return model


def _read(path: Path) -> State:
    try:
        # torchvision's training script saves its command line, which is plain data.
        with torch.serialization.safe_globals([Namespace]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(
            f"{path} is damaged, or holds Python objects, which could run code. "
            "Save the weights alone: torch.save(model.state_dict(), FILE)"
        ) from error
    for part in (saved, *saved.values()) if isinstance(saved, Mapping) else ():
        if isinstance(part, Mapping):
            state = {str(name).removeprefix("module."): value for name, value in part.items()}
            if _CLASS_SCORES in state:
                return state
    raise UserError(f"{path} is not a torchvision Faster R-CNN: it has no {_CLASS_SCORES}")


def _architecture(state: State) -> detection.FasterRCNN:
    classes, hidden = state[_CLASS_SCORES].shape
    untrained = {"weights": None, "weights_backbone": None, "num_classes": classes}
    if "backbone.body.0.0.weight" in state:
        return detection.fasterrcnn_mobilenet_v3_large_fpn(**untrained)
    if "rpn.head.conv.1.0.weight" in state:
        return detection.fasterrcnn_resnet50_fpn_v2(**untrained)
    backbone = _resnet_pyramid(state)
    levels = len(backbone.fpn.inner_blocks) + 1
    return detection.FasterRCNN(
        backbone,
        rpn_anchor_generator=_anchor_generator([[32 << level] for level in range(levels)]),
        box_head=TwoMLPHead(backbone.out_channels * 7 * 7, hidden),
        box_predictor=FastRCNNPredictor(hidden, classes),
    )


def _resnet_pyramid(state: State) -> BackboneWithFPN:
    block = Bottleneck if "backbone.body.layer1.0.conv3.weight" in state else BasicBlock
    depths = [len(_named(state, rf"backbone.body.layer{n}.\d+.conv1.weight")) for n in (1, 2, 3, 4)]
    laterals = _named(state, r"backbone.fpn.inner_blocks.\d(.0)?.weight")
    widths = [lateral.shape[1] for lateral in laterals]
    layer_of = {(32 << n) * block.expansion: f"layer{n}" for n in (1, 2, 3, 4)}
    tapped = {layer_of[width]: str(level) for level, width in enumerate(widths)}
    return BackboneWithFPN(ResNet(block, depths), tapped, widths, len(laterals[0]))


def _named(state: State, pattern: str) -> list[Tensor]:
    return [state[name] for name in sorted(state) if re.fullmatch(pattern, name)]


def _anchor_generator(sizes: Sequence[Sequence[int]]) -> AnchorGenerator:
    return AnchorGenerator(tuple(map(tuple, sizes)), (_ASPECTS,) * len(sizes))


def _set_anchors(model: detection.FasterRCNN, sizes: Sequence[Sequence[int]]) -> None:
    levels = len(model.rpn.anchor_generator.sizes)
    if len(sizes) != levels or len(set(map(len, sizes))) != 1 or not sizes[0]:
        raise UserError(f"`anchors` must be {levels} equally long lists, one for each level")
    model.rpn.anchor_generator = _anchor_generator(sizes)
    head, channels, count = (
        model.rpn.head,
        model.backbone.out_channels,
        len(_ASPECTS) * len(sizes[0]),
    )
    head.cls_logits, head.bbox_pred = (nn.Conv2d(channels, n * count, 1) for n in (1, 4))
