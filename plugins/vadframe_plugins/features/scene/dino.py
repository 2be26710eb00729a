"""Appearance from Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision".

A transformer takes any set of patches, so the background is left out before it costs anything.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from vadframe import Chunk, Regions, Stage
from vadframe.arrays import Bools, Bytes, Floats
from vadframe_plugins.features.scene import DinoParams
from vadframe_plugins.features.scene.transformer import Patches, Transformer
from vadframe_plugins.networks import batch_size, choose_device, hub_revision, load_once
from vadframe_plugins.partition.scene.moving_cells import SharedCells


class _Look(NamedTuple):
    image: Bytes
    boxes: Floats

    def repeats(self, other: _Look) -> bool:
        return np.array_equal(self.boxes, other.boxes) and np.array_equal(self.image, other.image)


class Dino(Stage):
    """The columns `appearance`: a unit vector, the mean of the tokens that a region covers."""

    params: DinoParams
    cached = True

    def __init__(self, params: DinoParams) -> None:
        super().__init__(params)
        self._last: tuple[_Look, Floats] | None = None

    def fingerprint(self) -> str:
        device = choose_device(self.params.device).partition(":")[0]
        return f"{hub_revision(self.params.weights) or 'a folder'} on {device}"

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        network = self.network()
        looked_at = regions.middle if isinstance(regions, SharedCells) else range(len(chunk))
        # Live chunks are shorter than a run of frames that share their cells.
        last = self._last
        looks, described = ([last[0]], [last[1]]) if last else ([], [])
        used = []
        for frame, boxes in zip(regions.frames, regions.by_frame(regions.boxes), strict=True):
            if len(boxes):
                look = _Look(chunk.frames[looked_at[frame]], boxes)
                if not (looks and look.repeats(looks[-1])):
                    looks.append(look)
                used.append(len(looks) - 1)
        if not used:
            return {"appearance": np.empty((0, network.width), np.float32)}
        batch = batch_size(network.device, self.params.batch)
        for start in range(len(described), len(looks), batch):
            patches = [self._patches(look, network.side) for look in looks[start : start + batch]]
            described += network.describe(patches, self.params.layers)
        self._last = looks[-1]._replace(image=looks[-1].image.copy()), described[-1]
        return {"appearance": np.concatenate([described[nth] for nth in used])}

    def network(self) -> Transformer:
        weights = self.params.weights
        return load_once(Transformer, weights, weights, choose_device(self.params.device))

    def _patches(self, look: _Look, side: int) -> Patches:
        pixels = prepared(look.image, self.params.patch, side)
        rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
        covered = _covered(look.boxes / self.params.patch, rows, columns)
        seen = covered.any(axis=0).reshape(rows, columns).astype(np.uint8)
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        chosen = np.flatnonzero(cv2.dilate(seen, cross, iterations=self.params.context))
        row, column = np.divmod(chosen, columns)
        squares = pixels.reshape(rows, side, columns, side)[row, :, column]
        return Patches(
            pixels.shape, chosen, squares.reshape(len(chosen), -1), covered.take(chosen, axis=1)
        )


def prepared(image: Bytes, patch: int, side: int) -> Floats:
    """The frame in whole patches of the network's side, and standardised against exposure."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(image))
    whole = np.pad(image, [(0, -length % patch) for length in image.shape], "edge")
    levels = ((np.arange(256) - mean) / max(deviation, 1)).astype(np.float32)
    size = whole.shape[1] // patch * side, whole.shape[0] // patch * side
    method = cv2.INTER_CUBIC if side >= patch else cv2.INTER_AREA
    return np.asarray(cv2.resize(cv2.LUT(whole, levels), size, interpolation=method), np.float32)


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
