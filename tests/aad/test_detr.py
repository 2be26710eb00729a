import json

import numpy as np
import pytest

from vadframe import Chunk, UserError
from vadframe.street import Street
from vadframe.testing import check_component
from vadframe_plugins.detector import DetrParams
from vadframe_plugins.detector.detr import Detr

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

RGB = Street(events={"vehicle": -2.5}, seconds=0.1).frames
CHUNK = Chunk.of(RGB[..., 0], rgb=RGB)


def tiny_yolos(folder, head=True):
    config = transformers.YolosConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        image_size=[32, 48],
        num_detection_tokens=3,
        id2label={0: "cat", 1: "dog"},
    )
    kind = transformers.YolosForObjectDetection if head else transformers.YolosModel
    kind(config).save_pretrained(folder)
    transformers.YolosImageProcessor().save_pretrained(folder)
    return str(folder)


def test_the_real_weights_find_what_the_librarys_pipeline_finds():
    from PIL import Image

    ours = Detr(DetrParams(size=200, confidence=0.5, device="cpu"))
    try:
        fingerprint = ours.fingerprint()
    except UserError:
        pytest.skip("DETR's weights cannot be downloaded")
    objects = ours.detect(CHUNK)
    pipeline = transformers.pipeline("object-detection", ours.params.weights, device="cpu")
    pipeline.image_processor.size["shortest_edge"] = 200
    expected = pipeline(Image.fromarray(RGB[0]), threshold=0.5)
    assert len(expected) > 2
    assert [objects.classes[n] for n in objects.label] == [one["label"] for one in expected]
    np.testing.assert_allclose(objects.confidence, [one["score"] for one in expected], atol=1e-3)
    corners = [[one["box"][k] for k in ("xmin", "ymin", "xmax", "ymax")] for one in expected]
    np.testing.assert_allclose(objects.boxes, np.clip(corners, 0, [360, 240] * 2), atol=1.01)
    assert len(fingerprint.split()[0]) == 40


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_finds_what_the_cpu_finds():
    rgb = Street(events={"vehicle": -2.5}, seconds=3, fps=1).frames
    chunk = Chunk.of(rgb[..., 0], rgb=rgb)
    sure = Detr(DetrParams(size=400, confidence=0.8, device="cpu")).detect(chunk)
    found = Detr(DetrParams(size=400, confidence=0.7, device="cuda", batch=2)).detect(chunk)
    assert len(sure) > 5
    for frame, box, label in zip(sure.frame, sure.boxes, sure.label, strict=True):
        alike = found.boxes[(found.frame == frame) & (found.label == label)]
        assert np.abs(alike - box).max(axis=1).min() < 1


def test_a_folder_with_another_architecture(tmp_path):
    objects = Detr(DetrParams(weights=tiny_yolos(tmp_path), size=32, confidence=0)).detect(CHUNK)
    assert (len(objects), objects.classes) == (3, ("cat", "dog"))
    # An untrained network's boxes are all about the middle half of the frame.
    np.testing.assert_allclose(objects.boxes, [[90, 60, 270, 180]] * 3, atol=2)


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    with pytest.raises(UserError, match="lacks trained weights for bbox_predictor"):
        Detr(DetrParams(weights=tiny_yolos(tmp_path, head=False))).detect(CHUNK)


def test_a_models_own_code_is_never_run(tmp_path):
    auto_map = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto_map}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="custom code"):
        Detr(DetrParams(weights=str(tmp_path))).detect(CHUNK)
    assert not (tmp_path / "ran").exists()


def test_a_missing_folder_says_how_to_supply_weights(tmp_path):
    with pytest.raises(UserError, match="no such folder"):
        Detr(DetrParams(weights=str(tmp_path / "gone"))).fingerprint()


def test_it_conforms(tmp_path):
    check_component("detr", {"weights": tiny_yolos(tmp_path), "size": 32, "confidence": 0})
