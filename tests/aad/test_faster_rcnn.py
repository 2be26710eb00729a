"""Loading and preprocessing, against torchvision's own models with stand-in weights."""

import os
import re
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest

from vadframe import Chunk, UserError
from vadframe_plugins.detector import FasterRcnnParams
from vadframe_plugins.detector.faster_rcnn import FasterRcnn

torch = pytest.importorskip("torch")
detection = pytest.importorskip("torchvision.models.detection")

from aad.networks import ANCHORS, small_faster_rcnn  # noqa: E402
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone  # noqa: E402

from vadframe_plugins.detector.checkpoint import from_checkpoint  # noqa: E402

COCO = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1
RGB = np.random.default_rng(0).integers(0, 256, (3, 20, 30, 3), np.uint8)
CHUNK = Chunk.of(RGB[..., 0], rgb=RGB)


def detector(weights, **params):
    return FasterRcnn(FasterRcnnParams(weights=str(weights), size=32, device="cpu", **params))


def tamed(model):
    """Untrained residual layers blow up, and their scores would all be 0 or 1."""
    for name, tensor in model.state_dict().items():
        if name.endswith("bn3.weight"):
            tensor.fill_(0.05)
        elif name.endswith("running_var"):
            tensor.fill_(1e-3 if name.startswith("backbone.body.bn1") else 1)
    model.state_dict()["backbone.body.bn1.weight"].fill_(0.1)
    return model


def assert_same_detections(objects, model):
    """As torchvision's documentation has it: the weights' transform, then the model."""
    images = [COCO.transforms()(torch.tensor(RGB[0]).permute(2, 0, 1))]
    with torch.no_grad():
        (expected,) = model.eval()(images)
    assert len(objects) == len(expected["labels"]) > 0
    np.testing.assert_array_equal(objects.label[:5], expected["labels"][:5])
    np.testing.assert_allclose(objects.confidence[:5], expected["scores"][:5], rtol=2e-4)
    np.testing.assert_allclose(objects.boxes[:5], expected["boxes"][:5], atol=0.01)


@pytest.fixture
def hub_folder(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise URLError("no route")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    return tmp_path / "hub/checkpoints"


@pytest.fixture
def small(tmp_path):
    torch.manual_seed(0)
    torch.save(small_faster_rcnn().state_dict(), tmp_path / "small.pt")
    return tmp_path / "small.pt"


def test_the_default_weights_are_asked_for_and_then_used_as_torchvision_does(hub_folder):
    default = detector(FasterRcnnParams().weights, confidence=0)
    with pytest.raises(UserError, match=re.escape(f"Download {COCO.url} into {hub_folder}")):
        default.detect(CHUNK)
    torch.manual_seed(0)
    stand_in = tamed(detection.fasterrcnn_resnet50_fpn(weights_backbone=None))
    file = hub_folder / Path(COCO.url).name
    torch.save({k: v for k, v in stand_in.state_dict().items() if "num_batches" not in k}, file)
    library = detection.fasterrcnn_resnet50_fpn(weights=COCO, min_size=32, box_score_thresh=0)
    for ours in (default, detector(file, confidence=0)):
        objects = ours.detect(CHUNK.take(slice(1)))
        assert_same_detections(objects, library)
        assert len(objects.classes) == 91
        assert [objects.classes[n] for n in (1, 2, 3, 41)] == [
            "person",
            "bicycle",
            "car",
            "skateboard",
        ]


def test_the_papers_resnet_101_with_voc_classes(tmp_path):
    torch.manual_seed(0)
    backbone = resnet_fpn_backbone(backbone_name="resnet101", weights=None)
    model = tamed(detection.FasterRCNN(backbone, 21, min_size=32, box_score_thresh=0))
    state = {f"module.{name}": tensor for name, tensor in model.state_dict().items()}
    torch.save({"epoch": 20, "args": Namespace(lr=0.001), "model": state}, tmp_path / "voc.pth")
    objects = detector(tmp_path / "voc.pth", confidence=0).detect(CHUNK.take(slice(1)))
    assert_same_detections(objects, model)
    assert [objects.classes[n] for n in (2, 7, 15, 20)] == ["bicycle", "car", "person", "tvmonitor"]


@pytest.mark.parametrize("name", ["mobilenet_v3_large_fpn", "resnet50_fpn_v2"])
def test_other_architectures_are_recognised(name, tmp_path):
    model = getattr(detection, f"fasterrcnn_{name}")(weights_backbone=None, num_classes=4)
    torch.save(model.state_dict(), tmp_path / "other.pt")
    loaded = from_checkpoint(tmp_path / "other.pt", None)
    assert repr(loaded) == repr(model)
    assert torch.equal(loaded.rpn.head.cls_logits.weight, model.rpn.head.cls_logits.weight)


def test_threads_and_chunks_change_nothing_and_the_network_loads_once(small, monkeypatch):
    loads, counts = [], []
    load = FasterRcnn.load

    def watched(self, device):
        network = load(self, device)
        loads.append(device)
        return network._replace(
            find=lambda frames: counts.append(torch.get_num_threads()) or network.find(frames)
        )

    def detect(frames):
        torch.get_num_threads()  # A thread's first call takes over the count that was set last.
        torch.set_num_threads(2)
        objects = detector(small, anchors=ANCHORS, confidence=0.1).detect(CHUNK.take(frames))
        assert torch.get_num_threads() == 2
        return objects

    monkeypatch.setattr(FasterRcnn, "load", watched)
    before = torch.get_num_threads()
    with ThreadPoolExecutor(2) as pool:
        whole, last = pool.map(detect, [slice(3), slice(2, 3)])
    torch.set_num_threads(before)
    assert len(last) > 0
    assert whole.confidence.min() > 0.1
    assert whole.classes == ("class 0", "class 1", "class 2")
    np.testing.assert_array_equal(whole.boxes[whole.frame == 2], last.boxes)
    assert (loads, set(counts)) == (["cpu"], {1})


def test_weights_that_are_saved_again_are_read_again(small):
    ours = detector(small, anchors=ANCHORS)
    assert len(ours.detect(CHUNK)) == 0
    state = torch.load(small)
    state["roi_heads.box_predictor.cls_score.bias"][2] = 20
    torch.save(state, small)
    assert set(ours.detect(CHUNK).label) == {2}


def test_a_checkpoint_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesFolder()}, tmp_path / "bad.pt")
    with pytest.raises(UserError, match="could run code"):
        detector(tmp_path / "bad.pt").detect(CHUNK)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spoil", "params", "message"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:999]), {}, "is damaged"),
        (lambda file: file.unlink(), {}, "neither a file nor one of fasterrcnn_"),
        (lambda file: torch.save({"w": torch.ones(1)}, file), {}, "not a torchvision Faster"),
        (
            lambda file: torch.save(dict(list(torch.load(file).items())[1:]), file),
            {},
            r"Missing key.*body\.conv1",
        ),
        (None, {"anchors": None}, "these `anchors`.*size mismatch"),
        (None, {"anchors": [[8, 16, 32]]}, "must be 2 equally long lists"),
        (None, {"classes": ["person"]}, "has 1 names, but .* tells 2 classes"),
    ],
)
def test_weights_that_do_not_fit_are_refused(small, spoil, params, message):
    if spoil:
        spoil(small)
    with pytest.raises(UserError, match=message):
        detector(small, **{"anchors": ANCHORS, **params}).detect(CHUNK)


def test_a_missing_device_is_named():
    with pytest.raises(UserError, match="no device 'cuda:99'"):
        FasterRcnn(FasterRcnnParams(device="cuda:99")).fingerprint()
