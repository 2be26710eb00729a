"""labels.csv: a row a span, in frames or in times."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vadframe import Clip, UserError, match_clip, read_table, suggest
from vadframe.arrays import Bools, Floats

KINDS = ("anomaly", "ignore", "train", "normal")
_SYNONYMS = {"": "anomaly", "anomalous": "anomaly", "event": "anomaly", "training": "train"}
_LIKE_KIND = ("label", "class", "type", "category", "anomaly", "anomalous", "abnormal")
_NOT_ANOMALOUS = ("normal", "0", "no", "false", "ignore", "train")
_FRAME = re.compile(r"([0-9]{1,12})(?:[.,]00?)?")
_CLOCK = re.compile(r"[0-9]{1,6}(?::[0-5][0-9]){1,2}(?:[.,][0-9]+)?")
_SECONDS = re.compile(r"[0-9]{1,9}(?:[.,][0-9]+)? ?s|0")
_ROUNDING = 0.0006
"""Seconds. A time written to the millisecond still finds its frame."""


class Marks(NamedTuple):
    """One clip's frames of each kind."""

    anomaly: Bools
    ignore: Bools
    train: Bools

    @property
    def for_fitting(self) -> Bools:
        return self.train & ~self.ignore


def read_marks(path: Path, train: Sequence[Clip], test: Sequence[Clip]) -> dict[Clip, Marks]:
    """Marks for every test clip, and for the training clips that have a row."""
    table = read_table(path, ["clip", "start", "end"], optional=["kind", *_LIKE_KIND])
    splits = {"train": train, "test": test}
    clips = {f"{split}/{clip.name}": clip for split, part in splits.items() for clip in part}
    marks = {clip: _unmarked(clip) for clip in test}
    times_of, find = cache(_times_of), cache(lambda name, kind: _find(name, kind, clips))
    for row, (name, start, end, typed_kind, *others) in enumerate(table.rows()):
        with table.at(row):
            kind = _SYNONYMS.get(typed_kind.casefold(), typed_kind.casefold())
            if kind not in KINDS:
                raise UserError(f"{typed_kind!r} is not a kind of span. {suggest(kind, KINDS)}")
            if not typed_kind:
                _check_is_anomalous(others)
            clip = find(name, kind)
            span = _span(start, end, clip, times_of) if start or end or kind == "anomaly" else ...
            if kind == "normal":
                continue
            marked = marks.setdefault(clip, _unmarked(clip))
            getattr(marked, kind)[span] = True
    for clip, marked in marks.items():
        if len(both := np.flatnonzero(marked.anomaly & marked.for_fitting)):
            raise UserError(
                f"{path}: frame {both[0]} of '{clip.name}' is both an anomaly and for training. "
                "Shorten the training span, or give those frames the kind 'ignore' too."
            )
    return marks


def _check_is_anomalous(others: Sequence[str]) -> None:
    """Other columns are passed over, but not where they say that the row means the opposite."""
    for column, cell in zip(_LIKE_KIND, others, strict=True):
        if cell.casefold() in _NOT_ANOMALOUS:
            raise UserError(
                f"{column} is {cell!r}, but only a column named 'kind' says what a span is, "
                f"and this one would count as an anomaly. Give its kind: {', '.join(KINDS)}."
            )


def _unmarked(clip: Clip) -> Marks:
    return Marks(*np.zeros((3, clip.count()), bool))


def _find(name: str, kind: str, clips: dict[str, Clip]) -> Clip:
    """A name that train/ and test/ share means the test clip, where only that one makes sense."""
    in_train = name.casefold().startswith(("train/", "train\\")) or f"train/{name}" in clips
    if kind in ("anomaly", "normal") and (f"test/{name}" in clips or not in_train):
        test = {clip.name: clip for key, clip in clips.items() if key.startswith("test/")}
        return test[match_clip(name, test)]
    key = match_clip(name, clips)
    if kind == "anomaly":
        raise UserError(f"'{name}' is for training, so must be normal. Give the kind 'ignore'.")
    return clips[key]


def _span(start: str, end: str, clip: Clip, times_of: Callable[[Clip], Floats]) -> slice:
    if _FRAME.fullmatch(start) and _FRAME.fullmatch(end):
        first, last = (int(_FRAME.sub(r"\1", text)) for text in (start, end))
        if max(first, last) >= clip.count():
            raise UserError(
                f"frame {max(first, last)} is beyond the end of '{clip.name}', whose "
                f"{clip.count()} frames are 0 to {clip.count() - 1}."
            )
        backwards = first > last
    else:
        if not all(_CLOCK.fullmatch(text) or _SECONDS.fullmatch(text) for text in (start, end)):
            raise UserError(
                f"start is {start!r} and end is {end!r}. Give both as plain frame numbers, "
                "such as 1562, or both as times, such as 1:02.5 or 62.5s."
            )
        seconds = [_seconds(start), _seconds(end)]
        times = times_of(clip)
        if max(seconds) > times[-1] + _ROUNDING:
            raise UserError(
                f"{(start, end)[seconds[1] > seconds[0]]} is beyond the end of '{clip.name}', "
                f"which lasts {times[-1] // 60:.0f}:{times[-1] % 60:06.3f}."
            )
        first, last = np.searchsorted(times[1:-1], np.add(seconds, _ROUNDING))
        backwards = seconds[0] > seconds[1]
    if backwards:
        raise UserError(f"the span ends at {end}, before it starts at {start}.")
    return slice(first, last + 1)


def _seconds(text: str) -> float:
    parts = text.removesuffix("s").replace(",", ".").split(":")
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(parts)))


def _times_of(clip: Clip) -> Floats:
    """When each frame appears, and then when the last one ends."""
    times = clip.times()
    if times is None or clip.fps is None:
        raise UserError(f"'{clip.name}' has no frame rate to turn times into frames. Pass --fps.")
    return np.append(times, times[-1] + 1 / clip.fps)
