"""What a piece of work runs with: threads, a cache and progress bars."""

from __future__ import annotations

import copy
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from vadframe.cache import Cache
from vadframe.engine.replay import Recordings
from vadframe.engine.threads import LIBRARY_THREADS, Pool
from vadframe.errors import UserError

if TYPE_CHECKING:
    from rich.progress import Progress

In = TypeVar("In")
Out = TypeVar("Out")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Shared(NamedTuple):
    """What several runs on this runtime will make alike of a clip, and is worth recording."""

    frames: bool = False
    rows: bool = False


class Runtime:
    """Use it as a context manager. None of its settings changes a score."""

    def __init__(
        self,
        jobs: int | None = None,
        cache: bool | Path = True,
        progress: bool = False,
        *,
        cache_features: bool = False,
        shared: Shared | None = None,
    ) -> None:
        """`cache_features` stores every feature table, for sweeps over later stages."""
        if jobs is not None and jobs < 1:
            raise UserError(f"jobs must be at least 1, not {jobs}")
        self.jobs = jobs or available_cores()
        self.cache = Cache(None if cache is True else Path(cache)) if cache else None
        self.cache_features = cache_features
        self.shared, self.recordings = shared or Shared(), Recordings()
        self._shows_progress = progress
        self._bars: Progress | None = None
        self._pool = Pool(self.jobs)
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        if self._shows_progress:
            from vadframe.terminal import progress_bars

            self._bars = self._exit.enter_context(progress_bars())
        self._exit.enter_context(LIBRARY_THREADS)
        self._exit.callback(self.recordings.close)
        self._exit.callback(self._pool.stop)
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    @property
    def available_threads(self) -> int:
        return self._pool.available

    def map(self, function: Callable[[In], Out], items: Iterable[In]) -> list[Out]:
        """Run clips or settings side by side."""
        return list(self._pool.ordered(function, items, eager=True))

    def stream(self, function: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
        """Like `map`, lazily and with few items in hand, on whichever threads are idle."""
        return self._pool.ordered(function, items)

    def stoppable(self, items: Iterable[Out]) -> Iterator[Out]:
        """The items, until an error or Ctrl-C on another thread ends the run."""
        for item in items:
            self._pool.check_running()
            yield item

    @contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """A bar with the time remaining. The value advances it; past its end it starts again."""
        if (bars := self._bars) is None:
            yield lambda _: None
            return
        task, done = bars.add_task(label, total=total), 0

        def advance(amount: int) -> None:
            nonlocal done
            if total and done >= total:
                done = 0
                bars.reset(task)
            done += amount
            bars.advance(task, amount)

        try:
            yield advance
        finally:
            bars.remove_task(task)

    @contextmanager
    def with_some_cache(self) -> Iterator[Runtime]:
        """This runtime, given a temporary cache if it has none."""
        if self.cache:
            yield self
            return
        with tempfile.TemporaryDirectory(prefix="vadframe-", ignore_cleanup_errors=True) as folder:
            other = copy.copy(self)
            other.cache = Cache(Path(folder))
            yield other
