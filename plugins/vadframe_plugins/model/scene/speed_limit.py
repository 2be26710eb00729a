"""A speed limit for each place and heading, learned from normal traffic.

A ratio of speeds has no unit, so it means the same near and far, and at any size or frame rate.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vadframe import Rows, Stage, Surprise, Training
from vadframe.arrays import Floats, Ints
from vadframe_plugins.model.scene import SpeedLimitParams
from vadframe_plugins.model.scene.places import draw_places, layout_of, nearby, places_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADINGS = ("right", "down right", "down", "down left", "left", "up left", "up", "up right")
_ANGLES = np.linspace(0, 2 * np.pi, len(HEADINGS), endpoint=False, dtype=np.float32)[:, None]
SAMPLE, BINS = 300_000, 64
LEAST_LIMIT = 0.1
"""Pixels a frame. Anything slower scores 0, even if nothing moved in the normal footage."""
CRAWL = 0.15
"""Rows below this share of a brisk speed are outlines and leaves, and are no traffic."""
THIN, UNVISITED = 0.05, 0.02
"""At these shares of a busy place's traffic, a place is half trusted and half visited."""
CAUTIONS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
FOLDS, BREACH, TOLERATED = 3, 1.5, 0.003
"""Local limits may add this share of held-out rows to those at `BREACH` times their limit."""


class Survey(NamedTuple):
    """What some footage says of the limits."""

    local: Floats
    """(headings, rows, columns)."""
    broad: Floats
    """(rows, 1), for any heading and from the whole scene."""
    visited: Floats

    def limits(self, caution: float) -> Floats:
        least = np.maximum(caution * self.broad, LEAST_LIMIT)
        return np.asarray(np.maximum(self.local, least), np.float32)


class SpeedLimit(Stage):
    """It reads the columns dx and dy. `limits_` is (headings, rows, columns)."""

    params: SpeedLimitParams

    def fit(self, data: Training[Rows]) -> None:
        rows = data.sample(SAMPLE)
        layout = layout_of(rows.regions)
        speeds = np.hypot(rows["dx"], rows["dy"])
        moving = speeds > LEAST_LIMIT / 2
        if moving.sum() < FOLDS:
            self.limits_ = np.full((len(HEADINGS), *layout), LEAST_LIMIT, np.float32)
            self.visited_, self.caution_ = np.zeros(layout, np.float32), 0.0
            return
        moving &= speeds > CRAWL * np.quantile(speeds[moving], 0.9)
        along = np.vstack([_along_headings(rows), speeds])[:, moving]
        places = places_of(rows.regions)[moving]
        survey = self._survey(along, places, layout)
        caution = self.params.caution
        self.caution_ = self._least_caution(along, places, layout) if caution is None else caution
        self.limits_, self.visited_ = survey.limits(self.caution_), survey.visited

    def surprise(self, rows: Rows) -> Surprise:
        places, along = places_of(rows.regions), _along_headings(rows)
        ratios = _ratios(along, places, self.limits_)
        ratios[along.max(axis=0) < LEAST_LIMIT] = 0

        def why(row: int) -> str:
            heading = HEADINGS[int(along[:, row].argmax())]
            if self.visited_.flat[places[row]] < 0.5:
                return f"motion where there is hardly any, heading {heading}"
            return f"{ratios[row]:.1f} times the usual top speed here, heading {heading}"

        return Surprise(ratios, why=why)

    def draw(self, axes: Axes) -> str:
        draw_places(axes, self.limits_.max(axis=0), "pixels a frame")
        return "The usual top speed at each place, in its fastest heading."

    def _survey(self, along: Floats, places: Ints, layout: tuple[int, int]) -> Survey:
        """`along` has a line for each heading, and a last one with the whole speeds."""
        counts = np.bincount(places, minlength=layout[0] * layout[1]).reshape(layout)
        traffic = nearby(counts, *self.params.reach).astype(np.float64)
        traffic /= np.average(traffic, weights=traffic)
        own = np.stack([self._quantiles(speeds, places, layout) for speeds in along])
        lines = np.stack([_by_row(limits, traffic) for limits in own])
        trusted = (traffic * own + THIN * lines) / (traffic + THIN)
        heading, unvisited = self.params.heading, self.params.unvisited
        visited = traffic / (traffic + UNVISITED)
        local = heading * trusted[:-1] + (1 - heading) * trusted[-1]
        return Survey(local * (unvisited + (1 - unvisited) * visited), lines[-1], visited)

    def _least_caution(self, along: Floats, places: Ints, layout: tuple[int, int]) -> float:
        """A few passers-by leave low limits by chance, which held-out footage then breaks."""
        breaches = np.zeros(len(CAUTIONS))
        for fold in np.array_split(np.arange(len(places)), FOLDS):
            survey = self._survey(np.delete(along, fold, 1), np.delete(places, fold), layout)
            held_out = along[:-1, fold], places[fold]
            breaches += [(_ratios(*held_out, survey.limits(c)) > BREACH).sum() for c in CAUTIONS]
        return float(CAUTIONS[np.argmax(breaches <= breaches[-1] + TOLERATED * len(places))])

    def _quantiles(self, speeds: Floats, places: Ints, layout: tuple[int, int]) -> Floats:
        """(rows, columns), from each place's histogram with those of its surroundings."""
        # Square roots give the slow, distant places bins as fine as they need.
        roots = np.sqrt(np.maximum(speeds, 0))
        width = max(float(np.quantile(roots, 0.999)) * 1.2, LEAST_LIMIT) / BINS
        bins = places * BINS + np.minimum(roots / width, BINS - 1).astype(np.int64)
        counts = np.bincount(bins, minlength=layout[0] * layout[1] * BINS)
        histograms = nearby(counts.reshape(*layout, BINS), *self.params.reach)
        below = histograms.cumsum(axis=-1) - histograms
        wanted = self.params.quantile * histograms.sum(axis=-1, keepdims=True)
        filled = np.clip((wanted - below) / (histograms + 1e-12), 0, 1)
        return np.asarray((filled.sum(axis=-1) * width) ** 2)


def _along_headings(rows: Rows) -> Floats:
    """(headings, N): the part of each velocity that lies along each heading."""
    return np.asarray(np.cos(_ANGLES) * rows["dx"] + np.sin(_ANGLES) * rows["dy"])


def _ratios(along: Floats, places: Ints, limits: Floats) -> Floats:
    """(N,) in the heading in which each row is furthest over its limit."""
    return np.asarray((along / limits.reshape(len(HEADINGS), -1).take(places, axis=1)).max(axis=0))


def _by_row(limits: Floats, traffic: Floats) -> Floats:
    """(rows, 1): a straight line through the limits, since on flat ground size is linear in y."""
    y = np.indices(limits.shape)[0]
    y = y - np.average(y, weights=traffic)
    mean = np.average(limits, weights=traffic)
    slope = np.average(y * limits, weights=traffic) / (np.average(y * y, weights=traffic) + 1e-6)
    return np.asarray(np.maximum(mean + slope * y[:, :1], 0.3 * mean))
