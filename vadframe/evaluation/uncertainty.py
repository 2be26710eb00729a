"""How much figures would move on other test footage: a bootstrap over clips.

Neighbouring frames are far from independent, so frames are never drawn singly. The draws depend
only on the data set and the seed, which pairs those of any two methods.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe.dataset import Dataset, Truth
from vadframe.evaluation.figures import ask_metrics, clip_groups
from vadframe.evaluation.summaries import Summary

Draws = dict[str, Floats]
"""Each figure in each resampling, NaN where the drawn footage does not allow it."""

DRAWS = 1000
FEWEST_UNITS = 5
"""Fewer clips than this are cut into blocks, and fewer blocks give no interval."""
BLOCKS = 20
SHORTEST_BLOCK = 50
MOST_UNDEFINED = 0.1


def resample(dataset: Dataset, summaries: Mapping[str, Summary], seed: int = 0) -> Draws:
    """The figures of the metrics that have `resample`, on footage drawn with replacement."""
    random = np.random.default_rng(seed)
    groups: list[Draws] = []
    for clips in clip_groups(dataset, summaries):
        units, count = _units([dataset.truth[clip] for clip in clips])
        if count < FEWEST_UNITS:
            return {}
        counts = random.multinomial(count, np.full(count, 1 / count), DRAWS).astype(np.float64)
        answers = ask_metrics("resample", [summaries[clip] for clip in clips], units, counts)
        groups.append({key: values for own in answers for key, values in own.items()})
    return {key: np.mean([group[key] for group in groups], axis=0) for key in _shared(groups)}


def resampling_unit(dataset: Dataset) -> Literal["clips", "blocks"]:
    groups = clip_groups(dataset, dataset.truth)
    whole = all(_enough_clips([dataset.truth[clip] for clip in clips]) for clips in groups)
    return "clips" if whole else "blocks"


def intervals(draws: Mapping[str, Floats]) -> dict[str, tuple[float, float]]:
    """The middle 95% of each figure's draws, unless too many of them are undefined."""
    found = {}
    for key, values in draws.items():
        if np.isnan(values).mean() <= MOST_UNDEFINED:
            low, high = np.nanpercentile(values, (2.5, 97.5))
            found[key] = float(low), float(high)
    return found


def differences(
    metrics_a: Mapping[str, Any],
    draws_a: Mapping[str, Floats],
    metrics_b: Mapping[str, Any],
    draws_b: Mapping[str, Floats],
) -> dict[str, dict[str, float | bool]]:
    """A minus B on one data set, draw by draw. A difference is "clear" if its interval lacks 0."""
    paired = {key: draws_a[key] - draws_b[key] for key in _shared([draws_a, draws_b])}
    return {
        key: {
            "difference": metrics_a[key] - metrics_b[key],
            "low": low,
            "high": high,
            "clear": low > 0 or high < 0,
        }
        for key, (low, high) in intervals(paired).items()
        if metrics_a.get(key) is not None and metrics_b.get(key) is not None
    }


def over_seeds(
    metrics: Sequence[Mapping[str, Any]], draws: Sequence[Mapping[str, Floats]]
) -> tuple[dict[str, Any], Draws]:
    """The mean of one method's runs. Each draw resamples the seeds too."""
    if len(metrics) == 1:
        return dict(metrics[0]), dict(draws[0])
    mean = _mean(metrics)
    numbers = [key for key, value in mean.items() if isinstance(value, int | float)]
    mean["seed_sd"] = {key: float(np.std([m[key] for m in metrics], ddof=1)) for key in numbers}
    mean["unavailable"] = {k: why for m in metrics for k, why in m.get("unavailable", {}).items()}
    chosen = np.random.default_rng(len(draws)).integers(len(draws), size=(len(draws), DRAWS))
    return mean, {
        key: np.take_along_axis(np.array([run[key] for run in draws]), chosen, axis=0).mean(axis=0)
        for key in _shared(draws)
    }


def _mean(runs: Sequence[Any]) -> Any:
    """Of numbers, or key by key. What is null in any run is null."""
    if any(run is None for run in runs):
        return None
    if isinstance(runs[0], Mapping):
        return {key: _mean([run[key] for run in runs]) for key in _shared(runs)}
    if isinstance(runs[0], int | float) and len(set(runs)) > 1:
        return sum(runs) / len(runs)
    return runs[0]


def _shared(mappings: Sequence[Mapping[str, Any]]) -> list[str]:
    return [key for first in mappings[:1] for key in first if all(key in m for m in mappings)]


def _enough_clips(truths: Sequence[Truth]) -> bool:
    return sum(bool(truth.evaluated.any()) for truth in truths) >= FEWEST_UNITS


def _units(truths: Sequence[Truth]) -> tuple[list[Ints], int]:
    """For each clip, the unit that each of its frames is drawn with; and how many there are."""
    kept, whole = [np.flatnonzero(truth.evaluated) for truth in truths], _enough_clips(truths)
    length = max(sum(map(len, kept)) / BLOCKS, SHORTEST_BLOCK)
    units: list[Ints] = []
    count = 0
    for truth, frames in zip(truths, kept, strict=True):
        unit = np.zeros(len(truth.labels), np.int64)
        if len(frames):
            blocks = 1 if whole else max(round(len(frames) / length), 1)
            unit[frames] = count + np.arange(len(frames)) * blocks // len(frames)
            count += blocks
        units.append(unit)
    return units, count
