"""Results on disk, found by a hash of everything that they depend on.

An entry is a checksum, the length of a JSON header, the header, and raw arrays. A damaged entry is
a miss, and a cache that cannot be written only makes a run slower.
"""

from __future__ import annotations

import json
import logging
import os
import shutil
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import xxhash

from vadframe import state
from vadframe.arrays import Array
from vadframe.errors import UserError
from vadframe.files import atomic_path
from vadframe.places import cache_folder

DEFAULT_LIMIT_GB = 20.0
SPARE_DISK_BYTES = 10**9
"""Left free, so that the cache never takes the room that results need."""

_SUFFIX = ".vadcache"
_PREFIX = struct.Struct("<QQ")
_ALIGNMENT = 16
_ABANDONED_SECONDS = 3600


def default_limit() -> int:
    text = os.environ.get("VADFRAME_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    try:
        return int(float(text) * 10**9)
    except (ValueError, OverflowError):
        raise UserError(f"VADFRAME_CACHE_GB must be a number, not '{text}'") from None


class Cache:
    def __init__(self, folder: Path | None = None, limit: int | None = None) -> None:
        self.folder = folder or cache_folder()
        self.limit = default_limit() if limit is None else limit
        self._lock = threading.Lock()
        self._claims: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._until_trim = 0
        self._warned = False

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Make other threads that want `key` wait for this one, instead of computing it too."""
        with self._lock:
            claim = self._claims.setdefault(key, threading.RLock())
        with claim:
            yield

    def get(self, group: str, key: str) -> Any:
        """The stored value, or None."""
        path = self._path(group, key)
        try:
            data = np.fromfile(path, np.uint8)
        except OSError:
            return None
        if len(data) < _PREFIX.size:
            return None
        checksum, at = _PREFIX.unpack_from(data.data)
        if checksum != xxhash.xxh3_64_intdigest(data[8:].data):
            return None
        tree, layouts = json.loads(data[_PREFIX.size : at].tobytes())
        arrays = []
        for dtype, shape, size in layouts:
            arrays.append(data[at : at + size].view(dtype).reshape(shape))
            at += size + -size % _ALIGNMENT
        with suppress(OSError):
            os.utime(path)  # The entries used longest ago are the first to go.
        return state.join(tree, arrays)

    def put(self, group: str, key: str, value: Any) -> None:
        arrays: list[Array] = []
        tree = state.split(value, arrays)
        header = json.dumps([tree, [(a.dtype.str, a.shape, a.nbytes) for a in arrays]]).encode()
        header += b" " * (-len(header) % _ALIGNMENT)
        pieces: list[Any] = [struct.pack("<Q", _PREFIX.size + len(header)), header]
        for array in arrays:
            pieces += [array.reshape(-1).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
        hasher = xxhash.xxh3_64()
        for piece in pieces:
            hasher.update(piece)
        size = 8 + sum(map(len, pieces))
        try:
            if not self._make_room(size):
                return
            path = self._path(group, key)
            with atomic_path(path, durable=False) as partial, partial.open("wb") as file:
                file.writelines([struct.pack("<Q", hasher.intdigest()), *pieces])
        except OSError as error:
            self._warn(error.strerror)

    def usage(self) -> dict[str, tuple[int, int]]:
        """How many entries and bytes each group has."""
        groups: dict[str, tuple[int, int]] = {}
        for path, status in self._entries():
            entries, size = groups.get(path.parent.name, (0, 0))
            groups[path.parent.name] = entries + 1, size + status.st_size
        return groups

    def clear(self) -> None:
        """Remove every entry, and nothing else that is in the folder."""
        for path, _ in self._entries():
            path.unlink(missing_ok=True)

    def _path(self, group: str, key: str) -> Path:
        return self.folder / group / f"{key}{_SUFFIX}"

    def _entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self.folder.glob(f"*/*{_SUFFIX}"):
            with suppress(FileNotFoundError):  # Another run removed it.
                yield path, path.stat()

    def _make_room(self, size: int) -> bool:
        self.folder.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(self.folder).free < SPARE_DISK_BYTES + size:
            self._warn("Its disk is nearly full")
            return False
        # Listing the folder is slow, so each trim frees room for many entries.
        allowance = max(self.limit // 20, size)
        with self._lock:
            if size > self.limit:
                return False
            if size > self._until_trim:
                self._trim(self.limit - allowance)
                self._until_trim = allowance
            self._until_trim -= size
        return True

    def _trim(self, limit: int) -> None:
        total = 0
        for path, status in sorted(self._entries(), key=lambda entry: -entry[1].st_mtime):
            total += status.st_size
            partial = path.name.startswith(".")
            if time.time() - status.st_mtime > _ABANDONED_SECONDS if partial else total > limit:
                path.unlink(missing_ok=True)

    def _warn(self, reason: str | None) -> None:
        if not self._warned:
            self._warned = True
            logging.getLogger("vadframe").warning(
                "Going on without writing to the cache in %s. %s.", self.folder, reason
            )
