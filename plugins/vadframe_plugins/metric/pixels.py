"""The pixel-level criterion of Mahadevan et al., "Anomaly detection in crowded scenes"."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from vadframe import Outcome
from vadframe_plugins.metric.roc import Roc, RocMetric, Scored, missing_class


class Pixel(RocMetric):
    """An anomalous frame is found once 40% of its true pixels are. A normal one fails on any.

    The mask, not the frame's label, says which of the two a frame is.
    """

    figures: ClassVar = {"pixel_auc": Roc.auc, "pixel_eer": Roc.eer}

    def summarise(self, outcome: Outcome) -> Scored:
        kept = outcome.truth.evaluated
        scores, labels = np.zeros(len(kept)), np.zeros(len(kept), bool)
        if outcome.maps is None or outcome.truth.masks is None:
            return Scored.of(scores, labels, np.zeros_like(kept))
        for frame, (heat, mask) in enumerate(zip(outcome.maps, outcome.truth.masks(), strict=True)):
            inside = heat[mask]
            rank = (2 * len(inside) + 4) // 5  # ⌈0.4 n⌉, free of rounding
            labels[frame] = rank > 0
            scores[frame] = np.partition(inside, -rank)[-rank] if rank else heat.max()
        return Scored.of(scores, labels, kept)

    def why_not(self, clips: Sequence[Scored]) -> str | None:
        if not any(len(clip.frames) for clip in clips):
            return "It needs heat maps and pixel masks."
        return missing_class(clips)
