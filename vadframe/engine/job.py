"""What the stages share while one clip passes through them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from vadframe.arrays import Array
from vadframe.chunk import Chunk
from vadframe.engine.parts import Part
from vadframe.engine.runtime import Runtime
from vadframe.engine.timings import Timings
from vadframe.hashing import digest
from vadframe.rows import Rows
from vadframe.turns import clock

In = TypeVar("In")
Out = TypeVar("Out")


@dataclass(frozen=True)
class Job:
    clip: str
    runtime: Runtime
    timings: Timings
    live: bool = False
    """Live work neither reads ahead, which would delay it, nor is cached."""

    def stream(
        self, function: Callable[[In], Out], items: Iterable[In], *, in_order: bool = False
    ) -> Iterator[Out]:
        """`map`, on idle threads unless the calls must happen in order."""
        if in_order or self.live:
            return map(function, items)
        return self.runtime.stream(function, items)

    @contextmanager
    def running(self, part: Part) -> Iterator[None]:
        with self.timings.measure(part.label), part.blame(f"on clip '{self.clip}'"):
            yield

    def cached(
        self, part: Part, wanted: bool, key: Callable[[], str], compute: Callable[[], Out]
    ) -> Out:
        """The result of `compute`, which is a part's work, from the cache if it is wanted there."""

        def blamed() -> Out:
            with part.blame(f"on clip '{self.clip}'"):
                return compute()

        group = part.label.rpartition(".")[2]
        return self.remember(group, part.label, key if wanted else None, blamed)

    def remember(
        self, group: str, label: str, key: Callable[[], str] | None, compute: Callable[[], Out]
    ) -> Out:
        cache = self.runtime.cache
        if key is None or cache is None or self.live:
            with self.timings.measure(label):
                return compute()
        with cache.claim(name := key()):
            start = clock()
            if stored := cache.get(group, name):
                value: Out = stored["value"]
                self.timings.add(label, clock() - start, stored["seconds"])
                return value
            value = compute()
            seconds = clock() - start
            cache.put(group, name, {"value": value, "seconds": seconds})
        self.timings.add(label, seconds)
        return value


def read_only(array: Array) -> Array:
    """A view that a stage cannot write to, since other stages read the same memory."""
    view = array.view()
    view.flags.writeable = False
    return view


def protected(rows: Rows) -> Rows:
    return replace(rows, values=read_only(rows.values))


def shown(chunk: Chunk, needs: frozenset[str], back: int = 0, ahead: int = 0) -> Chunk:
    """A chunk as a stage is given it: read-only, and with only what the stage declared."""
    names = {"frames", "steps", *needs, *(["examined"] if "objects" in needs else [])}
    arrays = {name: read_only(a) for name, a in chunk.arrays.items() if name in names}
    detections = chunk.detections if "objects" in needs else None
    return replace(chunk, arrays=arrays, back=back, ahead=ahead, detections=detections)


def chunk_digest(chunk: Chunk) -> str:
    parts: list[Any] = [chunk.back, chunk.ahead]
    for name in sorted(chunk.arrays):
        parts += [name, chunk.arrays[name]]
    if chunk.detections is not None:
        parts += vars(chunk.detections).values()
    return digest(*parts)
