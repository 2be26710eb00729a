"""What an operator would see, at the model's own threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vadframe import Outcome, Stage
from vadframe.arrays import Bools, Floats, Ints, runs_of
from vadframe_plugins.metric.tally import Figures, Tally, ratio

_NO_RATE = "It needs the frame rate: pass --fps."
_NO_EVENTS = "No evaluated frame is anomalous."
_NO_NORMAL = "No evaluated frame is normal."


class Alarms(NamedTuple):
    """One clip's true events and alarms, each given by a frame."""

    events: Ints
    found: Ints
    delays: Floats
    """Seconds, for each event found. Times are NaN where the frame rate is unknown."""
    false: Ints
    normal: Ints
    durations: Floats
    """Seconds, for each normal frame."""
    ringing: Bools
    """Whether each normal frame is inside an alarm."""


class Events(Stage):
    """A true event is a run of anomalous frames. An alarm is false if it touches none."""

    def summarise(self, outcome: Outcome) -> Alarms | None:
        if outcome.events is None:
            return None
        labels, kept = outcome.truth.labels, outcome.truth.evaluated
        times = np.full(len(labels), np.nan) if outcome.times is None else outcome.times
        ringing, false = np.zeros(len(labels), bool), []
        for alarm in outcome.events:
            ringing[alarm.start : alarm.end + 1] = True
            if kept[alarm.peak_frame] and not labels[alarm.start : alarm.end + 1].any():
                false.append(alarm.peak_frame)
        events: list[int] = []
        found, delays = [], []
        for start, stop in runs_of(labels):
            frames = start + np.flatnonzero(kept[start:stop])
            events.extend(frames[:1])
            if len(heard := frames[ringing[frames]]):
                found.append(frames[0])
                delays.append(times[heard[0]] - times[frames[0]])
        normal = np.flatnonzero(kept & ~labels)
        durations = np.gradient(times) if len(times) > 1 else 0 * times
        return Alarms(
            np.array(events, np.int64),
            np.array(found, np.int64),
            np.array(delays, np.float64),
            np.array(false, np.int64),
            normal,
            durations[normal],
            ringing[normal],
        )

    def combine(self, summaries: Sequence[Alarms | None]) -> Figures:
        clips = [clip for clip in summaries if clip is not None]
        events, found, normal = (
            sum(len(getattr(clip, part)) for clip in clips)
            for part in ("events", "found", "normal")
        )
        reasons = {
            "events_found": _NO_EVENTS,
            "false_alarms_per_hour": _NO_RATE if normal else _NO_NORMAL,
            "false_alarm_time": _NO_NORMAL,
            "alarm_delay": _NO_RATE if found else "No event was found.",
        }
        counts = {"true_events": events, "false_alarms": sum(len(clip.false) for clip in clips)}
        if not clips or len(clips) < len(summaries):
            return dict.fromkeys([*reasons, *counts], "It needs a model's own threshold.")
        rates: Figures = {
            key: reasons[key] if np.isnan(value[0]) else float(value[0])
            for key, value in _rates(clips, Tally()).items()
        }
        return {**rates, **counts}

    def resample(
        self, summaries: Sequence[Alarms | None], units: Sequence[Ints], counts: Floats
    ) -> dict[str, Floats]:
        clips = [clip for clip in summaries if clip is not None]
        return _rates(clips, Tally(units, counts)) if len(clips) == len(summaries) else {}


def _rates(clips: Sequence[Alarms], tally: Tally) -> dict[str, Floats]:
    events, found, delays, false, normal, durations, ringing = zip(*clips, strict=True)
    return {
        "events_found": ratio(tally.total(found), tally.total(events)),
        "false_alarms_per_hour": ratio(tally.total(false), tally.total(normal, durations) / 3600),
        "false_alarm_time": ratio(tally.total(normal, ringing), tally.total(normal)),
        "alarm_delay": ratio(tally.total(found, delays), tally.total(found)),
    }
