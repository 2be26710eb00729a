"""Which frame each packet of a video is, and when. Found by reading the packets, never decoding.

Headers cannot be trusted for this: their counts are wrong or missing, and their rates are averages.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import av
import numpy as np

from vadframe.arrays import Bools, Floats, Ints
from vadframe.video.clip import ASSUMED_FPS

RESET_GAP = 1.0
"""Seconds put in where timestamps start again, as in joined recordings, so that it is a break."""


@dataclass(frozen=True)
class Timeline:
    times: Floats
    """Seconds, for each frame."""
    fps: float
    """The usual rate, whatever the gaps."""
    numbers: Ints
    """For each packet, its frame; -1 if the container's edit list hides it."""
    keys: Ints
    """The packets at which decoding can start."""
    positions: Ints
    """For each packet, its place in the file."""
    stamps: Ints
    """For each packet, its timestamp."""
    in_decoding_order: bool
    """Whether timestamps only rise, and so say nothing of the order of any B-frames."""


def packets_of(stream: av.VideoStream) -> Iterator[av.Packet[av.VideoStream]]:
    """The track's packets, as far as the file can be read."""
    assert isinstance(stream.container, av.container.InputContainer)
    with suppress(av.FFmpegError):
        yield from (packet for packet in stream.container.demux(stream) if packet.size)


def read_timeline(stream: av.VideoStream, limit: int | None = None) -> Timeline:
    missing = np.iinfo(np.int64).min
    table = array("q")
    for p in islice(packets_of(stream), limit):
        table.extend(missing if value is None else value for value in (p.pts, p.dts, p.pos))
        table.extend((p.is_keyframe, p.is_discard))
    pts, dts, positions, is_key, hidden = np.array(table, np.int64).reshape(-1, 5).T
    shown: Bools = hidden == 0
    stamps = dts if stream.container.format.name == "avi" else pts
    stated = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    if (stamps == missing).any() or not stream.time_base:
        seconds = np.arange(len(stamps)) / (stated[0] if stated else ASSUMED_FPS)
    else:
        seconds = _without_resets(stamps * float(stream.time_base), dts, missing)
    order = np.argsort(seconds[shown], kind="stable")
    times = seconds[shown][order]
    numbers = np.full(len(stamps), -1)
    numbers[np.flatnonzero(shown)[order]] = np.arange(len(times))
    return Timeline(
        times - times[:1],
        usual_rate(times, stated),
        numbers,
        np.flatnonzero(is_key),
        positions.copy(),
        stamps.copy(),
        bool((np.diff(seconds) >= 0).all()),
    )


def usual_rate(times: Floats, stated: list[float]) -> float:
    """The rate between most frames. A stated rate that agrees is free of timestamps' rounding."""
    steps = np.diff(times)
    steps = np.sort(steps[steps > 0])
    if not len(steps):
        return stated[0] if stated else ASSUMED_FPS
    middle = steps[len(steps) // 2]
    measured = float(1 / steps[np.abs(steps - middle) < middle / 2].mean())
    return next((rate for rate in stated if abs(rate / measured - 1) < 0.02), round(measured, 3))


def _without_resets(seconds: Floats, dts: Ints, missing: int) -> Floats:
    known = np.flatnonzero(dts != missing)
    resets = known[1:][np.diff(dts[known]) < 0]
    parts = np.split(seconds, resets)
    for before, part in zip(parts, parts[1:], strict=False):  # noqa: RUF007
        part += before.max() + RESET_GAP - part.min()
    return seconds
