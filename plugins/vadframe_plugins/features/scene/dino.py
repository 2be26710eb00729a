"""Appearance from Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision".

A transformer takes any set of patches, so the background is left out before it costs anything.
"""

from __future__ import annotations

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vadframe import Chunk, Regions, Stage, UserError
from vadframe.arrays import Bools, Bytes, Floats, Ints
from vadframe_plugins.features.scene import DinoParams
from vadframe_plugins.networks import choose_device, hub_revision, inference, load_pretrained
from vadframe_plugins.partition.scene.moving_cells import SharedCells

_loading = threading.Lock()


class Dino(Stage):
    """The columns `appearance`: a unit vector, the mean of the tokens that a region covers."""

    params: DinoParams
    cached = True

    def __init__(self, params: DinoParams) -> None:
        super().__init__(params)
        self._last: tuple[Bytes, Floats, Floats] | None = None

    def fingerprint(self) -> str:
        device = choose_device(self.params.device).partition(":")[0]
        return f"{hub_revision(self.params.weights) or 'a folder'} on {device}"

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        network = self.network()
        looked_at = regions.middle if isinstance(regions, SharedCells) else range(len(chunk))
        described = [np.empty((0, network.width), np.float32)]
        last = self._last
        for frame, boxes in zip(regions.frames, regions.by_frame(regions.boxes), strict=True):
            if len(boxes):
                image = chunk.frames[looked_at[frame]]
                if not (last and np.array_equal(last[1], boxes) and np.array_equal(last[0], image)):
                    last = image.copy(), boxes, self._of_boxes(network, image, boxes)
                described.append(last[2])
        self._last = last  # Live chunks are shorter than a run of frames that share their cells.
        return {"appearance": np.concatenate(described)}

    def network(self) -> Network:
        weights = Path(self.params.weights)
        files = sorted(weights.iterdir()) if weights.is_dir() else []
        written = tuple(file.stat().st_mtime_ns for file in files)
        with _loading:
            return _load(self.params.weights, choose_device(self.params.device), written)

    def _of_boxes(self, network: Network, image: Bytes, boxes: Floats) -> Floats:
        pixels = prepared(image, self.params.patch, network.side)
        layout = pixels.shape[0] // network.side, pixels.shape[1] // network.side
        covered = _covered(boxes / self.params.patch, *layout)
        seen = covered.any(axis=0).reshape(layout).astype(np.uint8)
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        chosen = np.flatnonzero(cv2.dilate(seen, cross, iterations=self.params.context))
        sums = covered[:, chosen].astype(np.float32) @ network.tokens(
            pixels, chosen, self.params.layers
        )
        return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-6))


def prepared(image: Bytes, patch: int, side: int) -> Floats:
    """The frame in whole patches of the network's side, and standardised against exposure."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(image))
    whole = np.pad(image, [(0, -length % patch) for length in image.shape], "edge")
    standard = ((whole - mean) / max(deviation, 1)).astype(np.float32)
    size = whole.shape[1] // patch * side, whole.shape[0] // patch * side
    method = cv2.INTER_CUBIC if side >= patch else cv2.INTER_AREA
    return np.asarray(cv2.resize(standard, size, interpolation=method), np.float32)


def _covered(boxes: Floats, rows: int, columns: int) -> Bools:
    """(N, rows × columns): the patches that each box, measured in patches, takes up."""
    limit = np.array([columns, rows])
    low = np.clip(np.rint(boxes[:, :2]), 0, limit - 1)
    high = np.maximum(np.ceil(boxes[:, 2:] - 0.01), low + 1)
    across, down = (
        (low[:, axis, None] <= np.arange(count)) & (np.arange(count) < high[:, axis, None])
        for axis, count in enumerate(limit)
    )
    return np.asarray((down[:, :, None] & across[:, None]).reshape(len(boxes), -1))


class Network:
    def __init__(self, weights: str, device: str) -> None:
        from transformers import AutoModel

        model = load_pretrained(AutoModel, weights, "a DINOv2 model")
        if model.config.model_type != "dinov2":
            raise UserError(f"'{weights}' is not a DINOv2 model, but {model.config.model_type}")
        self.model, self.device = model.eval().requires_grad_(False).to(device), device
        self.side: int = model.config.patch_size
        self.width: int = model.config.hidden_size
        self._positions: dict[tuple[int, ...], Any] = {}

    def tokens(self, pixels: Floats, chosen: Ints, layers: tuple[int, ...]) -> Floats:
        """(chosen, width): the sum of these layers' normalised outputs, for the chosen patches."""
        import torch

        blocks, embeddings = self.model.encoder.layer, self.model.embeddings
        if max(layers) > len(blocks):
            raise UserError(f"the network has {len(blocks)} layers, so no layer {max(layers)}")
        row, column = np.divmod(chosen, pixels.shape[1] // self.side)
        patches = pixels.reshape(-1, self.side, pixels.shape[1] // self.side, self.side)
        with inference(self.device):
            grey = torch.tensor(patches[row, :, column], device=self.device).flatten(1)
            projection = embeddings.patch_embeddings.projection
            state = grey @ projection.weight.sum(dim=1).flatten(1).T + projection.bias
            state = torch.cat([embeddings.cls_token[0], state])[None]
            state = state + self._positions_in(pixels.shape)[:, np.append(0, chosen + 1)]
            total = 0
            for number, block in enumerate(blocks[: max(layers)], start=1):
                state = block(state)
                if number == len(blocks) and number in layers:
                    total += self.model.layernorm(state)
                elif number in layers:
                    total += torch.nn.functional.layer_norm(state, [self.width])
            return np.asarray(torch.as_tensor(total)[0, 1:].float().cpu().numpy())

    def _positions_in(self, shape: tuple[int, ...]) -> Any:
        import torch

        if shape not in self._positions:
            count = 1 + shape[0] * shape[1] // self.side**2
            like = torch.empty(1, count, self.width, device="meta")
            self._positions[shape] = self.model.embeddings.interpolate_pos_encoding(like, *shape)
        return self._positions[shape]


@lru_cache(maxsize=2)
def _load(weights: str, device: str, written: tuple[int, ...]) -> Network:
    """`written` is only part of the key, so that weights that were saved anew are read anew."""
    return Network(weights, device)
