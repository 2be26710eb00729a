"""Which frame each packet of a video is, and when.

Headers cannot be trusted for this: their counts are wrong or missing, and their rates are averages.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe.video.clip import ASSUMED_FPS
from vadframe.video.packets import MISSING, Packets

RESET_SECONDS, RESET_FRAMES = 2.0, 10
"""The gap put in where timestamps start again, as in joined recordings, so that it is a break."""

# A gap in time is lost frames only beside a sign of damage: elsewhere it is a variable rate.
_NEARBY_FRAMES = 8
_MOST_SECONDS_LOST_IN_A_HOLE = 60.0
_MOST_SECONDS_LOST_BY_A_CORRUPT_PACKET = 2.0


@dataclass(frozen=True)
class Timeline:
    packets: Packets
    numbers: Ints
    """For each packet, its frame; -1 if it is hidden. A lost frame's number is left out."""
    times: Floats
    """For each frame, the seconds since the first."""
    fps: float
    """The usual rate, whatever the gaps."""
    in_decoding_order: bool
    """Whether timestamps only rise, and so say nothing of the order of any B-frames."""


def timeline_of(packets: Packets, tick: float, stated_rates: Sequence[float]) -> Timeline:
    """`tick` is the seconds in one unit of the timestamps."""
    stated = [*stated_rates, ASSUMED_FPS][0]
    shown = np.flatnonzero(~packets.is_hidden)
    seconds: Floats
    if (packets.stamps == MISSING).any():
        seconds, runs = np.arange(len(packets.stamps)) / stated, [shown]
    else:
        known = shown[packets.decoding_stamps[shown] != MISSING]
        resets = known[1:][np.diff(packets.decoding_stamps[known]) < 0]
        seconds, runs = packets.stamps * tick, np.split(shown, np.searchsorted(shown, resets))
    in_decoding_order = all((np.diff(seconds[run]) >= 0).all() for run in runs)
    runs = [run[np.argsort(seconds[run], kind="stable")] for run in runs if len(run)]
    steps = np.concatenate([[], *(np.diff(seconds[run]) for run in runs)])
    fps = usual_rate(steps, stated_rates) or stated

    numbers = np.full(len(seconds), -1)
    parts, first, start = [np.empty(0)], 0, 0.0
    for run in runs:
        times = seconds[run] - seconds[run[0]]
        places = np.arange(len(run)) + np.r_[0, _lost_between(packets, run, times, fps).cumsum()]
        numbers[run] = first + places
        parts.append(start + np.interp(np.arange(places[-1] + 1), places, times))
        first, start = (
            first + len(parts[-1]),
            parts[-1][-1] + max(RESET_SECONDS, RESET_FRAMES / fps),
        )
    return Timeline(packets, numbers, np.concatenate(parts), fps, in_decoding_order)


def usual_rate(steps: Floats, stated_rates: Sequence[float]) -> float | None:
    """The rate between most frames. A stated rate that agrees is free of timestamps' rounding."""
    steps = np.sort(steps[steps > 0])
    if not len(steps):
        return None
    middle = steps[(len(steps) - 1) // 2]
    measured = float(1 / steps[np.abs(steps - middle) < middle / 2].mean())
    agreeing = (rate for rate in stated_rates if abs(rate / measured - 1) < 0.02)
    return next(agreeing, float(f"{measured:.5g}"))


def _lost_between(packets: Packets, run: Ints, times: Floats, fps: float) -> Ints:
    """How many frames are missing between each of these packets and the next."""
    gaps = np.diff(times)
    limits = np.zeros(len(run))
    for signs, seconds in (
        (packets.is_corrupt, _MOST_SECONDS_LOST_BY_A_CORRUPT_PACKET),
        (packets.follows_hole, _MOST_SECONDS_LOST_IN_A_HOLE),
    ):
        for at in np.flatnonzero(signs[run]):
            limits[max(at - _NEARBY_FRAMES, 0) : at + _NEARBY_FRAMES] = seconds
    return np.where(gaps < limits[1:], np.rint(gaps * fps) - 1, 0).clip(0).astype(np.int64)
