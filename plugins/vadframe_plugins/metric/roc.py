"""The ROC curve of scored frames, and the figures read from it."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from vadframe import Stage
from vadframe.arrays import Bools, Floats, Ints
from vadframe_plugins.metric.tally import Figures, Tally, area, ratio


class Scored(NamedTuple):
    """One clip's evaluated frames."""

    frames: Ints
    scores: Floats
    labels: Bools

    @classmethod
    def of(cls, scores: Floats, labels: Bools, kept: Bools) -> Self:
        return cls(np.flatnonzero(kept), np.asarray(scores, np.float64)[kept], labels[kept])


def missing_class(clips: Sequence[Scored]) -> str | None:
    """Why these clips have no ROC curve, if they have none."""
    if not any(clip.labels.any() for clip in clips):
        return "No evaluated frame is anomalous."
    if all(clip.labels.all() for clip in clips):
        return "No evaluated frame is normal."
    return None


class Roc:
    """Rates at falling thresholds, (draws, thresholds). Each figure is (draws,)."""

    def __init__(self, clips: Sequence[Scored], tally: Tally | None = None) -> None:
        tally = tally or Tally()
        # The curve only turns at an anomalous frame's score: take the points before and after each.
        turns = tally.levels(np.concatenate([clip.scores[clip.labels] for clip in clips]))
        levels = np.r_[np.inf, np.column_stack([np.nextafter(turns, np.inf), turns]).flat, -np.inf]
        self._false, self._true = (
            tally.reaching(
                levels,
                [clip.frames[clip.labels == label] for clip in clips],
                [clip.scores[clip.labels == label] for clip in clips],
            )
            for label in (False, True)
        )
        self.false_rate = ratio(self._false, self._false[:, -1:])
        self.true_rate = ratio(self._true, self._true[:, -1:])

    def auc(self) -> Floats:
        heights = (self.true_rate[:, 1:] + self.true_rate[:, :-1]) / 2
        return area(np.diff(self.false_rate), heights)

    def eer(self) -> Floats:
        gap = self.false_rate - (1 - self.true_rate)
        draw, after = np.arange(len(gap)), np.argmax(gap >= 0, axis=1)
        share = ratio(gap[draw, after], gap[draw, after] - gap[draw, after - 1])
        low, high = self.false_rate[draw, after - 1], self.false_rate[draw, after]
        crossing: Floats = high - share * (high - low)
        return crossing

    def average_precision(self) -> Floats:
        precision = self._true / np.maximum(self._true + self._false, 1)
        return area(np.diff(self.true_rate), precision[:, 1:])

    def points(self) -> tuple[Floats, Floats]:
        return self.false_rate[0], self.true_rate[0]


class RocMetric(Stage):
    """Figures read from one ROC curve. A subclass says how frames are scored."""

    figures: ClassVar[dict[str, Callable[[Roc], Floats]]]
    """The first one's key also names the curve."""

    def why_not(self, clips: Sequence[Scored]) -> str | None:
        return missing_class(clips)

    def combine(self, clips: Sequence[Scored]) -> Figures:
        if reason := self.why_not(clips):
            return dict.fromkeys(self.figures, reason)
        return {key: float(values[0]) for key, values in self._read(Roc(clips)).items()}

    def resample(
        self, clips: Sequence[Scored], units: Sequence[Ints], counts: Floats
    ) -> dict[str, Floats]:
        return {} if self.why_not(clips) else self._read(Roc(clips, Tally(units, counts)))

    def curves(self, clips: Sequence[Scored]) -> dict[str, tuple[Floats, Floats]]:
        return {} if self.why_not(clips) else {next(iter(self.figures)): Roc(clips).points()}

    def _read(self, roc: Roc) -> dict[str, Floats]:
        return {key: figure(roc) for key, figure in self.figures.items()}
