"""What scoring a clip gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vadframe.arrays import Floats

if TYPE_CHECKING:
    from vadframe.engine.maps import Maps
    from vadframe.engine.timings import Timings


@dataclass(frozen=True)
class Event:
    """A stretch of frames above the threshold."""

    start: int
    end: int
    """The last frame, inclusive."""
    start_time: float
    end_time: float
    peak_frame: int
    peak_score: float
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1 in the source's pixels, at the peak."""
    branch: str
    why: str


@dataclass(frozen=True)
class Result:
    """A row for every source frame, and the events among them."""

    clip: str
    scores: Floats = field(repr=False)
    """(T,), finite; higher is stranger."""
    times: Floats = field(repr=False)
    """(T,) seconds."""
    branches: Mapping[str, Floats] = field(repr=False)
    """Each branch's calibrated score, (T,), before fusion and smoothing."""
    boxes: Floats = field(repr=False)
    """(T, 4): the strangest place in each frame, in the source's pixels; zeros if there is none."""
    threshold: float
    events: list[Event]
    notes: list[str]
    """What went wrong in reading the clip, such as damaged frames."""
    timings: Timings = field(repr=False)
    maps: Maps = field(repr=False)
    """Heat maps (H, W) in the source's pixels, painted when asked for: `maps[t]`, or iterate."""
