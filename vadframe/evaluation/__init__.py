"""From scores and labels to figures, with their uncertainty."""

from vadframe.evaluation.figures import combine, curves
from vadframe.evaluation.outside import Pad, read_scores
from vadframe.evaluation.summaries import Summary, has_places, outcome_of, summarise
from vadframe.evaluation.uncertainty import (
    Draws,
    differences,
    intervals,
    over_seeds,
    resample,
    resampling_unit,
)

__all__ = [
    "Draws",
    "Pad",
    "Summary",
    "combine",
    "curves",
    "differences",
    "has_places",
    "intervals",
    "outcome_of",
    "over_seeds",
    "read_scores",
    "resample",
    "resampling_unit",
    "summarise",
]
