"""The size, rate and range of values that a model works in, and how footage is matched to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vadframe.arrays import Bools, Floats
from vadframe.errors import UserError
from vadframe.hashing import digest
from vadframe.recipe.settings import MAX_SIDE, Input
from vadframe.video.clip import Clip, View
from vadframe.video.pictures import ASPECT_TOLERANCE, same_aspect

MAX_PIXELS = 40_000_000
_CHUNK_PIXELS = 3_000_000


@dataclass(frozen=True)
class Geometry:
    source: tuple[int, int]
    """Width and height of the training footage."""
    size: tuple[int, int]
    """Width and height that the stages see."""
    crop: tuple[float, float, float, float]
    fps: float | None
    levels: tuple[float, float] | None
    ignored: Bools | None
    """(H, W) at `size`."""

    def __post_init__(self) -> None:
        width, height = self.size
        if not (0 < min(self.size) <= max(self.size) <= MAX_SIDE and width * height <= MAX_PIXELS):
            raise UserError(
                f"frames of {width} x {height} are beyond the limit of {MAX_SIDE:,} pixels a side "
                f"and {MAX_PIXELS:,} in all. Set a smaller input.width."
            )

    @classmethod
    def learn(cls, settings: Input, clips: Sequence[Clip]) -> Geometry:
        width, height = source = min((clip.width, clip.height) for clip in clips)
        x0, y0, x1, y1 = settings.crop or (0, 0, width, height)
        if settings.crop and any((clip.width, clip.height) != source for clip in clips):
            raise UserError("input.crop is in pixels, but the training clips differ in size")
        if x1 > width or y1 > height:
            raise UserError(f"input.crop {[x0, y0, x1, y1]} leaves the {width} x {height} frame")
        wanted = settings.width or min(settings.max_width or width, x1 - x0)
        size = wanted, max(1, (y1 - y0) * wanted // (x1 - x0))
        crop = x0 / width, y0 / height, x1 / width, y1 / height
        rates = [clip.fps for clip in clips if clip.fps]
        ranges = [levels for clip in clips if (levels := clip.levels())]
        geometry = cls(
            source=source,
            size=size,
            crop=crop,
            fps=float(min(*rates, settings.fps or np.inf)) if rates else None,
            levels=(min(r[0] for r in ranges), max(r[1] for r in ranges)) if ranges else None,
            ignored=_read_mask(settings.ignore, source, crop, size) if settings.ignore else None,
        )
        for clip in clips:
            geometry.check(clip)
        return geometry

    @property
    def key(self) -> str:
        return digest(*vars(self).values())

    def chunk_frames(self, count: int | None) -> int:
        """For a clip of `count` frames. Fitting and scoring must agree, to share cached flow."""
        frames = int(np.clip(_CHUNK_PIXELS // (self.size[0] * self.size[1]), 8, 32))
        # One chunk would keep only one core busy.
        return max(-(-count // 2), 4) if count and count <= frames else frames

    def view(self, colour: bool = False) -> View:
        return View(*self.size, self.crop, colour, self.levels)

    def examined_fps(self, clip: Clip) -> float | None:
        """How many of a clip's frames the stages are offered each second, if that is known."""
        return min(filter(None, (self.fps, clip.fps)), default=None)

    def stride(self, clip: Clip) -> float:
        """How many of a clip's frames there are to each of the model's."""
        return max(1.0, clip.fps / self.fps) if clip.fps and self.fps else 1.0

    def check(self, clip: Clip) -> None:
        if not same_aspect((clip.width, clip.height), self.source):
            raise UserError(
                f"clip '{clip.name}' is {clip.width} x {clip.height}, but the model is for footage "
                f"of {self.source[0]} x {self.source[1]}. Their aspect ratios differ by more than "
                f"{ASPECT_TOLERANCE:.0%}, so it cannot be the same view."
            )
        if self.levels is None and clip.levels():
            raise UserError(
                f"clip '{clip.name}' has more than 8 bits a pixel, but the model was fitted on "
                "8-bit footage, so there is no telling how their values correspond"
            )

    def boxes_in(self, clip: Clip, boxes: Floats) -> Floats:
        """(..., 4) boxes from the stages' pixels to the clip's."""
        x0, y0, x1, y1 = _pixels(self.crop, clip.width, clip.height)
        scale = np.tile([(x1 - x0) / self.size[0], (y1 - y0) / self.size[1]], 2)
        return np.asarray(np.clip(boxes, 0, self.size * 2) * scale + [x0, y0, x0, y0], np.float32)

    def map_in(self, width: int, height: int, heat: Floats) -> Floats:
        """A map from the stages' pixels to a whole frame's. Beyond the crop, it is lowest."""
        x0, y0, x1, y1 = _pixels(self.crop, width, height)
        inner = heat
        if (x1 - x0, y1 - y0) != self.size:
            scaled = cv2.resize(heat, (x1 - x0, y1 - y0), interpolation=cv2.INTER_NEAREST_EXACT)
            inner = np.asarray(scaled, np.float32)
        if inner.shape == (height, width):
            return inner
        return np.pad(inner, ((y0, height - y1), (x0, width - x1)), constant_values=heat.min())


def _pixels(crop: Sequence[float], width: int, height: int) -> list[int]:
    return [round(side * limit) for side, limit in zip(crop, (width, height) * 2, strict=True)]


def _read_mask(
    name: str, source: tuple[int, int], crop: Sequence[float], size: tuple[int, int]
) -> Bools:
    if not Path(name).is_file():
        raise UserError(
            f"input.ignore: there is no image '{name}'. A path in a recipe starts at its folder."
        )
    data = np.fromfile(name, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if image is None:
        raise UserError(f"input.ignore: {name} is not an image")
    layers = np.atleast_3d(image)
    height, width, channels = layers.shape
    if not same_aspect((width, height), source):
        raise UserError(
            f"input.ignore: {name} is {width} x {height}, "
            f"which is not the shape of the {source[0]} x {source[1]} footage"
        )
    # On a transparent layer, whatever was painted counts, in any colour.
    transparent = channels == 4 and layers[..., 3].min() == 0
    painted = layers[..., 3] if transparent else layers[..., :3].max(axis=2)
    x0, y0, x1, y1 = _pixels(crop, width, height)
    marked = (painted > painted.max() / 2)[y0:y1, x0:x1].astype(np.float32)
    ignored: Bools = cv2.resize(marked, size, interpolation=cv2.INTER_AREA) > 0
    if ignored.all():
        raise UserError(f"input.ignore: {name} hides the whole frame. White marks what to ignore.")
    return ignored
