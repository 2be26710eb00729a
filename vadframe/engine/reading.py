"""From a clip's frames to chunks at the model's size and rate.

Frames that are surplus to that rate, damaged or repeated are dropped here, and later take the
nearest score. The frame after one records the longer step, so its jump is not taken for speed.
"""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Bytes
from vadframe.chunk import Chunk
from vadframe.engine.geometry import Geometry
from vadframe.engine.job import Job
from vadframe.engine.repeats import Repeats
from vadframe.engine.windows import batches, stretches
from vadframe.errors import FootageError, UserError
from vadframe.video.clip import ASSUMED_FPS, Clip, Frame, Picture, View

_GAP_SECONDS, _GAP_FRAMES = 1.0, 6
_JITTER = 0.06
_RENDERED_PIXELS = 9_000_000
_IGNORED_GREY = 128
_LISTED_FRAMES = 10


class _Rendered(NamedTuple):
    number: int
    tick: float
    cut: bool
    picture: Picture | None


class _Kept(NamedTuple):
    number: int
    step: float
    picture: Picture


def first_frame(clip: Clip, view: View) -> Bytes:
    for frame in clip.frames([]):
        if frame and (picture := frame.render(view)):
            return picture.grey.copy()
    raise _undecodable(clip)


def _undecodable(clip: Clip) -> FootageError:
    return FootageError(f"clip '{clip.name}' has no frame that can be decoded")


class Reader:
    """One pass over one clip."""

    def __init__(self, clip: Clip, geometry: Geometry, colour: bool, job: Job) -> None:
        self.notes: list[str] = []
        self.timeline: deque[tuple[int, float]] = deque()
        """The number and time of each source frame read, until whoever scores it takes it out."""
        self.rate = clip.fps or geometry.fps or ASSUMED_FPS
        """Source frames a second."""
        self.clip, self.geometry, self.colour = clip, geometry, colour
        self._view, self._job = geometry.view(colour), job
        self._damaged: list[int] = []
        self._damaged_count = 0
        self._rendered_any = False

    def read(self, size: int) -> Iterator[Iterator[Chunk | None]]:
        """For each stretch between breaks in the source: its chunks, and None at each gap."""
        for frames in stretches(self._job.timings.each("read", self._frames())):
            yield self._chunks(frames, size)
        if not self._rendered_any and not self._job.live:
            raise _undecodable(self.clip)
        if self._damaged:
            listed = ", ".join(map(str, self._damaged))
            if self._damaged_count > len(self._damaged):
                listed += f" and {self._damaged_count - len(self._damaged)} more"
            self.notes.append(f"damaged frames repeat their neighbours: {listed} (counted from 0)")

    def warn(self) -> None:
        for note in self.notes:
            logging.getLogger("vadframe").warning("clip '%s': %s", self.clip.name, note)

    def _frames(self) -> Iterator[Frame | None]:
        try:
            threads = self._job.runtime.available_threads
            yield from self.clip.with_threads(threads).frames(self.notes)
        except UserError as error:
            raise FootageError(str(error)) from error

    def _chunks(self, frames: Iterable[Frame], size: int) -> Iterator[Chunk | None]:
        at_once = np.clip(_RENDERED_PIXELS // (self.clip.width * self.clip.height), 1, size)
        rendered = self._job.stream(
            self._render, batches(self._at_model_rate(frames), int(at_once))
        )
        for segment in stretches(self._without_repeats(chain.from_iterable(rendered))):
            for nth, kept in enumerate(batches(segment, size)):
                numbers, steps, pictures = zip(*kept, strict=True)
                arrays = {
                    "frames": np.stack([picture.grey for picture in pictures]),
                    "numbers": np.array(numbers),
                    "positions": nth * size + np.arange(len(kept)),
                    "steps": np.array(steps),
                }
                if self.colour:
                    arrays["rgb"] = np.stack([picture.rgb for picture in pictures])
                yield Chunk(arrays)
            yield None

    def _at_model_rate(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, float]]:
        """The frames nearest to the model's ticks, each with its time in ticks."""
        fps, cut = self.geometry.fps, False
        due = previous = taken = -np.inf
        for frame in frames:
            time = frame.number / self.rate if frame.time is None else frame.time
            self.timeline.append((frame.number, time))
            if frame.time is None or fps is None:
                yield frame, frame.number
                continue
            tick, cut = time * fps, cut or frame.cut
            nearest = tick + min(tick - previous, 1) / 2 >= due - 1e-6
            previous = tick
            if nearest and tick - taken >= 0.5:
                due, taken = (due if abs(tick - due) <= 0.5 else tick) + 1, tick
                yield frame._replace(cut=cut), tick
                cut = False

    def _render(self, batch: list[tuple[Frame, float]]) -> list[_Rendered]:
        with self._job.timings.measure("read"):
            try:
                return [
                    _Rendered(frame.number, tick, frame.cut, self._masked(frame.render(self._view)))
                    for frame, tick in batch
                ]
            except UserError as error:
                raise FootageError(str(error)) from error

    def _masked(self, picture: Picture | None) -> Picture | None:
        if picture is None or (ignored := self.geometry.ignored) is None:
            return picture
        blank, rgb = np.uint8(_IGNORED_GREY), picture.rgb
        grey = np.where(ignored, blank, picture.grey)
        return Picture(grey, None if rgb is None else np.where(ignored[..., None], blank, rgb))

    def _without_repeats(self, rendered: Iterable[_Rendered]) -> Iterator[_Kept | None]:
        fps = self.geometry.fps or self.rate
        longest_step = max(_GAP_SECONDS * fps, _GAP_FRAMES * max(1, fps / self.rate))
        repeats, last, broken = Repeats(self.geometry.examined_fps(self.clip)), None, False
        for number, tick, cut, picture in rendered:
            broken = broken or cut
            if picture is None:
                self._damaged_count += 1
                self._damaged += [number][: _LISTED_FRAMES - len(self._damaged)]
                continue
            self._rendered_any = True
            dropped, jump = repeats.drops(picture.grey)
            if dropped:
                continue
            step = 1.0 if last is None else float(tick - last)
            last = tick
            if broken or jump or step > longest_step * (1 + _JITTER):
                step, broken = 1.0, False
                yield None
            # Containers round their timestamps, which is no change of speed.
            yield _Kept(
                number, float(round(step)) if abs(step - round(step)) < _JITTER else step, picture
            )
