"""The figures of one data set, sized for a two-column paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vadframe.experiments.results import HEADLINE, Row
from vadframe.experiments.table import TITLES, setting_text
from vadframe.reporting.figures import COLUMN, DPI, PAGE, wrapped
from vadframe.reporting.gallery import Tile, number
from vadframe.reporting.moments import spans
from vadframe.reporting.study import COLOURS, Study
from vadframe.reporting.timelines import highest_of_each

_RATES = "False positive rate", "True positive rate"
_CURVES = {  # File name, title and axes.
    HEADLINE: ("roc", "Frame ROC", *_RATES),
    "pixel_auc": ("pixel-roc", "Pixel ROC, 40% rule", *_RATES),
    "rbdc": ("rbdc", "Regions found (RBDC)", "False regions per frame", "Regions found"),
    "tbdc": ("tbdc", "Tracks found (TBDC)", "False regions per frame", "Tracks found"),
}
_DASHES = ("-", (0, (5, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1)))  # For print in grey.
_GREY = "#8a8f98"
_RANKED_ROWS = 12


class Chart(NamedTuple):
    key: str
    title: str
    figure: Figure


def charts(study: Study) -> Iterator[Chart]:
    """Those that the labels allow."""
    for metric, (key, title, *labels) in _CURVES.items():
        if any(metric in entry.run.curves for entry in study.entries):
            yield Chart(key, title, _curves(study, metric, *labels))
        if metric == HEADLINE:
            yield from _rankings(study)


def _rankings(study: Study) -> Iterator[Chart]:
    rows = [row for row in study.rows if row.metrics.get(HEADLINE) is not None]
    if len(rows) < 2:
        return
    ranked = sorted(rows, key=lambda row: -row.metrics[HEADLINE])[:_RANKED_ROWS]
    which = "" if len(ranked) == len(rows) else f", the best {len(ranked)} of {len(rows)}"
    figures = [(row, row.metrics[HEADLINE], row.intervals.get(HEADLINE)) for row in ranked]
    spread = " with 95% intervals" if any(interval for *_, interval in figures) else ""
    title = f"Frame AUC{spread}{which}"
    yield Chart("auc", title, _dots(study, figures, TITLES[HEADLINE]))
    if paired := [(row, gap) for row in ranked if (gap := row.differences.get(HEADLINE))]:
        baseline = "the best row" if rows[0].settings else paired[0][0].baseline
        gaps = [(row, gap.value, (gap.low, gap.high)) for row, gap in paired]
        figure = _dots(study, gaps, wrapped(f"Frame AUC minus that of {baseline}", 36))
        figure.axes[0].axvline(0, color="black", linewidth=0.7)
        yield Chart("auc-gaps", "Paired differences: across zero is noise", figure)
    for nth, setting in enumerate(rows[0].settings, 1):
        yield Chart(f"setting-{nth}", f"Frame AUC by {setting}", _effect(rows, setting))


def _curves(study: Study, metric: str, across: str, up: str) -> Figure:
    entries = [entry for entry in study.entries if metric in entry.run.curves]
    labels = [f"{wrapped(entry.name, 44)} ({entry.run.metrics[metric]:.3f})" for entry in entries]
    columns = 2 if max(map(len, labels)) <= 24 else 1
    height = 2.95 + sum(0.05 + 0.11 * len(label.splitlines()) for label in labels[::columns])
    figure = Figure((COLUMN, height))
    axes = figure.add_axes((0.15, (height - 2.5) / height, 0.81, 2.42 / height))
    lines = []
    for entry, dashes in zip(entries, cycle(_DASHES)):
        curve = entry.run.curves[metric]
        x, y = curve["x"], curve["y"]
        lines += axes.plot(x, y, color=entry.colour, linestyle=dashes, clip_on=False, zorder=3)
    if metric == HEADLINE:
        axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.5)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
    axes.grid()
    figure.legend(lines, labels, loc="lower center", ncols=columns, frameon=False, borderaxespad=0)
    return figure


def _dots(
    study: Study, points: Sequence[tuple[Row, float, tuple[float, float] | None]], label: str
) -> Figure:
    colours = {entry.name: entry.colour for entry in study.entries}
    names = [wrapped(_short_name(row), 24) for row, _, _ in points]
    pitch = 0.14 + 0.11 * max(len(name.splitlines()) for name in names)
    figure = Figure((COLUMN, max(0.7 + pitch * len(points), 1.6)), layout="constrained")
    axes = figure.add_subplot()
    for line, (row, value, interval) in enumerate(points):
        colour = colours.get(row.method, _GREY)
        if interval:
            axes.plot(interval, [line, line], color=colour)
        axes.plot(value, line, "o", color=colour, markersize=4.5)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
    axes.set_ylabel(wrapped(", ".join(points[0][0].settings), int(figure.get_figheight() * 14)))
    axes.locator_params("x", nbins=4)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


def _short_name(row: Row) -> str:
    return ", ".join(map(setting_text, row.settings.values())) or row.method


def _effect(rows: Sequence[Row], setting: str) -> Figure:
    """A line through each set of rows that differ in this setting alone."""
    values = [*dict.fromkeys(setting_text(row.settings[setting]) for row in rows)]
    lines: dict[str, list[Row]] = {}
    for row in rows:
        lines.setdefault(repr({**row.settings, setting: None}), []).append(row)
    figure = Figure((COLUMN, 2.6), layout="constrained")
    axes = figure.add_subplot()
    for line in lines.values():
        best = any(row.best for row in line)
        axes.plot(
            [values.index(setting_text(row.settings[setting])) for row in line],
            [row.metrics[HEADLINE] for row in line],
            "o-",
            color=COLOURS[0] if best else "#b8bcc4",
            linewidth=1.3 if best else 0.6,
            markersize=3.5 if best else 2,
            zorder=3 if best else 2,
        )
    ticks = range(0, len(values), ceil(len(values) / 10))
    names = [wrapped(values[tick], 22) for tick in ticks]
    crowded = max(map(len, names)) * len(names) > 44
    axes.set_xticks(ticks, names, rotation=35 * crowded, ha="right" if crowded else "center")
    axes.set(xlabel=wrapped(setting, 48), ylabel=TITLES[HEADLINE])
    axes.grid(axis="y")
    return figure


def joined_timeline(study: Study) -> Figure:
    """Every test frame, clip after clip, with a lane for each method."""
    clips = study.clips
    starts = np.cumsum([0, *(len(scored.scores) for scored in clips.values())])
    step = ceil(starts[-1] / 3000)
    truth = [
        (start + span.start, len(span))
        for start, scored in zip(starts, clips.values(), strict=False)
        for span in spans(scored.labels)
    ]
    height = 0.45 + 0.85 * len(study.entries)
    figure = Figure((PAGE, height))
    margins = {"left": 0.085, "right": 0.98, "top": 1 - 0.2 / height, "bottom": 0.42 / height}
    lanes = figure.subplots(
        len(study.entries), squeeze=False, gridspec_kw=margins | {"hspace": 0.4}
    )
    for axes, entry in zip(lanes[:, 0], study.entries, strict=True):
        scales = [entry.scale(name) for name in clips]
        levels = [entry.scale(name).level(entry.clips[name].scores) for name in clips]
        axes.broken_barh(truth, (0, 1), color="#f9dcd9", linewidth=0)
        if len(clips) <= 60:
            axes.vlines(starts[1:-1], 0, 1, color="#cfd2d8", linewidth=0.4)
        heights = highest_of_each(np.concatenate(levels), step)
        axes.plot(np.arange(len(heights)) * step, heights, color=entry.colour, linewidth=0.6)
        marks = {0: scales[0].low, 0.5: scales[0].threshold, 1: scales[0].high}
        ticks = {at: number(score) for at, score in marks.items() if score is not None}
        axes.set_yticks([*ticks], [*ticks.values()] if len(set(scales)) == 1 else [])
        if 0.5 in ticks:
            axes.axhline(0.5, color="black", linewidth=0.5, linestyle=(0, (4, 3)))
        axes.set(xlim=(0, starts[-1]), ylim=(0, 1.02))
        axes.set_title(wrapped(entry.name, 110), loc="left", pad=3, y=1)
    for axes in lanes[:-1, 0]:
        axes.set_xticks([])
    lanes[-1, 0].set_xlabel("Test frame, clip after clip")
    return figure


def contact_sheet(strips: Sequence[tuple[str, Sequence[Tile]]]) -> Figure | None:
    """A row for each named moment, and a column for each method that has heat maps."""
    pictures = [tile.picture for _, tiles in strips for tile in tiles if tile.picture is not None]
    if not pictures:
        return None
    columns = [
        column
        for column in zip(*(tiles for _, tiles in strips), strict=True)
        if any(tile.picture is not None for tile in column)
    ]
    across = PAGE / max(len(columns), 4 if len(strips) > 1 else 2)
    down = across * max(picture.shape[0] / picture.shape[1] for picture in pictures)
    titles = [wrapped(column[0].title, int(across * 15)) for column in columns]
    top = 0.08 + 0.13 * max(len(title.splitlines()) for title in titles)
    width, height = across * len(columns), top + len(strips) * (down + 0.16)
    figure = Figure((width, height))
    sheet = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    sheet.set_axis_off()
    for nth, (column, title) in enumerate(zip(columns, titles, strict=True)):
        sheet.text((nth + 0.5) * across, top - 0.05, title, ha="center", va="bottom")
        for line, (tile, (name, _)) in enumerate(zip(column, strips, strict=True)):
            caption = wrapped(tile.verdict if nth else name, int(across * 21)).partition("\n")[0]
            _place(sheet, tile, caption, nth * across, top + line * (down + 0.16), across)
    return figure


def _place(sheet: Axes, tile: Tile, caption: str, left: float, top: float, width: float) -> None:
    if tile.picture is not None:
        bottom = top + (width - 0.04) * tile.picture.shape[0] / tile.picture.shape[1]
        extent = (left + 0.02, left + width - 0.02, bottom, top)
        zoom = min(1, width * DPI / tile.picture.shape[1])
        pixels = cv2.resize(tile.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        sheet.imshow(pixels, extent=extent, aspect="auto", interpolation="none")
        sheet.text(left + width / 2, bottom + 0.03, caption, ha="center", va="top", fontsize=6)
