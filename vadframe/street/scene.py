"""One clip of the street: its frames and its truth."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import ceil, floor

import cv2
import numpy as np

from vadframe.arrays import Bools, Bytes, Floats
from vadframe.chunk import Objects
from vadframe.street import camera
from vadframe.street.backdrop import backdrop
from vadframe.street.cast import CLASSES, Actor, intruder, walkers

Place = tuple[slice, slice]
_NOISE_SPREAD = 32  # Of the stored noise, around 128.


@dataclass(frozen=True)
class Street:
    """The same street, with other people for each seed. Everything is computed when first read."""

    seed: int = 0
    seconds: float = 8.0
    events: Mapping[str, float] = field(default_factory=dict)
    """For each of `EVENTS` that happens, the second at which it comes into view."""
    width: int = 360
    """The height is two thirds of it."""
    fps: float = 10.0
    grey: bool = False
    noise: float = 2.0
    """The sensor's standard deviation, in grey levels."""

    def __len__(self) -> int:
        return round(self.seconds * self.fps)

    def __iter__(self) -> Iterator[Bytes]:
        """The frames one by one, without keeping them."""
        return map(self.frame_at, self.times.tolist())

    @property
    def height(self) -> int:
        return round(self.width / camera.ASPECT)

    @property
    def times(self) -> Floats:
        return np.arange(len(self)) / self.fps

    @cached_property
    def frames(self) -> Bytes:
        """uint8 (T, H, W, 3) in RGB, or (T, H, W) if grey."""
        shape = (self.height, self.width) if self.grey else (self.height, self.width, 3)
        return np.fromiter(self, np.dtype((np.uint8, shape)), len(self))

    @cached_property
    def labels(self) -> Bools:
        """(T,) true while an event is in view."""
        labels = np.zeros(len(self), bool)
        for first, last in self.spans.values():
            labels[first : last + 1] = True
        return labels

    @cached_property
    def spans(self) -> dict[str, tuple[int, int]]:
        """The first and last frame of each event that is seen."""
        seen = {
            str(actor.event): np.flatnonzero([actor.is_anomalous(time) for time in self.times])
            for actor in self._intruders
        }
        return {event: (int(at[0]), int(at[-1])) for event, at in seen.items() if len(at)}

    @cached_property
    def masks(self) -> Bools:
        """(T, H, W) true on the events' pixels, also where a walker passes in front."""
        masks = np.zeros((len(self), self.height, self.width), bool)
        for mask, time in zip(masks, self.times, strict=True):
            for actor, place, patch in self._patches(self._intruders, time):
                if actor.is_anomalous(time):
                    mask[place] |= _solid(patch)
        return masks

    @cached_property
    def objects(self) -> Objects:
        """The box and class of everything in view, normal or not."""
        frame, boxes, label = [], [], []
        for number, time in enumerate(self.times):
            for actor, (rows, columns), patch in self._patches(self._everyone(time), time):
                x, y, width, height = cv2.boundingRect(_solid(patch).view(np.uint8))
                if min(width, height) > 1:
                    x, y = x + columns.start, y + rows.start
                    frame.append(number)
                    boxes.append((x, y, x + width, y + height))
                    label.append(CLASSES.index(actor.sprite.label))
        sure = np.ones(len(frame))
        return Objects(np.array(frame), np.array(boxes), np.array(label), sure, CLASSES)

    def frame_at(self, time: float) -> Bytes:
        frame = backdrop(self.width, self.height).copy()
        for _, place, patch in self._patches(self._everyone(time), time):
            through = cv2.cvtColor(255 - patch[..., 3], cv2.COLOR_GRAY2RGB)
            behind = cv2.multiply(frame[place], through, scale=1 / 255)
            frame[place] = cv2.add(behind, cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB))
        if self.grey:
            frame = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)
        start = np.random.default_rng([self.seed, round(time * 1000)]).integers(2**20)
        start *= frame.size // (self.width * self.height)
        noise = _noise(frame.shape)[start : start + frame.size].reshape(frame.shape)
        gain = self.noise / _NOISE_SPREAD
        cv2.addWeighted(frame, 1, noise, gain, -128 * gain, frame)
        return frame

    @cached_property
    def _intruders(self) -> list[Actor]:
        return [intruder(self.seed, event, start) for event, start in self.events.items()]

    def _everyone(self, time: float) -> list[Actor]:
        return [*walkers(self.seed, time), *self._intruders]

    def _patches(self, actors: list[Actor], time: float) -> Iterator[tuple[Actor, Place, Bytes]]:
        """Those in view from far to near, each with its place in the frame and its RGBA there."""
        showing = [actor for actor in actors if actor.shows(time)]
        for actor in sorted(showing, key=lambda actor: actor.place(time)[1]):
            across, row = actor.place(time)
            sheet = actor.sprite.draw(actor.travelled(time), max(48, self.height / 5))
            scale = actor.size * camera.metre(row) * self.height / sheet.density
            x, y = camera.column(across, row) * self.height, row * self.height
            reach, top = sheet.origin[0] * scale, y - sheet.origin[1] * scale
            x0, x1 = max(0, floor(x - reach)), min(self.width, ceil(x + reach))
            y0, y1 = max(0, floor(top)), min(self.height, ceil(top + len(sheet.pixels) * scale))
            if x0 >= x1:
                continue
            # Placed at twice the size and averaged down, for sub-pixel motion without shimmer.
            left = x - actor.facing * reach
            warp = 2 * np.array([[actor.facing * scale, 0, left - x0], [0, scale, top - y0]])
            double = cv2.warpAffine(sheet.pixels, warp, (2 * (x1 - x0), 2 * (y1 - y0)))
            patch = cv2.resize(double, (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA)
            yield actor, (slice(y0, y1), slice(x0, x1)), np.asarray(patch, np.uint8)


def _solid(patch: Bytes) -> Bools:
    """The body, without its shadow."""
    return patch[..., 3] > 127


@lru_cache(maxsize=4)
def _noise(shape: tuple[int, ...]) -> Bytes:
    """A long strip from which each frame takes its own part, which is far quicker than drawing."""
    normal = np.random.default_rng(0).standard_normal(shape[0] * shape[1] + 2**20, np.float32)
    levels = np.clip(np.rint(128 + _NOISE_SPREAD * normal), 0, 255).astype(np.uint8)
    return levels if len(shape) == 2 else np.repeat(levels, 3)
