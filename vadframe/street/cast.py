"""Who crosses the scene, where and when."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import floor

import numpy as np

from vadframe.errors import UserError, suggest
from vadframe.street import camera
from vadframe.street.sprites import Person, Sprite, Van

CLASSES = ("person", "car")

_EVENTS = {  # Row, and metres a second.
    "vehicle": (0.405, 4.8),
    "runner": (0.68, 3.3),
    "off_path": (0.95, 1.2),
    "slow_vehicle": (0.60, 1.0),
}
EVENTS = tuple(_EVENTS)

_PACE = (1.0, 1.25)
_LANES = (  # Far row, near row, and mean seconds between walkers.
    (0.42, 0.42, 6.0),
    (0.47, 0.57, 11.0),
    (0.57, 0.69, 11.0),
    (0.74, 0.74, 6.0),
)
"""The outer two are straight and busy, so that a minute of footage shows where the path ends."""
_LONGEST_CROSSING = 30.0
_WINGS = 1.0
"""Metres beyond the picture's edge in which a limb or a shadow may still show."""


@dataclass(frozen=True)
class Actor:
    """Crosses the picture in a straight line, its front coming into view at `start`."""

    sprite: Sprite
    start: float
    speed: float
    facing: int
    """1 for right, -1 for left."""
    row: float
    drift: float = 0.0
    """Rows a metre, towards the camera."""
    size: float = 1.0
    event: str | None = None

    def travelled(self, time: float) -> float:
        return (time - self.start) * self.speed

    def place(self, time: float) -> tuple[float, float]:
        """Metres right of the camera, and the row that it stands on."""
        way = self.travelled(time)
        edge = camera.half_view(self.row) + self.sprite.half_length
        return self.facing * (way - edge), self.row + self.drift * way

    def inside(self, time: float) -> float:
        """How many metres of it have come into the picture, or have yet to leave."""
        across, row = self.place(time)
        return camera.half_view(row) + self.sprite.half_length - abs(across)

    def shows(self, time: float) -> bool:
        return -_WINGS < self.travelled(time) < 40 and self.inside(time) > -_WINGS

    def is_anomalous(self, time: float) -> bool:
        return self.event is not None and self.inside(time) > 0.15


def intruder(seed: int, event: str, start: float) -> Actor:
    if event not in _EVENTS:
        raise UserError(f"The street has no event '{event}'. {suggest(event, EVENTS)}")
    rng = np.random.default_rng([seed, EVENTS.index(event)])
    sprite: Sprite = Van(rng) if "vehicle" in event else Person(rng, running=event == "runner")
    row, speed = _EVENTS[event]
    return Actor(sprite, start, speed, int(rng.choice([-1, 1])), row, event=event)


def walkers(seed: int, time: float) -> Iterator[Actor]:
    """Everyone who may be in view. The cost does not depend on how late it is."""
    for lane, (_, _, headway) in enumerate(_LANES):
        for nth in range(floor((time - _LONGEST_CROSSING) / headway), floor(time / headway) + 2):
            yield _walker(seed, lane, nth)


@lru_cache(maxsize=256)
def _walker(seed: int, lane: int, nth: int) -> Actor:
    rng = np.random.default_rng([seed, lane, nth + 8, 1])
    far, near, headway = _LANES[lane]
    first, last = rng.uniform(far, near, 2).tolist()
    return Actor(
        Person(rng),
        start=(nth + rng.uniform()) * headway,
        speed=rng.uniform(*_PACE),
        facing=1 if (nth + lane) % 2 else -1,
        row=first,
        drift=(last - first) / (2 * camera.half_view(first)),
        size=rng.uniform(0.93, 1.06) if far < near else 1.0,
    )
