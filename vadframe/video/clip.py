"""What the engine asks of footage, whatever holds it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Bytes, Floats, Ints

ASSUMED_FPS = 25.0
"""Gives times to frames whose rate nobody stated. It never changes a score."""


@dataclass(frozen=True)
class View:
    """How frames are wanted."""

    width: int
    height: int
    crop: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """x0, y0, x1, y1 as fractions of the upright frame: the part scaled to width x height."""
    colour: bool = False
    levels: tuple[float, float] | None = None
    """The values that become 0 and 255 in footage deeper than 8 bits."""


class Picture(NamedTuple):
    """Its arrays may be read-only views of the footage."""

    grey: Bytes
    rgb: Bytes | None = None
    """Present if the view asked for colour."""


class Frame(NamedTuple):
    """One source frame. Rendering is put off, so it can be skipped or done on another thread."""

    number: int
    """Counted from 0 in the clip, damaged frames included."""
    time: float | None
    """Seconds since the clip's first frame, never decreasing. None if the rate is unknown."""
    render: Callable[[View], Picture | None]
    """Gives None for a damaged frame."""
    cut: bool = False
    """Whether the change from the frames before is not motion, as when a codec's flaw clears."""


class Clip(ABC):
    """A video, a folder of frames, an array or a live source. Clips on disk can be pickled."""

    name: str
    width: int
    height: int
    fps: float | None

    @abstractmethod
    def frames(self, notes: list[str]) -> Iterator[Frame | None]:
        """Every frame in order, adding to `notes` what users should know, such as a truncation.

        None marks a break in a live source: what came before is finished at once, and no motion is
        computed across it.
        """

    @abstractmethod
    def count(self) -> int:
        """How many frames `frames` yields."""

    @abstractmethod
    def digest(self) -> str:
        """A hash of the content, whatever the clip's name or place."""

    @abstractmethod
    def span(self, start: int, stop: int, name: str | None = None) -> Clip:
        """The frames from `start` up to `stop`, as a clip with numbers and times from 0."""

    def expected_count(self) -> int | None:
        """A quick guess at `count`, for progress bars."""
        return self.count()

    def times(self) -> Floats | None:
        """Each frame's `time`, or None if the rate is unknown. Stored clips decode nothing."""
        return np.array([frame.time for frame in self.frames([]) if frame]) if self.fps else None

    def key_frames(self) -> Ints:
        """The frames of a video that decoding can start from. Other footage has none."""
        return np.empty(0, np.int64)

    def with_threads(self, threads: int) -> Clip:
        """The same clip, decoded on up to this many threads if that is quicker."""
        return self

    def levels(self) -> tuple[float, float] | None:
        """The range of values in use, for footage deeper than 8 bits."""
        return None
