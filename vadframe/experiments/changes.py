"""What differs between a stored result and its repetition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vadframe.experiments.exports import Table
from vadframe.experiments.results import Comparison, Row, Run
from vadframe.experiments.table import setting_text

TOLERANCE = 1e-4
"""Within this, absolutely or relatively, two scores or figures are the same."""
_INPUTS = ("recipe", "data", "components", "metric_sources", "versions", "machine")
_MOST_SHOWN = 40


class Change(NamedTuple):
    where: str
    """The row, or "all" for a change that every row has."""
    what: str
    before: Any
    now: Any
    result: bool
    """Whether this is a result, and not something that went into it."""


@dataclass(frozen=True, repr=False)
class Rerun:
    result: Run | Comparison
    changes: Sequence[Change]

    @property
    def same(self) -> bool:
        """Whether every score and figure came out as recorded."""
        return not any(change.result for change in self.changes)

    def table(self) -> Table:
        notes = [f"Scores and figures match the record, to {TOLERANCE:g}."]
        if not self.same:
            notes = ["The results differ from the record."]
        if (hidden := len(self.changes) - _MOST_SHOWN) > 0:
            notes.append(f"{hidden} more differences are not shown.")
        rows = [
            [c.where, c.what, _text(c.before), _text(c.now)] for c in self.changes[:_MOST_SHOWN]
        ]
        return Table(["Where", "What differs", "Recorded", "Now"], rows, range(4), notes)

    def __repr__(self) -> str:
        table = self.table()
        return table.text() if self.changes else table.notes[0]

    def _repr_html_(self) -> str:
        return self.table().html()


def changes_between(earlier: Run | Comparison, later: Run | Comparison) -> list[Change]:
    """The causes first, each once, and then the results."""
    pairs = list(zip(earlier.as_comparison().rows, later.as_comparison().rows, strict=True))
    causes: dict[str, list[Change]] = {}
    results = []
    for before, now in pairs:
        where = f"{now.method} on {now.data}"
        for found in _input_changes(before, now):
            causes.setdefault(repr(found), []).append(Change(where, *found, result=False))
        results += [Change(where, *found, result=True) for found in _result_changes(before, now)]
    shared = [
        own[0]._replace(where="all" if len(own) == len(pairs) else f"{len(own)} rows")
        if own[1:]
        else own[0]
        for own in causes.values()
    ]
    return shared + results


def _input_changes(before: Row, now: Row) -> Iterator[tuple[str, Any, Any]]:
    for old, new in zip(before.runs[:1], now.runs[:1], strict=False):
        for key in _INPUTS:
            for found in _leaves(key, old.record.get(key), new.record.get(key)):
                if found[0] not in ("data.folder", "data.name"):
                    yield found


def _leaves(path: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _leaves(f"{path}.{key}", old.get(key), new.get(key))
    elif path.startswith("components.") and isinstance(old, list) and isinstance(new, list):
        yield from _leaves(path, *({part["name"]: part for part in parts} for parts in (old, new)))
    elif old != new:
        yield path, old, new


def _result_changes(before: Row, now: Row) -> Iterator[tuple[str, Any, Any]]:
    if bool(before.error) != bool(now.error):
        yield "outcome", before.error or "finished", now.error or "finished"
    for old, new in zip(before.runs, now.runs, strict=False):
        seed = f", seed {new.record['seed']}" if now.runs[1:] else ""
        for what, *values in (*_score_changes(old, new), *_figure_changes(old, new)):
            yield f"{what}{seed}", values[0], values[1]


def _score_changes(old: Run, new: Run) -> Iterator[tuple[str, Any, Any]]:
    """Clips of another length, and of the other frames the one whose score moved most."""
    before, now = ({clip.clip: clip.scores for clip in run.clips} for run in (old, new))
    moved = []
    for name in {**before, **now}:
        lengths = [len(scores.get(name, ())) for scores in (before, now)]
        if lengths[0] != lengths[1]:
            yield f"frames in {name}", lengths[0], lengths[1]
        elif not _close(before[name], now[name]):
            gaps = np.abs(before[name] - now[name])
            moved.append((gaps.max(), name, int(gaps.argmax())))
    if moved:
        _, name, frame = max(moved)
        what = f"scores in {len(moved)} of {len(now)} clips, most at {name} frame {frame}"
        yield what, float(before[name][frame]), float(now[name][frame])


def _figure_changes(old: Run, new: Run) -> Iterator[tuple[str, Any, Any]]:
    for name, before in old.figures.items():
        now = new.figures.get(name, before)
        if before != now and (before is None or now is None or not _close(before, now)):
            yield name, before, now


def _close(before: Any, now: Any) -> bool:
    return np.allclose(before, now, rtol=TOLERANCE, atol=TOLERANCE)


def _text(value: Any) -> str:
    text = f"{value:.5g}" if isinstance(value, float) else setting_text(value)
    return "none" if value is None else text if len(text) <= 24 else f"{text[:21]}..."
