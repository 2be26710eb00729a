"""Scores as heights and colours, on one scale for a whole method, so that frames compare."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats

STOPS = {  # Level: red, green, blue, opacity. Cool below the threshold, warm above.
    0.04: (40, 70, 220, 0),
    0.25: (30, 120, 245, 110),
    0.498: (40, 205, 235, 135),
    0.502: (255, 226, 50, 150),
    0.72: (255, 126, 20, 160),
    1.00: (222, 18, 52, 170),
}
_PALETTE = np.stack(
    [np.interp(np.arange(256) / 255, [*STOPS], part) for part in zip(*STOPS.values(), strict=True)],
    axis=1,
).astype(np.uint8)
MAP_WIDTH = 480
"""Maps are coloured at about this size. No method resolves more."""


@dataclass(frozen=True)
class Scale:
    """Linear from an ordinary score (0) to the threshold (0.5), then logarithmic to the top (1).

    An anomaly can score a thousand times the threshold, which would flatten a linear scale.
    """

    low: float
    threshold: float | None
    high: float

    @classmethod
    def of(cls, scores: Floats, threshold: float | None) -> Scale:
        low, high = float(np.quantile(scores, 0.02)), float(scores.max())
        if threshold is None:
            return cls(low, None, high)
        if low >= threshold:
            low = threshold - (abs(threshold) or 1) / 2
        return cls(low, threshold, max(high, 2 * threshold - low))

    def level(self, scores: Floats) -> Floats:
        """From 0 to 1."""
        scores = np.clip(scores, self.low, self.high)
        if self.threshold is None:
            return (scores - self.low) / (self.high - self.low or 1)
        unit = self.threshold - self.low
        excess = (scores - self.threshold) / unit
        top = float(np.log1p((self.high - self.threshold) / unit))
        level: Floats = (1 + np.minimum(excess, 0) + np.log1p(np.maximum(excess, 0)) / top) / 2
        return level


def paint_heat(picture: Bytes, heat: Floats, score: float, scale: Scale) -> None:
    """Lay a heat map of any size over an RGB picture, in place.

    Where a scorer averages over places or frames, the map's peak exceeds the frame's `score`. The
    map is then dimmed to match, so that a warm colour always means a score above the threshold.
    """
    heat = _shrunk(heat)
    if (peak := float(heat.max())) > max(score, scale.low):
        excess = np.maximum(heat - scale.low, 0)
        heat = scale.low + excess * (score - scale.low) / (peak - scale.low)
    levels = (scale.level(heat) * 255).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(cv2.LUT(levels, _PALETTE[:, 3].copy()))
    if not width:
        return
    down, across = np.divide(picture.shape[:2], levels.shape)
    part = picture[
        int(y * down) : ceil((y + height) * down), int(x * across) : ceil((x + width) * across)
    ]
    colours = _PALETTE.view(np.uint32)[levels[y : y + height, x : x + width]].view(np.uint8)
    opacity = cv2.cvtColor(colours[..., 3], cv2.COLOR_GRAY2RGB)
    ink = cv2.multiply(cv2.cvtColor(colours, cv2.COLOR_RGBA2RGB), opacity, scale=1 / 255)
    size = part.shape[1::-1]
    cv2.multiply(part, cv2.resize(255 - opacity, size), part, 1 / 255)
    cv2.add(part, cv2.resize(ink, size), part)


def _shrunk(heat: Floats) -> Floats:
    """The highest value of each block, so that a small hot spot survives."""
    step = max(1, heat.shape[1] // MAP_WIDTH)
    for _ in "yx":
        lines = heat[::step].copy()
        for offset in range(1, step):
            rest = heat[offset::step]
            np.maximum(lines[: len(rest)], rest, out=lines[: len(rest)])
        heat = lines.T
    return np.ascontiguousarray(heat)


def draw_box(picture: Bytes, box: Floats, colour: tuple[int, int, int]) -> None:
    """Outline x0, y0, x1, y1 from just outside, with a dark edge that shows on any ground."""
    weight = max(2, round(picture.shape[1] / 400))
    x0, y0, x1, y1 = (round(float(edge)) for edge in box)
    if x1 > x0:
        for room in range(2 * weight, 3 * weight + 1):
            ink = colour if room < 3 * weight else (20, 20, 20)
            cv2.rectangle(picture, (x0 - room, y0 - room), (x1 + room, y1 + room), ink)
