"""The CSV files that users open in spreadsheets."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from vadframe.files import atomic_path

if TYPE_CHECKING:
    from vadframe.arrays import Floats
    from vadframe.result import Event

_ESCAPED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_SCORE_COLUMNS = ("clip", "frame", "time", "score")
_EVENT_COLUMNS = (
    *("clip", "start", "end", "start_time", "end_time", "peak_frame", "peak_score"),
    *("x0", "y0", "x1", "y1", "branch", "why"),
)


class Result(Protocol):
    """A scored clip, fresh or read back from a result folder."""

    @property
    def clip(self) -> str: ...
    @property
    def scores(self) -> Floats: ...
    @property
    def times(self) -> Floats: ...
    @property
    def branches(self) -> Mapping[str, Floats]: ...
    @property
    def events(self) -> Sequence[Event]: ...


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_ESCAPED_STARTS) else value


def as_typed(text: str) -> str:
    """Undo `as_cell`."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_ESCAPED_STARTS) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with (
        atomic_path(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(as_cell, header))
        writer.writerows(map(as_cell, row) for row in rows)


def write_scores(path: Path, results: Iterable[Result]) -> None:
    """A row a source frame. Scores are written in full, so reading them back changes no metric."""
    results = list(results)
    branches = list(results[0].branches) if results else []

    def rows() -> Iterator[Iterable[object]]:
        for result in results:
            columns = [result.times.round(6), result.scores, *result.branches.values()]
            for frame, values in enumerate(zip(*columns, strict=True)):
                yield result.clip, frame, *values

    write_csv(path, [*_SCORE_COLUMNS, *branches], rows())


def write_events(path: Path, results: Iterable[Result]) -> None:
    rows = (
        (
            *(result.clip, event.start, event.end),
            *(round(event.start_time, 3), round(event.end_time, 3)),
            *(event.peak_frame, float(f"{event.peak_score:.6g}"), *event.box),
            *(event.branch, event.why),
        )
        for result in results
        for event in result.events
    )
    write_csv(path, _EVENT_COLUMNS, rows)
