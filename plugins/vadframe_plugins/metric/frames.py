"""Metrics of one score a frame."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from vadframe import Outcome, Stage
from vadframe.arrays import Floats, Ints
from vadframe_plugins.metric.roc import Roc, RocMetric, Scored, missing_class
from vadframe_plugins.metric.tally import Figures, Tally, ratio


def _scored(outcome: Outcome) -> Scored:
    return Scored.of(outcome.scores, outcome.truth.labels, outcome.truth.evaluated)


class Frame(RocMetric):
    """All test frames joined ("micro")."""

    figures: ClassVar = {
        "frame_auc": Roc.auc,
        "frame_eer": Roc.eer,
        "frame_ap": Roc.average_precision,
    }

    summarise = staticmethod(_scored)


class Rescaled(RocMetric):
    """Each clip stretched to [0, 1] first, which uses its future and makes a normal clip alarm."""

    figures: ClassVar = {"rescaled_auc": Roc.auc}

    def summarise(self, outcome: Outcome) -> Scored:
        clip = _scored(outcome)
        if not len(clip.scores):
            return clip
        return clip._replace(scores=(clip.scores - clip.scores.min()) / (np.ptp(clip.scores) or 1))


class Macro(Stage):
    """The mean of the clips' own AUCs. A clip of one class is left out, not padded."""

    summarise = staticmethod(_scored)

    def combine(self, clips: Sequence[Scored]) -> Figures:
        aucs = [Roc([clip]).auc()[0] for clip in clips if not missing_class([clip])]
        return {
            "macro_auc": float(np.mean(aucs)) if aucs else "No clip has frames of both classes.",
            "macro_auc_left_out": len(clips) - len(aucs),
        }

    def resample(
        self, clips: Sequence[Scored], units: Sequence[Ints], counts: Floats
    ) -> dict[str, Floats]:
        total, weight = np.zeros(len(counts)), np.zeros(len(counts))
        for clip, unit in zip(clips, units, strict=True):
            if missing_class([clip]):
                continue
            if np.ptp(unit[clip.frames]) == 0:
                auc, drawn = Roc([clip]).auc(), counts[:, unit[clip.frames[0]]]
            else:
                auc = Roc([clip], Tally([unit], counts)).auc()
                drawn = np.isfinite(auc)
            total += np.nan_to_num(auc) * drawn
            weight += drawn
        return {"macro_auc": ratio(total, weight)}
