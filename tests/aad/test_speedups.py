import copy

import pytest

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")

from vadframe_plugins.detector.roi_align import ChannelsLastRoiAlign  # noqa: E402
from vadframe_plugins.detector.speedups import InPlaceBottleneck, for_inference  # noqa: E402
from vadframe_plugins.detector.winograd import Winograd  # noqa: E402

nn = torch.nn


def with_trained_norms(network):
    for name, tensor in network.state_dict().items():
        if tensor.ndim == 1:
            tensor.uniform_(0.5, 1) if name.endswith(("var", "weight")) else tensor.normal_(0, 0.2)
    return network.eval()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 13, 19), (1, 70, 83), (70, 7, 7), (0, 7, 7)])
def test_winograd_matches_the_direct_convolution(shape):
    torch.manual_seed(0)
    conv = nn.Conv2d(5, 3, 3, padding=1, bias=shape[0] == 1).requires_grad_(False)
    images = torch.randn(shape[0], 5, *shape[1:])
    torch.testing.assert_close(Winograd(conv)(images), conv(images), atol=1e-4, rtol=0)


def test_a_resnet_loses_its_norms_and_keeps_its_output():
    torch.manual_seed(0)
    resnet = torchvision.models.resnet
    network = with_trained_norms(resnet.ResNet(resnet.Bottleneck, [2, 2, 1, 1], num_classes=5))
    images = torch.randn(2, 3, 50, 70)
    with torch.no_grad():
        expected = network(images)
    kinds = {type(module) for module in for_inference(network, "cpu").modules()}
    assert {Winograd, InPlaceBottleneck} <= kinds
    assert nn.BatchNorm2d not in kinds
    torch.testing.assert_close(network(images), expected, atol=1e-4, rtol=1e-4)


def test_a_norm_that_only_lies_beside_a_convolution_is_left_alone():
    class Beside(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.bn2 = nn.Conv2d(2, 2, 1), nn.BatchNorm2d(2)

        def forward(self, images):
            return self.conv1(self.bn2(images))

    network, images = with_trained_norms(Beside()), torch.randn(1, 2, 3, 3)
    torch.testing.assert_close(
        for_inference(copy.deepcopy(network), "cpu")(images), network(images)
    )


@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["1"]])
def test_roi_align_matches_torchvision(names):
    torch.manual_seed(0)
    features = {str(n): torch.randn(3, 5, 128 >> n, 160 >> n) for n in range(5)}
    corners = torch.rand(200, 2) * 700 - 40  # Some lie partly or wholly outside.
    boxes = torch.cat([corners, corners + 2 ** (torch.rand(200, 2) * 11 - 1)], dim=1)
    given = features, list(boxes.split([150, 0, 50])), [(500, 640), (512, 600), (400, 400)]
    pool = torchvision.ops.MultiScaleRoIAlign(names, (7, 3), 2)
    torch.testing.assert_close(ChannelsLastRoiAlign(pool)(*given), pool(*given), atol=1e-4, rtol=0)
