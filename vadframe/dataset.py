"""A data set: footage to fit on, footage to score, and the truth that only evaluation sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vadframe.arrays import Bools, Floats, Ints
from vadframe.result import Event
from vadframe.video.clip import Clip


@dataclass(frozen=True)
class Truth:
    """The labels of one test clip. It can be pickled."""

    labels: Bools
    """(T,) true on anomalous frames."""
    ignored: Bools | None = None
    """(T,) true on frames that are left out of evaluation."""
    masks: Callable[[], Iterable[Bools]] | None = None
    """Reads an (H, W) mask for each frame."""
    tracks: Ints | None = None
    """(N, 6) as frame, track, x0, y0, x1, y1, where the data set has them."""

    @property
    def evaluated(self) -> Bools:
        """(T,) true on the frames that count."""
        return np.ones(len(self.labels), bool) if self.ignored is None else ~self.ignored


@dataclass(frozen=True)
class Scene:
    """One camera's footage. Each scene gets its own model."""

    name: str
    train: Sequence[Clip]
    test: Sequence[Clip]


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path
    layout: str
    scenes: Sequence[Scene]
    truth: Mapping[str, Truth]
    """By test clip's name, which is unique across scenes. Empty if there are no labels."""
    notes: Sequence[str] = field(default_factory=tuple)
    """What belongs beside any figure, such as which set of labels was read."""
    average_scenes: bool = False
    """Whether the data set's custom is the mean of its scenes' figures, not one over all frames."""


@dataclass(frozen=True)
class Outcome:
    """One scored test clip beside its truth: what a metric is given."""

    clip: str
    scores: Floats
    truth: Truth
    times: Floats | None = None
    """(T,) seconds; None if the frame rate is unknown."""
    events: Sequence[Event] | None = None
    """None for scores from another tool, which has no threshold."""
    maps: Iterable[Floats] | None = None
    """An (H, W) heat map a frame, which can be iterated again. Present if the truth has places."""
