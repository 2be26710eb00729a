"""One connection to a stream or a camera, as frames with times."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple

import av
import av.logging
import cv2

from vadframe.arrays import Array
from vadframe.live.addresses import SCHEMES
from vadframe.video import decoding
from vadframe.video.clip import Picture, View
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
    recorded: bool = False
    """Whether the source is a finished recording, which waits for its reader and has an end."""
    skipped: int = 0
    """How many frames before this one were not decoded, for lack of time."""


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
    with av.open(
        url, options=_OPTIONS, timeout=SILENCE_SECONDS, metadata_errors="replace"
    ) as source:
        stream = decoding.video_stream(source, name)
        untimed = source.format.name in _WITHOUT_TIMESTAMPS
        recorded = bool(source.duration or (source.size and source.format.name != "hls"))
        clock = ArrivalClock() if untimed and not recorded else None
        behind, skipped, previous = 0.0, 0, None
        for packet in source.demux(stream):
            # A decoder that cannot keep up would leave the backlog in the network's buffers.
            if behind > MOST_SECONDS_BEHIND and not recorded and not packet.is_keyframe:
                skipped += 1
                continue
            began = time.monotonic()
            images = decoding.decode(stream, packet)
            behind = (0.0 if packet.is_keyframe and skipped else behind) + time.monotonic() - began
            for image in images:
                seconds = clock.tick(began) if clock else image.time
                if seconds is None:
                    continue
                behind = max(behind - abs(seconds - (previous or seconds)), 0.0)
                turns = decoding.quarter_turns(image)
                size = decoding.upright_size(image, turns)
                yield Shot(seconds, size, decoding.renderer(image, turns), recorded, skipped)
                skipped, previous = 0, seconds


def _render_bgr(bgr: Array, view: View) -> Picture:
    return picture_of(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), view)
