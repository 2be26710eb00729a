"""Streams that are read several times, computed once and kept in a temporary file."""

from __future__ import annotations

import pickle
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import IO, Any, Generic, TypeVar

from vadframe.cache import SPARE_DISK_BYTES

Item = TypeVar("Item")

MAX_BYTES = 20 * 10**9


class Spool:
    """A nameless file that only this process reads, and that no kill can leave behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._size = 0
        self._room = 0

    def write(self, item: object) -> tuple[int, int] | None:
        """Where the item now is, or None if it cannot be kept."""
        try:
            data = pickle.dumps(item, protocol=5)
            with self._lock:
                if self._file is None:
                    free = shutil.disk_usage(tempfile.gettempdir()).free
                    self._room = min(MAX_BYTES, (free - SPARE_DISK_BYTES) // 4)
                    self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._file.seek(self._size)
                if self._size + len(data) > self._room or self._file.write(data) != len(data):
                    return None
                self._size += len(data)
                return self._size - len(data), len(data)
        except (OSError, pickle.PicklingError, AttributeError, TypeError):
            return None

    def read(self, place: tuple[int, int]) -> Any:
        assert self._file is not None
        with self._lock:
            self._file.seek(place[0])
            data = self._file.read(place[1])
        return pickle.loads(data)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()


class Replay(Generic[Item]):
    """An iterable that is recorded on its first whole pass, or computed anew if it does not fit."""

    def __init__(self, compute: Callable[[], Iterable[Item]], spool: Spool | None) -> None:
        self._compute, self._spool = compute, spool
        self._places: list[tuple[int, int]] | None = None

    def __iter__(self) -> Iterator[Item]:
        if self._spool and self._places is not None:
            yield from map(self._spool.read, self._places)
            return
        places = []
        for item in self._compute():
            if self._spool and (place := self._spool.write(item)):
                places.append(place)
            else:
                self._spool = None
            yield item
        self._places = places

    @property
    def places(self) -> list[tuple[int, int]] | None:
        """Where its items are in the spool, once all of them are."""
        return self._places if self._spool else None

    def record(self) -> None:
        if self._spool and self._places is None:
            for _ in self:
                if not self._spool:
                    break


class Recordings:
    """Streams and small values by key. Whoever asks while one is being made computes it too."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._places: dict[str, list[tuple[int, int]]] = {}
        self._recorders: dict[str, object] = {}
        self._values: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Item]) -> Item:
        value: Item = self._values[key] if key in self._values else compute()
        self._values[key] = value
        return value

    def play(self, key: str, compute: Callable[[], Iterable[Item]]) -> Iterator[Item]:
        if key in self._places:
            yield from map(self._spool.read, self._places[key])
            return
        own = Replay(compute, self._spool)
        if self._recorders.setdefault(key, own) is not own:
            yield from compute()
            return
        try:
            yield from own
            if own.places is not None:
                self._places[key] = own.places
        finally:
            del self._recorders[key]

    def close(self) -> None:
        self._spool.close()
