"""The checks of metrics."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np

from vadframe.dataset import Outcome, Truth
from vadframe.result import Event
from vadframe.testing.subject import Subject

_FRAMES = np.arange(40)
_SOME, _NONE, _ALL = (_FRAMES >= 10) & (_FRAMES < 25), _FRAMES < 0, _FRAMES >= 0


def defined_figures(subject: Subject) -> None:
    """Each figure is finite, or None or a reason, also where the labels have one class only."""
    for labels in ([_SOME, _NONE], [_NONE], [_ALL]):
        for complete in (True, False):
            outcomes = [_outcome(nth, each, complete) for nth, each in enumerate(labels)]
            for name, figure in _figures(subject, outcomes).items():
                if not isinstance(figure, str | None) and not np.isfinite(figure):
                    raise AssertionError(f"'{name}' is {figure}. Give None where there is none.")


def ignored_frames(subject: Subject) -> None:
    """The scores of frames in `truth.ignored` change no figure."""
    outcomes = [_outcome(0, _SOME, complete=False) for _ in range(2)]
    outcomes[1].scores[-5:] = 100
    if _figures(subject, outcomes[:1]) != _figures(subject, outcomes[1:]):
        raise AssertionError("ignored frames changed a figure. Select `truth.evaluated`.")


CHECKS = (defined_figures, ignored_frames)


def _figures(subject: Subject, outcomes: list[Outcome]) -> Mapping[str, Any]:
    metric = subject.entry.build(**subject.params)
    # Summaries travel between machines.
    summaries = [pickle.loads(pickle.dumps(metric.summarise(each))) for each in outcomes]
    return dict(metric.combine(summaries))


def _outcome(seed: int, labels: Any, complete: bool) -> Outcome:
    """A complete outcome has times, events and maps; one from another tool has scores alone."""
    rng = np.random.default_rng(seed)
    scores, ignored = rng.normal(labels), len(_FRAMES) - 5 <= _FRAMES
    if not complete:
        return Outcome(f"clip {seed}", scores, Truth(labels, ignored))
    masks = np.zeros((len(labels), 12, 16), bool)
    masks[labels, 2:8, 3:9] = True
    maps = list(rng.normal(masks).astype(np.float32))
    event = Event(12, 20, 1.2, 2.0, 15, 3.0, (3, 2, 9, 8), "main", "unusual speed")
    truth = Truth(labels, ignored, masks.copy)
    return Outcome(f"clip {seed}", scores, truth, _FRAMES / 10, [event], maps)
