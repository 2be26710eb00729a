"""Which frames deserve a look: each method's top events, worst misses and worst false alarms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Bools, Floats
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


Finder = Callable[[str, ScoredClip], Iterator[tuple[int, range, str]]]
"""Given a method's name and one clip: a frame, the stretch that it stands for, and a remark."""


def spans(flags: Bools | None) -> list[range]:
    """The stretches of true frames."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) if flags is not None else []
    return [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def notable(study: Study) -> list[Group]:
    groups = [
        Group(
            "top-events",
            "Top events",
            "The highest scores, taking the methods in turn.",
            _in_turn(study.entries, _peaks),
        ),
        Group(
            "misses",
            "Worst misses",
            "The labelled events that a method scored lowest, leaving out their first and last "
            "quarters.",
            _in_turn(study.entries, _misses, lowest=True),
        ),
        Group(
            "false-alarms",
            "Worst false alarms",
            f"The highest scores on normal frames, more than {LABEL_MARGIN} frames from any "
            "labelled event.",
            _in_turn(study.entries, _false_alarms),
        ),
    ]
    return [group for group in groups if group.moments]


def _in_turn(entries: Sequence[Entry], find: Finder, lowest: bool = False) -> list[Moment]:
    """Every method's first choice, then every method's second, and so on."""
    rankings = []
    for entry in entries:
        found = [
            (entry.scale(name).level(scored.scores[frame]), scored.scores[frame], name, frame, rest)
            for name, scored in entry.clips.items()
            for frame, *rest in find(entry.name, scored)
        ]
        found.sort(key=lambda each: each[:2], reverse=not lowest)
        rankings.append([Moment(name, at, remark, part) for *_, name, at, (part, remark) in found])
    chosen: list[Moment] = []
    for moment in filter(None, chain.from_iterable(zip_longest(*rankings))):
        if not any(_same_occasion(moment, other) for other in chosen):
            chosen.append(moment)
        if len(chosen) == PER_GROUP:
            break
    return chosen


def _same_occasion(a: Moment, b: Moment) -> bool:
    return a.clip == b.clip and (a.frame in b.stretch or b.frame in a.stretch)


def _peaks(method: str, scored: ScoredClip) -> Iterator[tuple[int, range, str]]:
    """The peak of each labelled event; without labels, of each alarm, or else of the clip."""
    alarms = [range(event.start, event.end + 1) for event in scored.events]
    whole = [range(len(scored.scores))]
    for stretch in (alarms or whole) if scored.labels is None else spans(_counted(scored, True)):
        frame = _highest(scored.scores, stretch)
        kind = "Flagged by" if is_flagged(scored, frame) else "A peak of"
        yield frame, stretch, f"{kind} {method}"


def _misses(method: str, scored: ScoredClip) -> Iterator[tuple[int, range, str]]:
    for event in spans(_counted(scored, True)):
        middle = event[len(event) // 4 : len(event) - len(event) // 4]
        frame = middle[int(scored.scores[middle.start : middle.stop].argmin())]
        if scored.threshold is None:
            yield frame, event, f"Scored low by {method}"
        elif not is_flagged(scored, frame):
            flagged = np.count_nonzero(scored.scores[event.start : event.stop] > scored.threshold)
            share = f"{flagged} of the event's {len(event)} frames"
            yield frame, event, f"Missed by {method}, which flagged {share}"


def _false_alarms(method: str, scored: ScoredClip) -> Iterator[tuple[int, range, str]]:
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
        yield _highest(scored.scores, stretch), around, f"{kind} {method}"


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
