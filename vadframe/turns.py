"""Threads taking turns on a device, without the wait counting as their stage's cost."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_locks: dict[str, threading.Lock] = {}
_thread = threading.local()


@contextmanager
def turn_on(device: str) -> Iterator[None]:
    """One thread at a time for each name, such as "cuda:0"."""
    asked = time.perf_counter()
    with _locks.setdefault(device, threading.Lock()):
        _thread.waited = _waited() + time.perf_counter() - asked
        yield


def clock() -> float:
    """Seconds, which stand still while this thread waits for its turn."""
    return time.perf_counter() - _waited()


def _waited() -> float:
    return float(getattr(_thread, "waited", 0))
