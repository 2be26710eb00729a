"""The detectors and `dino` beside their libraries' own loops, on the CPU and on a GPU if any."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import Row, side_by_side
from torchvision.models.detection import fasterrcnn_resnet50_fpn
from torchvision.transforms.functional import to_tensor
from transformers import AutoImageProcessor, AutoModel, AutoModelForObjectDetection

import vadframe
from vadframe import registry
from vadframe.arrays import Bytes, Floats
from vadframe.engine.threads import LIBRARY_THREADS
from vadframe.street import Street
from vadframe_plugins.features.scene.dino import prepared

FRAMES = {"cpu": 2, "cuda": 32}
TARGETS = {"cpu": 1.5, "cuda": 2}
LIBRARY = "its library, frame by frame"


def a_frame(ours: Callable[[], Any], peer: Callable[[], Any], device: str) -> tuple[float, float]:
    """Both sides end with their results in NumPy, so no work is left on a GPU."""
    clock = time.process_time if device == "cpu" else time.perf_counter
    seconds, peer_seconds = side_by_side(ours, peer, 3 if device == "cpu" else 7, clock)
    return seconds / FRAMES[device], peer_seconds / FRAMES[device]


def detector_row(
    name: str, work: str, device: str, one_frame: Callable[[Bytes], Any], **params: Any
) -> Row:
    rgb = Street(seconds=4, events={"vehicle": -2}).frames[: FRAMES[device]]
    chunk = vadframe.Chunk.of(rgb[..., 0], rgb=rgb)
    detector = registry.find("detector", name).build(device=device, **params)

    @torch.inference_mode()
    def peer() -> list[dict[str, Any]]:
        return [{k: v.cpu().numpy() for k, v in one_frame(frame).items()} for frame in rgb]

    objects, gaps = detector.detect(chunk), []
    for frame, expected in enumerate(peer()):
        boxes = expected["boxes"].clip(0, [*chunk.shape[::-1]] * 2)
        for box, label in zip(boxes, expected["labels"], strict=True):
            alike = objects.boxes[(objects.frame == frame) & (objects.label == label)]
            gaps.append(np.abs(alike - box).max(axis=1).min(initial=np.inf))
    same = np.sum(np.array(gaps) < 0.5)
    note = f"{len(objects):,} objects against {len(gaps):,}, {same:,} the same to half a pixel"
    times = a_frame(partial(detector.detect, chunk), peer, device)
    return Row(f"`{name}`, {work}, a frame on {device}", LIBRARY, *times, TARGETS[device], note)


def detr(shorter: int, device: str) -> Row:
    name, size = "facebook/detr-resnet-50", {"shortest_edge": shorter, "longest_edge": 1333}
    processor = AutoImageProcessor.from_pretrained(name, size=size)
    model = AutoModelForObjectDetection.from_pretrained(name).to(device)

    def one_frame(frame: Bytes) -> Any:
        outputs = model(**processor(images=frame, return_tensors="pt", device=device))
        return processor.post_process_object_detection(outputs, 0.8, [frame.shape[:2]])[0]

    return detector_row("detr", f"size {shorter}", device, one_frame, size=shorter)


def faster_rcnn(shorter: int, device: str) -> Row:
    """With untrained weights, which need no download."""
    torch.manual_seed(0)
    untrained = fasterrcnn_resnet50_fpn(weights_backbone=None, min_size=shorter).eval()
    state = {k: v * 0.1 if "bn3.weight" in k else v for k, v in untrained.state_dict().items()}
    state["roi_heads.box_predictor.cls_score.bias"][1] = 3  # Or it would find nothing.
    untrained.load_state_dict(state)
    untrained.to(device)
    with tempfile.TemporaryDirectory() as scratch:
        torch.save(state, weights := f"{scratch}/untrained.pt")
        return detector_row(
            "faster_rcnn",
            f"untrained ResNet-50, size {shorter}",
            device,
            lambda frame: untrained([to_tensor(frame).to(device)])[0],
            weights=weights,
            size=shorter,
            confidence=0.05,
        )


def dino(device: str) -> Iterator[Row]:
    """The library cannot leave patches out, so only the second row has the same output."""
    frames = Street(7, 16, {"vehicle": 10}, grey=True).frames[120 : 121 + FRAMES[device]]
    chunk = vadframe.Chunk.of(frames[:-1], flow=vadframe.optical_flow(frames, "block_match"))
    regions = registry.find("partition", "moving_cells").build(size=12).divide(chunk)
    column, row = (regions.boxes[:, :2] // 12).astype(int).T
    places = regions.by_frame(1 + row * (chunk.shape[1] // 12) + column)
    model = AutoModel.from_pretrained("facebook/dinov2-small").to(device)

    @torch.inference_mode()
    def library() -> Floats:
        described = []
        for frame, moving in zip(chunk.frames, places, strict=True):
            pixels = torch.tensor(prepared(frame, 12, 14), device=device).expand(1, 3, -1, -1)
            tokens = model(pixels).last_hidden_state[0, moving]
            described.append(torch.nn.functional.normalize(tokens).cpu().numpy())
        return np.concatenate(described)

    for work, context in (("moving cells", 1), ("whole frames", 100)):
        features = registry.find("features", "dino").build(
            device=device, layers=[12], context=context
        )
        ours = partial(features.describe, chunk, regions)
        cosine = np.mean(np.sum(ours()["appearance"] * library(), axis=1))
        times, note = a_frame(ours, library, device), f"mean cosine {cosine:.5f}"
        yield Row(f"`dino`, {work}, a frame on {device}", LIBRARY, *times, TARGETS[device], note)


def rows() -> Iterator[Row]:
    torch.set_num_threads(1)
    with LIBRARY_THREADS:
        for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
            for shorter in (800, 400):
                yield detr(shorter, device)
                yield faster_rcnn(shorter, device)
            yield from dino(device)
