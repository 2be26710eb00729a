"""One pool of threads, shared by settings, clips and chunks.

Threads, because numba, OpenCV, PyAV and torch free the GIL, while a forked worker hangs once its
parent has used them. A pool thread that waits for work it submitted does that work itself, so
nested use neither deadlocks nor starts more threads.
"""

from __future__ import annotations

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

In = TypeVar("In")
Out = TypeVar("Out")

_END: Any = object()


class Pool:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._role = threading.local()
        self._executor = ThreadPoolExecutor(jobs, "vadframe", self._join)
        self._unfinished: set[Future[Any]] = set()
        self._stopped = False

    def ordered(
        self, function: Callable[[In], Out], items: Iterable[In], *, eager: bool = False
    ) -> Iterator[Out]:
        """Like `map`. It reads ahead only while threads are idle, unless it is eager."""
        pending: deque[list[Any]] = deque()
        iterator, exhausted = iter(items), False
        try:
            while pending or not exhausted:
                self.check_running()
                submit = self.jobs > 1 and (
                    eager or max(len(self._unfinished), len(pending)) <= self.jobs
                )
                if exhausted or (pending and not submit):
                    yield self._first_result(function, pending)
                elif (item := next(iterator, _END)) is _END:
                    exhausted = True
                elif submit:
                    pending.append([self._submit(function, item), item])
                else:
                    yield function(item)
        finally:
            for future, _ in pending:
                future.cancel()

    @property
    def available(self) -> int:
        """How many threads the caller has to itself, its own included."""
        return max(1, self.jobs - len(self._unfinished) + getattr(self._role, "in_pool", False))

    def stop(self) -> None:
        """Make running work end at its next chunk, and wait for that."""
        self._stopped = True
        self._executor.shutdown(cancel_futures=True)

    def check_running(self) -> None:
        if self._stopped:
            raise CancelledError

    def _submit(self, function: Callable[..., Out], *arguments: Any) -> Future[Out]:
        future = self._executor.submit(function, *arguments)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _join(self) -> None:
        self._role.in_pool = True

    def _first_result(self, function: Callable[[In], Out], pending: deque[list[Any]]) -> Out:
        if getattr(self._role, "in_pool", False):
            for task in pending:
                if pending[0][0].done():
                    break
                if task[0].cancel():
                    # Its item stays queued until a thread is free, so something must count for it.
                    self._submit(lambda: None)
                    task[0] = Future()
                    task[0].set_result(function(task[1]))
        result: Out = pending[0][0].result()
        pending.popleft()
        return result


class LibraryThreads:
    """Holds BLAS and OpenCV to one thread each while any run is going.

    Their own pools would fight ours, and make sums depend on the number of cores.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._restore = ExitStack()
        self._limited: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._restore.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
        self.refresh()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limited = None
                self._restore.close()

    def refresh(self) -> None:
        """Include libraries that were loaded since."""
        with self._lock:
            if self._users and (loaded := _libraries(len(sys.modules))) is not self._limited:
                self._limited = loaded
                self._restore.enter_context(loaded.limit(limits=1, user_api="blas"))


@lru_cache(maxsize=1)
def _libraries(_modules_loaded: int) -> ThreadpoolController:
    return ThreadpoolController()


LIBRARY_THREADS = LibraryThreads()
