"""The report's smaller tables: every figure, and how each result was made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import yaml

from vadframe.experiments.exports import Table
from vadframe.experiments.results import Row
from vadframe.experiments.table import TITLES
from vadframe.reporting.study import Entry, Study

_TITLES = TITLES | {
    "macro_auc_left_out": "Clips left out of macro AUC",
    "pixel_eer": "Pixel EER",
    "rescaled_auc": "AUC with each clip rescaled",
    "true_events": "Labelled events",
    "events_found": "Share of events found",
    "false_alarms": "False alarms",
    "false_alarms_per_hour": "False alarms an hour",
    "false_alarm_time": "Share of normal time in alarm",
    "alarm_delay": "Seconds to the first alarm",
}


def every_figure(study: Study) -> Table:
    """A line for each metric, and a column for each method that is drawn."""
    rows = [entry.row for entry in study.entries]
    known = [name for row in rows for name, value in row.figures.items() if value is not None]
    names = [name for name in dict.fromkeys([*_TITLES, *known]) if name in known]
    reasons = {
        name: reason for row in rows for name, reason in row.metrics.get("unavailable", {}).items()
    }
    missing: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if name not in known:
            missing.setdefault(reason, []).append(_TITLES.get(name, name))

    def line(name: str) -> list[str]:
        places = 3 if max(abs(row.figures.get(name) or 0) for row in rows) < 10 else 1
        return [_TITLES.get(name, name), *(_cell(row, name, places) for row in rows)]

    return Table(
        header=["Metric", *(row.method for row in rows)],
        rows=[line(name) for name in names],
        text_columns=[0],
        notes=[f"{', '.join(titles)}: {reason}" for reason, titles in missing.items()],
    )


def _cell(row: Row, name: str, places: int) -> str:
    """The figure, then on lines of their own its interval and its paired difference."""
    value = row.figures.get(name)
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    lines = [f"{value:.{places}f}"]
    if interval := row.intervals.get(name):
        lines.append("[{1:.{0}f}, {2:.{0}f}]".format(places, *interval))
    if gap := row.differences.get(name):
        lines.append("gap {1:+.{0}f} [{2:+.{0}f}, {3:+.{0}f}]".format(places, *gap))
    return "\n".join(lines)


def making(entry: Entry) -> dict[str, Any]:
    record = entry.run.record
    recipe = dict(record.get("recipe") or {})
    stages = [
        [stage, f"{cost['uncached_seconds']:.2f}", "yes" if cost["cached"] else "no"]
        for stage, cost in record.get("timings", {}).get("score", {}).items()
    ]
    description = recipe.pop("description", "") if recipe else "Scores from another tool."
    text = yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return {
        "entry": entry,
        "description": description,
        "recipe": text if recipe else "",
        "seeds": [run.record["seed"] for run in entry.row.runs] if recipe else [],
        "timings": Table(["Scoring stage", "Seconds, uncached", "From cache"], stages, [0]),
    }


def listed(names: Sequence[str], plural: str) -> str:
    """'a, b and c', or a count where that would be long."""
    if len(names) > 3 or (len(names) > 1 and sum(map(len, names)) > 50):
        return f"{len(names)} {plural}"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
