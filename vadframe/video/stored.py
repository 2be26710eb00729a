"""Clips that can be read again. Spans and crops are done here, once, for every kind of storage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import xxhash

from vadframe.arrays import Array, Floats, Ints
from vadframe.errors import UserError
from vadframe.video.clip import Clip, Frame, Picture, View
from vadframe.video.pictures import levels_of

Box = tuple[int, int, int, int]
LEVEL_SAMPLES = 8


class Store(ABC):
    """All the frames of one file, folder or array, shared by the clips that are cut from it."""

    width: int
    height: int
    fps: float | None
    deep: bool
    """Whether values have more than 8 bits and no agreed black and white."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, start: int, stop: int, notes: list[str], threads: int) -> Iterator[Frame]:
        """These frames, with the numbers and times that they have in the whole."""

    @abstractmethod
    def pixels(self, number: int) -> Array | None:
        """One frame of deep footage with the values that are stored, or None if it is damaged."""

    @abstractmethod
    def content(self) -> Iterator[bytes]:
        """Bytes that settle every frame."""

    @abstractmethod
    def times(self) -> Floats | None: ...

    def key_frames(self) -> Ints:
        return np.empty(0, np.int64)

    @cached_property
    def digest(self) -> str:
        hasher = xxhash.xxh3_128()
        for block in self.content():
            hasher.update(block)
        return hasher.hexdigest()


class StoredClip(Clip):
    def __init__(
        self,
        store: Store,
        name: str,
        box: Box | None = None,
        start: int = 0,
        stop: int | None = None,
    ) -> None:
        x0, y0, x1, y1 = self._box = box or (0, 0, store.width, store.height)
        if not (0 <= x0 < x1 <= store.width and 0 <= y0 < y1 <= store.height):
            raise UserError(
                f"{name}: the crop {list(self._box)} is not a box x0, y0, x1, y1 "
                f"inside its {store.width} × {store.height} frames."
            )
        self.name, self.width, self.height, self.fps = name, x1 - x0, y1 - y0, store.fps
        self._store, self._start, self._stop = store, start, stop
        self._threads = 1

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}, {self.width} × {self.height}>"

    def frames(self, notes: list[str]) -> Iterator[Frame]:
        origin = None
        for number, time, render, cut in self._store.read(
            self._start, self._end(), notes, self._threads
        ):
            if time is not None:
                origin = time if origin is None else origin
                time -= origin
            yield Frame(number - self._start, time, partial(self._render, render), cut)

    def count(self) -> int:
        return self._end() - self._start

    def times(self) -> Floats | None:
        if (times := self._store.times()) is None:
            return None
        times = times[self._start : self._stop]
        return times - times[:1]

    def key_frames(self) -> Ints:
        keys = self._store.key_frames()
        return keys[(self._start <= keys) & (keys < self._end())] - self._start

    def with_threads(self, threads: int) -> StoredClip:
        clip = copy(self)
        clip._threads = threads
        return clip

    def digest(self) -> str:
        whole = (self._store.digest, self._start, self._end(), self._box, self.fps)
        return xxhash.xxh3_128_hexdigest(repr(whole).encode())

    def span(self, start: int, stop: int, name: str | None = None) -> StoredClip:
        part = range(self._start, self._end())[max(int(start), 0) : max(int(stop), 0)]
        return StoredClip(
            self._store, name or self.name, self._box, part.start, part.start + len(part)
        )

    def levels(self) -> tuple[float, float] | None:
        return self._levels

    @cached_property
    def _levels(self) -> tuple[float, float] | None:
        if not self._store.deep or not self.count():
            return None
        x0, y0, x1, y1 = self._box
        numbers = np.unique(np.linspace(self._start, self._end() - 1, LEVEL_SAMPLES, dtype=int))
        samples = map(self._store.pixels, numbers.tolist())
        return levels_of(pixels[y0:y1, x0:x1] for pixels in samples if pixels is not None)

    def _end(self) -> int:
        return len(self._store) if self._stop is None else self._stop

    def _render(self, render: Callable[[View], Picture | None], view: View) -> Picture | None:
        store = self._store
        if store.deep and view.levels is None:
            view = replace(view, levels=self.levels())
        if (self.width, self.height) != (store.width, store.height):
            x0, y0, x1, y1 = view.crop
            left, right = ((self._box[0] + x * self.width) / store.width for x in (x0, x1))
            top, bottom = ((self._box[1] + y * self.height) / store.height for y in (y0, y1))
            view = replace(view, crop=(left, top, right, bottom))
        return render(view)
