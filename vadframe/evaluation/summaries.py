"""The first step of evaluation: what each metric keeps of one scored clip."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from vadframe.arrays import Array
from vadframe.dataset import Outcome, Truth
from vadframe.errors import PluginError, UserError
from vadframe.evaluation.usable import usable
from vadframe.result import Result

Summary = dict[str, Any]
"""By metric's name."""

REMEMBERED_BYTES = 2**28


def has_places(truth: Truth) -> bool:
    """Whether evaluating the clip needs its heat maps."""
    return truth.masks is not None or truth.tracks is not None


def outcome_of(result: Result, truth: Truth, timed: bool = True) -> Outcome:
    """`timed` is whether the clip's frame rate is known, and so its times real."""
    maps = result.maps if has_places(truth) else None
    times = result.times if timed else None
    return Outcome(result.clip, result.scores, truth, times, result.events, maps)


def summarise(outcome: Outcome) -> Summary:
    """Every registered metric's summary of the clip. It can be pickled."""
    if len(outcome.scores) != len(outcome.truth.labels):
        raise UserError(
            f"Clip '{outcome.clip}' has {len(outcome.scores)} scores, "
            f"but {len(outcome.truth.labels)} labelled frames."
        )
    if not (finite := np.isfinite(outcome.scores)).all():
        raise UserError(f"Clip '{outcome.clip}' has no finite score for frame {finite.argmin()}.")
    shared, summary = _sharing_pictures(outcome), {}
    for name, metric in usable("metric").items():
        with blamed_on(name, f"clip '{outcome.clip}'"):
            summary[name] = metric.summarise(shared)
    return summary


@contextmanager
def blamed_on(metric: str, work: str) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"The metric '{metric}' failed on {work}: {error!r}") from error


def _sharing_pictures(outcome: Outcome) -> Outcome:
    """The same outcome, whose maps and masks are made once for all metrics."""
    # `checked` must not hold the outcome: that cycle would keep the pictures until a collection.
    clip, maps, masks, shapes = outcome.clip, outcome.maps, outcome.truth.masks, set()

    def checked(pictures: Iterable[Array]) -> Iterator[Array]:
        for picture in pictures:
            shapes.add(picture.shape)
            if len(shapes) > 1:
                sizes = " and ".join(f"{shape[1]} × {shape[0]}" for shape in sorted(shapes))
                raise UserError(f"Clip '{clip}': frames and masks differ in size, {sizes}.")
            yield picture

    if maps is not None:
        outcome = replace(outcome, maps=_Remembered(lambda: checked(maps)))
    if masks is not None:
        truth = replace(outcome.truth, masks=_Remembered(lambda: checked(masks())).__iter__)
        outcome = replace(outcome, truth=truth)
    return outcome


class _Remembered:
    """Pictures kept from the first full pass. Too many to keep are made again on each pass."""

    def __init__(self, make: Callable[[], Iterable[Array]]) -> None:
        self._make = make
        self._kept: list[Array] | None = None

    def __iter__(self) -> Iterator[Array]:
        return self._remember() if self._kept is None else iter(self._kept)

    def _remember(self) -> Iterator[Array]:
        kept, size = [], 0
        for picture in self._make():
            size += picture.nbytes
            kept.append(picture)
            if size > REMEMBERED_BYTES:
                kept.clear()
            yield picture
        if size <= REMEMBERED_BYTES:
            self._kept = kept
