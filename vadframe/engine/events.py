"""Thresholds from a false-alarm rate, and events from a stream of scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from vadframe.arrays import Bools, Floats, Ints
from vadframe.recipe.settings import Alarm
from vadframe.result import Event

_TAIL = 0.1
Explanation = tuple[tuple[int, int, int, int], str, str]
"""A box, a branch and a reason."""


def threshold_for(rate: float, normal: Floats) -> tuple[float, str | None]:
    """The score that this share of held-out normal frames exceeds, and a caveat if there is one."""
    caveat = None
    threshold = float(np.quantile(normal, 1 - rate, method="higher"))
    if len(normal) * rate < 1:
        # Too few frames to see that quantile, so continue their tail as an exponential one.
        start = np.quantile(normal, 1 - _TAIL)
        excess = np.mean(normal[normal >= start] - start)
        threshold = max(threshold, float(start + excess * np.log(_TAIL / rate)))
        caveat = (
            f"the footage is too short to support a false-alarm rate of {rate:g}: that takes "
            f"{np.ceil(1 / rate):,.0f} held-out frames, and there are {len(normal):,}. The "
            "threshold is extrapolated; fit on more footage for a measured one."
        )
    # The margin keeps rounding from raising alarms where all normal frames score alike.
    return threshold + 1e-6 * max(1.0, abs(threshold)), caveat


class EventTracker:
    """Merges alarms that are close in time, and ignores those that are too brief."""

    def __init__(self, threshold: float, alarm: Alarm, rate: float) -> None:
        self._threshold, self._merge = threshold, alarm.merge + 1 / rate + 1e-6
        self._frames_needed = max(1, round(alarm.min_duration * rate))
        self._open: Event | None = None
        self._frames_above = 0
        self._explain_peak: Callable[[], Explanation] | None = None

    def feed(
        self,
        numbers: Ints,
        times: Floats,
        scores: Floats,
        counted: Bools,
        explain: Callable[[int], Explanation],
    ) -> tuple[list[Event], list[Event]]:
        """The events that started, as they stood then, and those that ended in these frames.

        Only `counted` frames add to the duration that starts an event.
        """
        started, ended = [], []
        for nth in np.flatnonzero(scores > self._threshold).tolist():
            number, time, score = int(numbers[nth]), float(times[nth]), float(scores[nth])
            if self._open and time - self._open.end_time > self._merge:
                ended += self.close()
            event = self._open or Event(
                number, number, time, time, number, -np.inf, (0, 0, 0, 0), "", ""
            )
            if score > event.peak_score:
                event = replace(event, peak_frame=number, peak_score=score)
                self._explain_peak = partial(explain, nth)
            self._open = replace(event, end=number, end_time=time)
            self._frames_above += int(counted[nth])
            if counted[nth] and self._frames_above == self._frames_needed:
                started.append(self._explained(self._open))
        if self._open and len(times) and times[-1] - self._open.end_time > self._merge:
            ended += self.close()
        return started, ended

    def close(self) -> list[Event]:
        """End the open event, if there is one."""
        event, confirmed = self._open, self._frames_above >= self._frames_needed
        ended = [self._explained(event)] if event and confirmed else []
        self._open, self._frames_above, self._explain_peak = None, 0, None
        return ended

    def _explained(self, event: Event) -> Event:
        assert self._explain_peak is not None
        box, branch, why = self._explain_peak()
        return replace(event, box=box, branch=branch, why=why)
