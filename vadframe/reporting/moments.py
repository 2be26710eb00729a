"""Which frames deserve a look: each method's top events, worst misses and worst false alarms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Bools, Floats, runs_of
from vadframe.experiments.results import ScoredClip
from vadframe.reporting.study import Entry, Study

PER_GROUP = 4
LABEL_MARGIN = 10
"""Frames beside a labelled event that are not shown as false alarms: labels are rarely exact."""


@dataclass(frozen=True)
class Moment:
    clip: str
    frame: int
    remark: str = ""
    stretch: range = field(default=range(0), compare=False)
    """The frames that it stands for. No other moment of its group is taken from them."""


class Group(NamedTuple):
    key: str
    title: str
    explanation: str
    moments: Sequence[Moment]


Finder = Callable[[str, ScoredClip], Iterator[Moment]]
"""The candidates in one clip, given the method's name for their remarks."""
Ranker = Callable[[Entry, Moment], float]
"""Lowest for the moment to show first."""


def spans(flags: Bools | None) -> list[range]:
    """The stretches of true frames."""
    return [] if flags is None else [range(*run) for run in runs_of(flags)]


def notable(study: Study) -> list[Group]:
    groups = [
        Group(
            "top-events",
            "Top events",
            "The highest scores, taking the methods in turn.",
            _in_turn(study.entries, _peaks, _highest_first),
        ),
        Group(
            "misses",
            "Worst misses",
            "The labelled events that a method scored lowest, at their weakest central frame.",
            _in_turn(study.entries, _misses, _weakest_first),
        ),
        Group(
            "false-alarms",
            "Worst false alarms",
            f"The highest scores on normal frames, more than {LABEL_MARGIN} frames from any "
            "labelled event.",
            _in_turn(study.entries, _false_alarms, _highest_first),
        ),
    ]
    labelled = any(scored.labels is not None for scored in study.clips.values())
    return groups if labelled else groups[:1]


def _in_turn(entries: Sequence[Entry], find: Finder, rank: Ranker) -> list[Moment]:
    """Every method's first choice, then every method's second, and so on."""
    rankings = []
    for entry in entries:
        found = [moment for scored in entry.clips.values() for moment in find(entry.name, scored)]
        rankings.append(sorted(found, key=partial(rank, entry)))
    chosen: list[Moment] = []
    for moment in filter(None, chain.from_iterable(zip_longest(*rankings))):
        if not any(_same_occasion(moment, other) for other in chosen):
            chosen.append(moment)
        if len(chosen) == PER_GROUP:
            break
    return chosen


def _highest_first(entry: Entry, moment: Moment) -> float:
    return -float(entry.scale(moment.clip).level(entry.clips[moment.clip].scores[moment.frame]))


def _weakest_first(entry: Entry, moment: Moment) -> float:
    scores = entry.clips[moment.clip].scores[moment.stretch.start : moment.stretch.stop]
    return float(entry.scale(moment.clip).level(scores).mean())


def _same_occasion(a: Moment, b: Moment) -> bool:
    return a.clip == b.clip and (a.frame in b.stretch or b.frame in a.stretch)


def _peaks(method: str, scored: ScoredClip) -> Iterator[Moment]:
    """The peak of each labelled event; without labels, of each alarm, or else of the clip."""
    alarms = [range(event.start, event.end + 1) for event in scored.events]
    whole = [range(len(scored.scores))]
    for stretch in (alarms or whole) if scored.labels is None else spans(_counted(scored, True)):
        frame = _highest(scored.scores, stretch)
        kind = "Flagged by" if is_flagged(scored, frame) else "A peak of"
        yield Moment(scored.clip, frame, f"{kind} {method}", stretch)


def _misses(method: str, scored: ScoredClip) -> Iterator[Moment]:
    for event in spans(_counted(scored, True)):
        middle = event[len(event) // 4 : len(event) - len(event) // 4]
        frame = middle[int(scored.scores[middle.start : middle.stop].argmin())]
        if scored.threshold is None:
            yield Moment(scored.clip, frame, f"Scored low by {method}", event)
        elif not is_flagged(scored, frame):
            flagged = np.count_nonzero(scored.scores[event.start : event.stop] > scored.threshold)
            share = f"{flagged} of the event's {len(event)} frames"
            yield Moment(scored.clip, frame, f"Missed by {method}, which flagged {share}", event)


def _false_alarms(method: str, scored: ScoredClip) -> Iterator[Moment]:
    normal = _counted(scored, False)
    if normal is None:
        return
    for event in spans(scored.labels):
        normal[max(event.start - LABEL_MARGIN, 0) : event.stop + LABEL_MARGIN] = False
    if scored.threshold is not None:
        normal &= scored.scores > scored.threshold
    kind = "Scored high by" if scored.threshold is None else "False alarm by"
    for stretch in spans(normal):
        around = range(stretch.start - LABEL_MARGIN, stretch.stop + LABEL_MARGIN)
        yield Moment(scored.clip, _highest(scored.scores, stretch), f"{kind} {method}", around)


def is_flagged(scored: ScoredClip, frame: int) -> bool:
    return scored.threshold is not None and bool(scored.scores[frame] > scored.threshold)


def _counted(scored: ScoredClip, label: bool) -> Bools | None:
    """The frames with this label that evaluation does not ignore."""
    if scored.labels is None:
        return None
    frames: Bools = scored.labels == label
    return frames if scored.ignored is None else frames & ~scored.ignored


def _highest(scores: Floats, stretch: range) -> int:
    return stretch[int(scores[stretch.start : stretch.stop].argmax())]
