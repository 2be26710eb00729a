"""Which figures a result's table shows, and how they are worded."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vadframe.experiments.exports import Table
from vadframe.experiments.results import HEADLINE, Comparison, Row

TITLES = {
    HEADLINE: "Frame AUC",
    "frame_eer": "EER",
    "frame_ap": "AP",
    "macro_auc": "Macro AUC",
    "pixel_auc": "Pixel AUC",
    "rbdc": "RBDC",
    "tbdc": "TBDC",
}
"""The metrics that are shown. The CSV table and metrics.json have all of them."""

_FIRST, *_OTHERS = TITLES.values()
_COLUMNS = [_FIRST, "95% interval", "AUC gap", *_OTHERS, "Frames/s", "Note"]


def tabulate(comparison: Comparison) -> Table:
    rows = comparison.rows
    lines = [line for row in rows for line in _lines(row)]
    columns = [name for name in _COLUMNS if any(cells.get(name) for _, cells in lines)]
    names = ["Data", *(rows[0].settings or ["Method"])]
    return Table(
        header=[*names, *columns],
        rows=[[*labels, *(cells.get(name, "") for name in columns)] for labels, cells in lines],
        text_columns=[*range(len(names)), *([len(names + columns) - 1] * ("Note" in columns))],
        notes=list(dict.fromkeys([*_legend(rows), *_caveats(rows)])),
        records=[_record(row) for row in rows],
    )


def setting_text(value: Any) -> str:
    """A grid value as it could be typed."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _lines(row: Row) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The row's labels and cells, then those of each of its scenes."""
    labels = [setting_text(value) for value in row.settings.values()] or [row.method]
    cells = _metric_cells(row.metrics) | {"Note": _remark(row)}
    if interval := row.intervals.get(HEADLINE):
        cells["95% interval"] = "[{:.3f}, {:.3f}]".format(*interval)
    if gap := row.differences.get(HEADLINE):
        cells["AUC gap"] = "{:+.3f} [{:+.3f}, {:+.3f}]".format(*gap)
    if row.speed is not None:
        cells["Frames/s"] = f"{row.speed:.{0 if row.speed >= 10 else 1}f}"
    yield [row.data, *labels], cells
    for scene, metrics in row.metrics.get("scenes", {}).items():
        yield [f"{row.data}: {scene}", *labels], _metric_cells(metrics)


def _metric_cells(metrics: Mapping[str, Any]) -> dict[str, str]:
    known = [name for name in TITLES if metrics.get(name) is not None]
    cells = {TITLES[name]: f"{metrics[name]:.3f}" for name in known}
    if (spread := metrics.get("seed_sd", {}).get(HEADLINE)) is not None:
        cells[_FIRST] += f" ± {spread:.3f}"
    return cells


def _remark(row: Row) -> str:
    if row.error:
        return "failed"
    if row.best:
        return "best, chosen on test labels"
    gap = row.differences.get(HEADLINE)
    return "within noise" if gap and not gap.clear else ""


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    if (seeds := max(len(row.runs) for row in rows)) > 1:
        yield f"Figures with ± are means over {seeds} seeds, with their standard deviation."
    units = {row.runs[0].record["resampled"] for row in rows if HEADLINE in row.intervals}
    if units:
        yield f"Intervals come from resampling test {' or '.join(sorted(units))}."
    for row in rows:
        if HEADLINE in row.differences:
            baseline = "the best row" if row.settings else row.baseline
            yield f"AUC gap: frame AUC minus that of {baseline}, with its paired 95% interval."
    if any(row.speed for row in rows):
        yield "Frames/s: scoring on one thread, with cached stages counted at their first cost."
    if any(row.best for row in rows):
        yield "The best row was chosen on test labels, so its figures are optimistic."


def _caveats(rows: Sequence[Row]) -> Iterator[str]:
    """Notes, each once: under the data set's name if all its rows share it, else the row's."""
    for row in rows:
        if row.error:
            yield f"{row.method} failed on {row.data}: {row.error}"
        if reason := row.metrics.get("unavailable", {}).get(HEADLINE):
            yield f"{row.data} has no frame AUC: {reason}"
        elif row.runs and HEADLINE not in row.intervals:
            yield f"{row.data} has too little test footage for intervals. Any gap may be noise."
    for data in dict.fromkeys(row.data for row in rows):
        notes = {row.method: row.runs[0].notes for row in rows if row.data == data and row.runs}
        shared = set.intersection(*map(set, notes.values())) if notes else set()
        for method, own in notes.items():
            for note in own:
                yield f"{data}: {note}" if note in shared else f"{method} on {data}: {note}"


def _record(row: Row) -> dict[str, Any]:
    """Every figure of a row at full precision, for the CSV table."""
    record: dict[str, Any] = {"data": row.data, "method": row.method}
    for key, value in row.settings.items():
        record[key] = value if type(value) in (int, float) else setting_text(value)
    record |= {"seeds": len(row.runs), **row.figures, "frames_per_second": row.speed}
    for name, (low, high) in row.intervals.items():
        record |= {f"{name}_low": low, f"{name}_high": high}
    record |= {f"{name}_sd": spread for name, spread in row.metrics.get("seed_sd", {}).items()}
    for name, gap in row.differences.items():
        record |= {"baseline": row.baseline, f"{name}_gap": gap.value}
        record |= {f"{name}_gap_low": gap.low, f"{name}_gap_high": gap.high}
    return record | {"note": _remark(row), "error": row.error}
