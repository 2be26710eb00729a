"""DINOv2's transformer, on any set of a frame's patches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vadframe import UserError
from vadframe.arrays import Array, Bools, Floats, Ints
from vadframe_plugins.networks import inference, load_pretrained


class Patches(NamedTuple):
    """What the network sees of one frame."""

    shape: tuple[int, ...]
    """Of the whole frame, in the network's pixels."""
    places: Ints
    """(P,) counted row by row."""
    pixels: Floats
    """(P, side²), grey."""
    covered: Bools
    """(regions, P)."""


class Transformer:
    def __init__(self, weights: str, device: str) -> None:
        from transformers import AutoModel

        model = load_pretrained(AutoModel, weights, "a DINOv2 model", attn_implementation="sdpa")
        if model.config.model_type != "dinov2":
            raise UserError(f"'{weights}' is not a DINOv2 model, but {model.config.model_type}")
        self.model, self.device = model.eval().requires_grad_(False).to(device), device
        self.side: int = model.config.patch_size
        self.width: int = model.config.hidden_size
        self._grey_projection = model.embeddings.patch_embeddings.projection.weight.sum(dim=1)
        self._positions: dict[tuple[int, ...], Any] = {}

    def describe(self, frames: Sequence[Patches], layers: Sequence[int]) -> list[Floats]:
        """For each frame, (regions, width): the sum of each region's tokens, as a unit vector."""
        import torch

        with inference(self.device):
            tokens = self._tokens(frames, layers)
            with torch.autocast("cuda", enabled=False):  # A large region's sum would overflow.
                sums = self._padded([frame.covered for frame in frames]).float() @ tokens.float()
            units = torch.nn.functional.normalize(sums, dim=2, eps=1e-6).cpu().numpy()
        return [unit[: len(frame.covered)] for unit, frame in zip(units, frames, strict=True)]

    def _tokens(self, frames: Sequence[Patches], layers: Sequence[int]) -> Any:
        """(B, P, width): the sum of these layers' normalised outputs."""
        import torch

        blocks, embeddings = self.model.encoder.layer, self.model.embeddings
        if max(layers) > len(blocks):
            raise UserError(f"the network has {len(blocks)} layers, so no layer {max(layers)}")
        grey = self._padded([frame.pixels for frame in frames])
        bias = embeddings.patch_embeddings.projection.bias
        state = grey @ self._grey_projection.flatten(1).T + bias
        state = torch.cat([embeddings.cls_token.expand(len(frames), -1, -1), state], dim=1)
        places = self._padded([np.append(0, frame.places + 1) for frame in frames])
        state = state + self._positions_in(frames[0].shape)[0, places]
        mask = None
        if len({len(frame.places) for frame in frames}) > 1:
            present = [np.ones(1 + len(frame.places), bool) for frame in frames]
            mask = self._padded(present)[:, None, None]
        total = torch.zeros_like(state)
        for number, block in enumerate(blocks[: max(layers)], start=1):
            state = block(state, attention_mask=mask)
            if number == len(blocks) and number in layers:
                total += self.model.layernorm(state)
            elif number in layers:
                total += torch.nn.functional.layer_norm(state, [self.width])
        return total[:, 1:]

    def _padded(self, arrays: Sequence[Array]) -> Any:
        """One tensor on the device, with zeros where an array is smaller than the others."""
        import torch

        largest = np.max([array.shape for array in arrays], axis=0)
        stack = np.zeros((len(arrays), *largest), arrays[0].dtype)
        for slot, array in zip(stack, arrays, strict=True):
            slot[tuple(map(slice, array.shape))] = array
        return torch.from_numpy(stack).to(self.device)

    def _positions_in(self, shape: tuple[int, ...]) -> Any:
        import torch

        if shape not in self._positions:
            count = 1 + shape[0] * shape[1] // self.side**2
            like = torch.empty(1, count, self.width, device="meta")
            self._positions[shape] = self.model.embeddings.interpolate_pos_encoding(like, *shape)
        return self._positions[shape]
