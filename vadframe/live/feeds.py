"""One connection to a stream or a camera, as frames with times."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

import av
import av.logging
import cv2

from vadframe.arrays import Array
from vadframe.live.addresses import SCHEMES
from vadframe.video import decoding
from vadframe.video.clip import Picture, View
from vadframe.video.damage import screened
from vadframe.video.packets import container_of
from vadframe.video.pictures import picture_of

SILENCE_SECONDS = 10.0
"""A source that sends nothing for this long is taken as lost."""
MOST_SECONDS_BEHIND = 1.0

_OPTIONS = {
    **decoding.SAFE_OPTIONS,
    "format_whitelist": f"{decoding.SAFE_OPTIONS['format_whitelist']},rtsp,rtp,sdp,hls,aac",
    # Without "file", a playlist from the network cannot name a file on this machine.
    "protocol_whitelist": ",".join([*SCHEMES, "tls", "crypto", "httpproxy"]),
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "200000",
    "fpsprobesize": "0",
}
_WITHOUT_TIMESTAMPS = ("mpjpeg", *decoding.BARE_STREAMS.split(","))
_REFUSALS = (av.HTTPClientError, av.ProtocolNotFoundError, av.ArgumentError)


class Shot(NamedTuple):
    time: float
    """Seconds, on the connection's own clock."""
    size: tuple[int, int]
    render: Callable[[View], Picture | None]
    cut: bool = False
    skipped: int = 0
    """How many frames before this one were not decoded, for lack of time."""
    recorded: bool = False
    """Whether the source is a finished recording, which waits for its reader and has an end."""


Feed = Generator[Shot, None, None]


class FeedError(Exception):
    """Why a connection failed, in words that hold no part of its address."""

    def __init__(self, reason: str, *, refused: bool = False) -> None:
        super().__init__(reason)
        self.refused = refused


class ArrivalClock:
    """Even times for frames that bring none. Jitter in their arrival would pass for speed."""

    SETTLING = 10
    """The first frames come in a burst, out of buffers."""

    def __init__(self) -> None:
        self._arrivals: deque[float] = deque(maxlen=100)
        self._seen, self._time = 0, 0.0

    def tick(self, now: float) -> float | None:
        """The time of a frame that arrives now, or None while the rate is being measured."""
        self._seen += 1
        arrivals = self._arrivals
        if self._seen > self.SETTLING:
            arrivals.append(now)
        if len(arrivals) < self.SETTLING:
            return None
        step = (arrivals[-2] - arrivals[0]) / (len(arrivals) - 2)
        pause = now - arrivals[-2] - step
        if pause > max(4 * step, 0.5):
            self._arrivals = deque([*(at + pause for at in list(arrivals)[:-1]), now], maxlen=100)
            self._time += pause
        self._time += step
        return self._time


def stream_feed(url: str, name: str) -> Feed:
    # FFmpeg's log and PyAV's errors both quote the address, so neither may leave this function.
    with av.logging.Capture() as log:
        try:
            for shot in _shots(url, name):
                log.clear()
                yield shot
        except av.ExitError:
            failure = FeedError(f"no answer for {SILENCE_SECONDS:g} s")
        except av.FFmpegError as error:
            failure = FeedError(str(error.strerror), refused=isinstance(error, _REFUSALS))
        else:
            return
    raise failure


def camera_feed(number: int) -> Feed:
    capture = cv2.VideoCapture(number)
    try:
        if not capture.isOpened():
            raise FeedError("it is absent, in use, or closed to this user", refused=True)
        clock = ArrivalClock()
        while (read := capture.read())[0]:
            bgr = read[1]
            if (seconds := clock.tick(time.monotonic())) is not None:
                yield Shot(seconds, (bgr.shape[1], bgr.shape[0]), partial(_render_bgr, bgr))
    finally:
        capture.release()


def _shots(url: str, name: str) -> Feed:
    with av.open(url, options=_OPTIONS, timeout=SILENCE_SECONDS) as source:
        stream = decoding.video_stream(source, name)
        untimed = source.format.name in _WITHOUT_TIMESTAMPS
        recorded = bool(source.duration or (source.size and source.format.name != "hls"))
        clock = ArrivalClock() if untimed and not recorded else None
        skipped, was_cut = 0, False
        images = _decoded(stream, math.inf if recorded else MOST_SECONDS_BEHIND)
        for (original, passed_over), image, cut in screened(images):
            skipped, was_cut = skipped + passed_over, was_cut or cut
            if original is None:
                continue
            if (seconds := clock.tick(time.monotonic()) if clock else original.time) is None:
                continue
            turns = decoding.quarter_turns(original)
            size, render = decoding.upright_size(original, turns), decoding.renderer(image, turns)
            yield Shot(seconds, size, render, was_cut, skipped, recorded)
            skipped, was_cut = 0, False


def _decoded(
    stream: av.VideoStream, most_behind: float
) -> Iterator[tuple[tuple[av.VideoFrame | None, int], av.VideoFrame | None]]:
    """Each frame, tagged with itself and with how many were passed over before it.

    A decoder that cannot keep up would leave a backlog in the network's buffers, so it then skips
    to the next key frame.
    """
    behind, skipped, previous = 0.0, 0, None
    for packet in container_of(stream).demux(stream):
        if behind > most_behind and not packet.is_keyframe:
            skipped += 1
            continue
        began = time.monotonic()
        images = decoding.decode(stream, packet)
        behind = (0.0 if behind > most_behind else behind) + time.monotonic() - began
        for image in images:
            if image and image.time is not None:
                step = 0.0 if previous is None else abs(image.time - previous)
                behind, previous = max(behind - step, 0.0), image.time
            yield (image, skipped), image
            skipped = 0


def _render_bgr(bgr: Array, view: View) -> Picture:
    return picture_of(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), view)
