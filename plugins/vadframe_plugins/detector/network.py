"""What the detectors share: loading once, the device, and batches.

torch takes seconds to import, so the detectors import it only when they need it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vadframe import Chunk, Objects, Stage
from vadframe_plugins.detector import NetworkParams
from vadframe_plugins.networks import batch_size, choose_device, inference, load_once


class Network(NamedTuple):
    find: Callable[[Any], Sequence[Mapping[str, Any]]]
    """RGB uint8 (B, 3, H, W) to each frame's "boxes" (x0, y0, x1, y1), "labels" and "scores"."""
    classes: tuple[str, ...]


class NetworkDetector(Stage, ABC):
    needs = ("rgb",)
    params: NetworkParams

    @abstractmethod
    def load(self, device: str) -> Network:
        """The trained network on the device, or a `UserError` that says how to get it."""

    @property
    def every(self) -> int:
        return self.params.every

    def fingerprint(self) -> str:
        return choose_device(self.params.device).partition(":")[0]

    def detect(self, chunk: Chunk) -> Objects:
        import torch

        device = choose_device(self.params.device)
        batch = batch_size(device, self.params.batch)
        params = self.params.model_copy(update={"every": 1})
        network = load_once(_load, params.weights, type(self), params, device)
        found: list[Mapping[str, Any]] = []
        with inference(device):
            for start in range(0, len(chunk), batch):
                frames = torch.from_numpy(chunk.rgb[start : start + batch].copy()).to(device)
                found += network.find(frames.permute(0, 3, 1, 2))
        boxes, labels, scores = (
            torch.cat([one[key].float() for one in found]).cpu().numpy()
            for key in ("boxes", "labels", "scores")
        )
        frame = np.repeat(np.arange(len(found)), [len(one["scores"]) for one in found])
        height, width = chunk.shape
        boxes = np.clip(boxes, 0, [width, height, width, height])
        return Objects(frame, boxes, labels, scores, network.classes)


def _load(detector: type[NetworkDetector], params: NetworkParams, device: str) -> Network:
    return detector(params).load(device)
