"""Frames on their way from the thread that receives them to the one that scores them."""

from __future__ import annotations

import time
from collections import deque
from threading import Condition

from vadframe.video.clip import Frame

POLL_SECONDS = 0.1


class Backlog:
    """Holds `capacity` frames for at most `seconds`. With no time limit, it drops nothing.

    A late backlog is dropped whole. What is scored is then runs of consecutive frames, in which
    motion can be measured; dropping a frame here and there would leave none.
    """

    def __init__(self, capacity: int, seconds: float | None) -> None:
        self._capacity, self._seconds = capacity, seconds
        self._waiting: deque[tuple[float, Frame | None]] = deque()
        self._changed = Condition()
        self.closed = False

    def put(self, frame: Frame | None) -> None:
        """Waits for room, so that a burst from the network is not taken for lateness."""
        with self._changed:
            self._drop_if_late()
            while len(self._waiting) >= self._capacity and not self.closed:
                self._changed.wait(POLL_SECONDS)
                self._drop_if_late()
            self._waiting.append((time.monotonic(), frame))
            self._changed.notify()

    def take(self) -> list[Frame | None]:
        """The next entry, or nothing if none comes soon."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, POLL_SECONDS):
                return []
            self._changed.notify()
            return [self._waiting.popleft()[1]]

    def _drop_if_late(self) -> None:
        waited = time.monotonic() - self._waiting[0][0] if self._waiting else 0.0
        if self._seconds is not None and waited > self._seconds:
            self._waiting.clear()
            self._waiting.append((time.monotonic(), None))
