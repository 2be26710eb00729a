"""Where the time went."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from vadframe.turns import clock

Item = TypeVar("Item")

_LOCK = threading.RLock()  # Collecting an abandoned `each` takes it, perhaps while it is held.
_END: Any = object()


class Timings:
    """Seconds by stage, added up over threads, with what cached results had cost at first."""

    def __init__(self) -> None:
        self._stages: dict[str, list[float]] = {}

    def add(self, stage: str, seconds: float, first_cost: float | None = None) -> None:
        """`first_cost` is given for a result that came from the cache."""
        computed = first_cost is None
        self._add(stage, [seconds, seconds if first_cost is None else first_cost, computed])

    @contextmanager
    def measure(self, stage: str) -> Iterator[None]:
        start = clock()
        yield
        self.add(stage, clock() - start)

    def each(self, stage: str, items: Iterable[Item]) -> Iterator[Item]:
        """The items, counting the time that it takes to produce them."""
        iterator, seconds = iter(items), 0.0
        try:
            while True:
                start = clock()
                item = next(iterator, _END)
                seconds += clock() - start
                if item is _END:
                    return
                yield item
        finally:
            self.add(stage, seconds)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """By stage. `cached` is true if none of its results had to be computed."""
        return {
            stage: {"seconds": seconds, "uncached_seconds": uncached, "cached": not computed}
            for stage, (seconds, uncached, computed) in self._stages.items()
        }

    def include(self, other: Timings, *, replayed: bool = False) -> None:
        """Work that was only replayed counts as cached."""
        for stage, amounts in other._stages.items():
            self._add(stage, [0, amounts[1], 0] if replayed else amounts)

    def __add__(self, other: Timings) -> Timings:
        total = Timings()
        total.include(self)
        total.include(other)
        return total

    def _add(self, stage: str, amounts: list[float]) -> None:
        with _LOCK:
            before = self._stages.get(stage, (0.0, 0.0, 0.0))
            self._stages[stage] = [a + b for a, b in zip(before, amounts, strict=True)]
