"""From the branches' verdicts to one score, one place and one reason a frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe.engine.branches import Verdict, checked
from vadframe.engine.job import Job, read_only
from vadframe.engine.parts import Part
from vadframe.engine.windows import surround

RARE = 0.99
"""The quantile of held-out normal scores that calibration maps to 1."""


@dataclass(frozen=True)
class Calibration:
    """Puts the branches on a common scale: (score - centre) * gain."""

    centres: Floats
    gains: Floats

    @classmethod
    def learn(cls, scores: Floats, weights: Sequence[float]) -> Calibration:
        """From (B, T) held-out scores. A single branch keeps its own units."""
        if len(weights) == 1:
            return cls(np.zeros(1), np.ones(1))
        centres, rare, highest = np.quantile(scores, [0.5, RARE, 1], axis=1)
        least = 1e-6 * np.maximum(1, np.abs(centres))
        spreads = (
            np.select(
                [rare - centres > least, highest - centres > least], [rare, highest], centres + 1
            )
            - centres
        )
        return cls(centres, np.asarray(weights) / spreads)

    def apply(self, scores: Floats) -> Floats:
        """(B, T) to (B, T)."""
        return (scores - self.centres[:, None]) * self.gains[:, None]


def fuse(scorer: Part, values: Floats) -> Floats:
    """(B, ...) to (...)."""
    if not hasattr(scorer.stage, "fuse"):
        return np.asarray(values.max(axis=0))
    return checked(scorer.stage.fuse(read_only(values)), values.shape[1:], "fused scores")


def smooth(scorer: Part, padded: Floats) -> Floats:
    """Scores with the scorer's window on both sides, to smoothed scores without it."""
    if hasattr(scorer.stage, "smooth"):
        smoothed = np.asarray(scorer.stage.smooth(read_only(padded)))
        if smoothed.shape != padded.shape:
            raise ValueError(f"the smoothed scores have shape {smoothed.shape}, not {padded.shape}")
        padded = smoothed
    core = padded[scorer.window.back : len(padded) - scorer.window.ahead]
    return checked(core, core.shape, "smoothed scores")


@dataclass(frozen=True)
class Scored:
    """The frames of one chunk, scored. Places are in the stages' pixels."""

    numbers: Ints
    scores: Floats
    branch_scores: Floats
    """(B, T), calibrated."""
    verdicts: Sequence[Verdict]
    calibration: Calibration
    scorer: Part

    def __len__(self) -> int:
        return len(self.numbers)

    def peaks(self) -> tuple[Ints, Ints]:
        """For each frame, the strongest branch that has a region there and its row, or row -1."""
        rows = np.stack([_strangest_rows(verdict) for verdict in self.verdicts])
        branches = np.where(rows < 0, -np.inf, self.branch_scores).argmax(axis=0)
        return branches, rows[branches, np.arange(len(self))]

    def boxes(self) -> Floats:
        """(T, 4): each frame's strangest region, or NaN."""
        branches, rows = self.peaks()
        boxes = np.full((len(self), 4), np.nan, np.float32)
        for nth, verdict in enumerate(self.verdicts):
            frames = (branches == nth) & (rows >= 0)
            boxes[frames] = verdict.regions.boxes_of(rows[frames])
        return boxes

    def heat(self, nth: int) -> Floats:
        """(H, W) for the nth frame."""
        layers = [self._layer(branch, nth) for branch in range(len(self.verdicts))]
        if len(layers) == 1:
            return layers[0]
        with self.scorer.blame("on a heat map"):
            return np.asarray(fuse(self.scorer, np.stack(layers)), np.float32)

    def hot_spot(self, branch: int, nth: int, threshold: float) -> Floats:
        """The box of the connected area around a peak, since a region is often only part of it."""
        heat = self._layer(branch, nth)
        y, x = np.unravel_index(heat.argmax(), heat.shape)
        peak, usual = heat[y, x], np.median(heat[::4, ::4])
        level = np.clip(threshold, usual + 0.1 * (peak - usual), usual + 0.5 * (peak - usual))
        hot = (heat >= min(level, peak)).astype(np.uint8)
        _, areas, extents, _ = cv2.connectedComponentsWithStats(hot)
        left, top, width, height = extents[areas[y, x], :4]
        return np.array([left, top, left + width, top + height], np.float32)

    def _layer(self, branch: int, nth: int) -> Floats:
        verdict = self.verdicts[branch]
        layer = verdict.regions.paint(verdict.surprise.values, nth)
        if np.isneginf(layer.min()):
            uncovered = np.isneginf(layer)
            layer[uncovered] = layer[~uncovered].min(initial=0)
        if len(self.verdicts) == 1:
            return layer
        centre, gain = self.calibration.centres[branch], self.calibration.gains[branch]
        return (layer - np.float32(centre)) * np.float32(gain)


def scored(
    verdicts: Iterable[tuple[Ints, list[Verdict]]], calibration: Calibration, scorer: Part, job: Job
) -> Iterator[Scored]:
    """Calibrate, fuse and smooth one segment."""

    def fused() -> Iterator[Scored]:
        for numbers, each in verdicts:
            branch_scores = calibration.apply(np.stack([verdict.scores for verdict in each]))
            with job.running(scorer):
                scores = fuse(scorer, branch_scores)
            yield Scored(numbers, scores, branch_scores, each, calibration, scorer)

    for around in surround(fused(), scorer.window):
        joined = np.concatenate([piece.scores[part] for piece, part in around.pieces])
        with job.running(scorer):
            scores = smooth(scorer, joined[around.padded(scorer.window)])
        yield replace(around.block, scores=scores)


def _strangest_rows(verdict: Verdict) -> Ints:
    frames = verdict.regions.by_frame(verdict.surprise.values)
    starts = verdict.regions.offsets[:-1]
    if isinstance(frames, np.ndarray):
        return np.asarray(starts + frames.argmax(axis=1))
    each = zip(starts, frames, strict=True)
    return np.array([start + frame.argmax() if len(frame) else -1 for start, frame in each])
