"""What the detectors share: loading once, the device, and batches.

torch takes seconds to import, so the detectors import it only when they need it.
"""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vadframe import Chunk, Objects, Stage
from vadframe_plugins.detector import NetworkParams
from vadframe_plugins.networks import choose_device, inference, one_torch_thread

_loading = threading.Lock()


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
        # A CPU gains nothing from batches, and its rounding would depend on the chunk.
        batch = 1 if device == "cpu" else self.params.batch
        network = self._network(device)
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

    def _network(self, device: str) -> Network:
        weights = Path(self.params.weights)
        files = sorted(weights.iterdir()) if weights.is_dir() else [weights]
        written = tuple(file.stat().st_mtime_ns for file in files if file.exists())
        with _loading, one_torch_thread():
            return _load(type(self), self.params.model_copy(update={"every": 1}), device, written)


@lru_cache(maxsize=2)
def _load(
    detector: type[NetworkDetector], params: NetworkParams, device: str, written: tuple[int, ...]
) -> Network:
    """`written` is only part of the key, so that weights that were saved anew are read anew."""
    return detector(params).load(device)
