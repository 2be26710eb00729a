"""A torchvision Faster R-CNN that is small enough to train in a test."""

from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.resnet import BasicBlock, ResNet

ANCHORS = [[8, 16, 32], [16, 32, 64]]


def small_faster_rcnn(**options):
    """It tells two classes from the background."""
    return FasterRCNN(
        BackboneWithFPN(ResNet(BasicBlock, [1, 1, 1, 1]), {"layer2": "0"}, [128], 16),
        rpn_anchor_generator=AnchorGenerator(ANCHORS, [(0.5, 1.0, 2.0)] * 2),
        box_head=TwoMLPHead(16 * 7 * 7, 64),
        box_predictor=FastRCNNPredictor(64, 3),
        **options,
    )
