"""Clips that are read once, until told to stop."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice
from threading import Event, Thread
from typing import NoReturn

import numpy as np

from vadframe.errors import UserError
from vadframe.live.backlog import POLL_SECONDS, Backlog
from vadframe.live.feeds import MOST_SECONDS_BEHIND, Feed, FeedError, Shot
from vadframe.video.clip import ASSUMED_FPS, Clip, Frame
from vadframe.video.pictures import check_same_shape
from vadframe.video.timeline import usual_rate

log = logging.getLogger("vadframe")

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0
"""Seconds before reconnecting. The pause doubles with each failure."""
FIRST_CONNECTION_SECONDS = 20.0
"""A source that has never answered is more likely mistyped than down."""
RATE_FRAMES = 10
LONGEST_BACKLOG = 120


class OnePass(Clip):
    def count(self) -> NoReturn:
        raise UserError(f"{self.name} is being watched, and cannot be read again.")

    def digest(self) -> NoReturn:
        self.count()

    def span(self, start: int, stop: int, name: str | None = None) -> NoReturn:
        self.count()

    def expected_count(self) -> None:
        return None


class Stoppable(OnePass):
    """A stored clip that ends early once `stop` is set."""

    def __init__(self, clip: Clip, stop: Event) -> None:
        self.name, self.width, self.height, self.fps = clip.name, clip.width, clip.height, clip.fps
        self._clip, self._stop = clip, stop

    def frames(self, notes: list[str]) -> Iterator[Frame | None]:
        for frame in self._clip.frames(notes):
            if self._stop.is_set():
                return
            yield frame

    def with_threads(self, threads: int) -> Clip:
        return Stoppable(self._clip.with_threads(threads), self._stop)

    def levels(self) -> tuple[float, float] | None:
        return self._clip.levels()


class LiveClip(OnePass):
    """A stream or a camera, received on a thread of its own and reconnected when it is lost.

    Numbers count the frames received, dropped ones included. Times run on through an outage.
    """

    def __init__(
        self, name: str, connect: Callable[[], Feed], stop: Event, give_up: float | None = None
    ) -> None:
        self.name = name
        self.failure: Exception | None = None
        """What ended the clip, if not `stop` or the end of a recording."""
        self._connect, self._stop, self._give_up = connect, stop, give_up
        self._closed = Event()
        self._backlog: Backlog | None = None
        self._receiver = Thread(target=self._receive, name="vadframe-receiver", daemon=True)
        self._number, self._time, self._heard_at = 0, 0.0, time.monotonic()

    def start(self) -> bool:
        """Waits until the size and the rate are known. False if the clip ends before that."""
        self._heard_at = time.monotonic()
        self._receiver.start()
        while self._backlog is None and self._receiver.is_alive() and not self._stop.is_set():
            time.sleep(POLL_SECONDS / 5)
        return self._backlog is not None

    def close(self) -> None:
        self._closed.set()
        if self._backlog:
            self._backlog.closed = True
        self._receiver.join(1.0)  # It may be waiting on a silent source, and then ends by itself.

    def frames(self, notes: list[str]) -> Iterator[Frame | None]:
        assert self._backlog is not None
        expected = 0
        while not self._stop.is_set():
            receiving = self._receiver.is_alive()
            taken = self._backlog.take()
            if not taken and not receiving:
                return
            for frame in taken:
                if frame and frame.number > expected:
                    log.warning(
                        "%s: fell behind, and dropped %d frames (%d to %d)",
                        *(self.name, frame.number - expected, expected, frame.number - 1),
                    )
                expected = frame.number + 1 if frame else expected
                yield frame

    def _receive(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:
            self.failure = error

    def _keep_connected(self) -> None:
        pause = FIRST_PAUSE
        while True:
            received = self._number
            try:
                with closing(self._connect()) as feed:
                    if self._pass_on(feed):
                        return
                problem = FeedError("the stream ended")
            except FeedError as error:
                problem = error
            if self._backlog and self._number > received:
                self._backlog.put(None)
                pause = FIRST_PAUSE
            self._check_patience(problem)
            log.warning("%s: %s; trying again in %g s", self.name, problem, pause)
            if self._closed.wait(pause):
                return
            pause = min(2 * pause, LONGEST_PAUSE)

    def _check_patience(self, problem: FeedError) -> None:
        never_heard = self._backlog is None
        if never_heard and problem.refused:
            raise UserError(f"{self.name} cannot be opened: {problem}.")
        limit = FIRST_CONNECTION_SECONDS if never_heard else math.inf
        limit = limit if self._give_up is None else self._give_up
        if time.monotonic() - self._heard_at >= limit:
            raise UserError(f"{self.name} has sent no video for {limit:g} s: {problem}.")

    def _pass_on(self, feed: Feed) -> bool:
        """Hands one connection's frames to the backlog. True if no more are wanted or to come."""
        opening = list(islice(feed, RATE_FRAMES))
        if not opening:
            return False
        if self._backlog is None:
            self._backlog = self._describe(opening)
        else:
            log.warning("%s: connected again", self.name)
        assert self.fps
        previous: Shot | None = None
        for shot in chain(opening, feed):
            if self._closed.is_set():
                return True
            check_same_shape(f"{self.name}: a frame", shot.size, (self.width, self.height))
            step = shot.time - previous.time if previous else 0.0
            if step <= 0 and self._number:  # A new connection, or the camera's clock was set back.
                step = max(time.monotonic() - self._heard_at, 1 / self.fps)
            if shot.skipped or (previous and shot.time < previous.time):
                self._backlog.put(None)
            self._number, self._time = self._number + shot.skipped, self._time + step
            self._backlog.put(Frame(self._number, self._time, shot.render, shot.cut))
            self._number, self._heard_at, previous = self._number + 1, time.monotonic(), shot
        return opening[0].recorded

    def _describe(self, opening: list[Shot]) -> Backlog:
        self.width, self.height = opening[0].size
        self.fps = usual_rate(np.diff([shot.time for shot in opening]), ()) or ASSUMED_FPS
        log.info("%s: %d × %d at %g frames/s", self.name, self.width, self.height, self.fps)
        capacity = min(math.ceil(self.fps * MOST_SECONDS_BEHIND), LONGEST_BACKLOG)
        return Backlog(capacity, None if opening[0].recorded else MOST_SECONDS_BEHIND)
