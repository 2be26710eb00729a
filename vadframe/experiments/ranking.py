"""Rows side by side: means over seeds, the best setting, and paired differences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vadframe import evaluation
from vadframe.experiments.measuring import with_intervals
from vadframe.experiments.results import HEADLINE, Difference, Row


def ranked(rows: Sequence[Row], choose_best: bool) -> list[Row]:
    """One data set's rows with their figures, each measured against the best row or the first."""
    done = {
        row.method: evaluation.over_seeds(
            [r.metrics for r in row.runs], [r.draws for r in row.runs]
        )
        for row in rows
        if row.runs
    }
    heights = {name: metrics.get(HEADLINE) for name, (metrics, _) in done.items()}
    rated = [name for name, height in heights.items() if height is not None]
    if not rated:
        baseline = None
    else:
        baseline = max(rated, key=lambda name: heights[name] or 0) if choose_best else rated[0]

    def completed(row: Row) -> Row:
        row = replace(row, metrics=with_intervals(*done[row.method]))
        if baseline in (None, row.method):
            return replace(row, best=bool(baseline) if choose_best else row.best)
        gaps = evaluation.differences(*done[row.method], *done[baseline])
        differences = {k: Difference(g["difference"], g["low"], g["high"]) for k, g in gaps.items()}
        return replace(row, baseline=baseline, differences=differences)

    return [completed(row) if row.runs else row for row in rows]
