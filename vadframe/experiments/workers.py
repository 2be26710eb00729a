"""Where tasks run: on this process's threads, unless a subclass sends them elsewhere."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from vadframe.dataset import Scene
from vadframe.engine.runtime import Runtime
from vadframe.recipe import Recipe

In = TypeVar("In")
Out = TypeVar("Out")

MOST_SETTINGS_AT_ONCE = 4
"""Each holds its own training rows in memory. Further threads help with their clips."""


class Workers:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def prepare(self, recipe: Recipe, scene: Scene) -> None:
        """Threads need no preparation: fitting spreads its own clips over them."""

    def map(
        self, task: Callable[..., Out], shared: Any, calls: Iterable[tuple[Any, ...]]
    ) -> list[Out]:
        """`task(runtime, shared, *call)` for each call. `shared` is a recipe or a method."""
        return self.runtime.map(lambda call: task(self.runtime, shared, *call), calls)

    def each_run(self, make: Callable[[In], None], trials: Sequence[In], sweeping: bool) -> None:
        """The methods of a comparison take turns, so that none slows another's timing."""
        if sweeping:
            in_lanes(make, trials, self.runtime.map, min(self.runtime.jobs, MOST_SETTINGS_AT_ONCE))
        else:
            for trial in trials:
                make(trial)


def in_lanes(
    make: Callable[[In], None], items: Sequence[In], mapper: Callable[..., Any], lanes: int
) -> None:
    """Work through the items, `lanes` at a time. After a failure, no more are started."""
    waiting = deque(items)

    def take() -> list[In]:
        with suppress(IndexError):
            return [waiting.popleft()]
        return []

    def lane(_: int) -> None:
        try:
            while taken := take():
                make(taken[0])
        finally:
            waiting.clear()

    list(mapper(lane, range(lanes)))
