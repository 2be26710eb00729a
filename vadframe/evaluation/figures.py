"""The second step of evaluation: clips' summaries to a data set's figures and curves."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from vadframe.arrays import Floats
from vadframe.dataset import Dataset, Outcome, Truth
from vadframe.errors import PluginError
from vadframe.evaluation.summaries import Summary, blamed_on, summarise
from vadframe.evaluation.usable import usable

CURVE_POINTS = 300
_Figures = dict[str, float | str]
"""Text in place of a figure says why there is none."""


def combine(dataset: Dataset, summaries: Mapping[str, Summary]) -> dict[str, Any]:
    """The content of metrics.json, for the clips that have a summary."""
    scenes = clips_by_scene(dataset, summaries)
    joined = [summaries[clip] for clips in scenes.values() for clip in clips]
    by_scene = {}
    if len(scenes) > 1:
        by_scene = {name: _figures([summaries[c] for c in clips]) for name, clips in scenes.items()}
    notes = [*dataset.notes]
    if not joined:
        one_frame = summarise(Outcome("", np.zeros(1), Truth(np.zeros(1, bool))))
        figures: _Figures = dict.fromkeys(_figures([one_frame]), "The data set has no labels.")
    elif by_scene and dataset.average_scenes:
        figures = _mean_of_scenes(by_scene)
        notes.append(
            f"Figures are the mean of {len(scenes)} scenes, as is usual for this data set."
        )
    else:
        figures = _figures(joined)
    for own_notes in ask_metrics("notes", joined):
        notes += own_notes
    return {
        **_numbers(figures),
        "unavailable": {key: why for key, why in figures.items() if isinstance(why, str)},
        **({"scenes": {name: _numbers(own) for name, own in by_scene.items()}} if by_scene else {}),
        "notes": notes,
    }


def curves(dataset: Dataset, summaries: Mapping[str, Summary]) -> dict[str, dict[str, list[float]]]:
    """Points to plot, by the key of the figure that is the area under them."""
    groups = clip_groups(dataset, summaries)
    found: dict[str, list[tuple[Floats, Floats]]] = {}
    for clips in groups:
        for own in ask_metrics("curves", [summaries[clip] for clip in clips]):
            for key, curve in own.items():
                found.setdefault(key, []).append(curve)
    return {key: _plotted(each) for key, each in found.items() if len(each) == len(groups)}


def clips_by_scene(dataset: Dataset, among: Collection[str]) -> dict[str, list[str]]:
    scenes = {s.name: [c.name for c in s.test if c.name in among] for s in dataset.scenes}
    return {name: clips for name, clips in scenes.items() if clips}


def clip_groups(dataset: Dataset, among: Collection[str]) -> list[list[str]]:
    """The sets of clips whose figures are averaged: the scenes, or one set of all clips."""
    scenes = list(clips_by_scene(dataset, among).values())
    if dataset.average_scenes or not scenes:
        return scenes
    return [[clip for clips in scenes for clip in clips]]


def ask_metrics(method: str, summaries: Sequence[Summary], *more: object) -> Iterator[Any]:
    """The answer of each metric that has this method, and a summary of every clip."""
    for name, metric in usable("metric").items():
        if summaries and hasattr(metric, method) and all(name in clip for clip in summaries):
            with blamed_on(name, f"`{method}`"):
                answer = getattr(metric, method)([clip[name] for clip in summaries], *more)
            yield answer


def _figures(summaries: Sequence[Summary]) -> _Figures:
    figures: _Figures = {}
    for own in ask_metrics("combine", summaries):
        for key, value in own.items():
            if key in figures or key in ("unavailable", "scenes", "notes", "seed_sd"):
                raise PluginError(f"A metric gives the key '{key}', which is already in use.")
            if isinstance(value, str):
                figures[key] = value
            elif value is None or not math.isfinite(value):
                figures[key] = "The labels do not allow it."
            else:
                figures[key] = int(value) if isinstance(value, Integral) else float(value)
    return figures


def _mean_of_scenes(scenes: Mapping[str, _Figures]) -> _Figures:
    """Counts are summed. A figure that one scene lacks has no mean."""
    mean: _Figures = {}
    for key in next(iter(scenes.values())):
        values = {name: figures[key] for name, figures in scenes.items()}
        numbers = [value for value in values.values() if not isinstance(value, str)]
        if len(numbers) < len(values):
            name, why = next(pair for pair in values.items() if isinstance(pair[1], str))
            mean[key] = f"{name}: {why}" if numbers else why
        elif all(isinstance(number, int) for number in numbers):
            mean[key] = sum(numbers)
        else:
            mean[key] = sum(numbers) / len(numbers)
    return mean


def _numbers(figures: _Figures) -> dict[str, float | None]:
    return {key: None if isinstance(value, str) else value for key, value in figures.items()}


def _plotted(rising: Sequence[tuple[Floats, Floats]]) -> dict[str, list[float]]:
    """One curve, or the mean height of several, as points evenly spread along its length."""
    x, y = rising[0]
    if len(rising) > 1:
        x = np.linspace(0, 1, 2001)
        y = np.r_[0, np.mean([np.interp(x, *curve) for curve in rising], axis=0)]
        x = np.r_[0, x]
    if len(x) > CURVE_POINTS:
        along = np.linspace(0, x[-1] + y[-1], CURVE_POINTS // 2)
        after = np.searchsorted(x + y, along)
        kept = np.unique(np.clip([after - 1, after], 0, len(x) - 1))
        x, y = x[kept], y[kept]
    return {"x": np.round(x, 5).tolist(), "y": np.round(y, 5).tolist()}
