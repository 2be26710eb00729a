"""What the runs of one experiment make alike of a clip is recorded by one and replayed to the rest.

The cache alone would not do: it finds a chunk's results by its pixels, so each run would decode.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from vadframe.arrays import Ints
from vadframe.chunk import Chunk
from vadframe.engine.branches import DESCRIBED, BranchParts
from vadframe.engine.job import Job, protected
from vadframe.engine.pipeline import Pipeline
from vadframe.engine.reading import Reader
from vadframe.engine.timings import Timings
from vadframe.hashing import digest
from vadframe.rows import Rows

Item = TypeVar("Item")
Described = tuple[Ints, list[Rows]]
"""A chunk's frame numbers, and each branch's rows."""


class _Ending(NamedTuple):
    notes: list[str]
    timings: Timings


def read(reader: Reader, size: int, job: Job) -> Iterator[Iterator[Chunk | None]]:
    """As `reader.read`."""
    if not job.runtime.shared.frames:
        return reader.read(size)

    def chunks(reader: Reader, _: Job) -> Iterator[Chunk | None]:
        return chain.from_iterable(reader.read(size))

    return iter([_recorded(chunks, [size, reader.colour], reader, job)])


def shares_rows(branches: Sequence[BranchParts], job: Job) -> bool:
    return job.runtime.shared.rows and all(branch.repeatable(default=True) for branch in branches)


def described(
    reader: Reader, size: int, pipeline: Pipeline, branches: Sequence[BranchParts], job: Job
) -> Iterator[Described | None]:
    """A stored clip's rows, with None after each segment."""

    def describe(reader: Reader, job: Job) -> Iterator[Described | None]:
        chunks = chain.from_iterable(read(reader, size, job))
        for segment in pipeline.run(chunks, branches, DESCRIBED, job):
            yield from segment
            yield None

    inputs = [part.key for part in pipeline.inputs]
    own = [[branch.partition.key, branch.features.key] for branch in branches]
    for item in _recorded(describe, [size, inputs, own], reader, job):
        yield None if item is None else (item[0], [protected(rows) for rows in item[1]])


def _recorded(
    produce: Callable[[Reader, Job], Iterator[Item]], settings: Any, reader: Reader, job: Job
) -> Iterator[Item]:
    """The items. `reader` and `job` get the times, notes and costs as if they had made them."""
    ran = False

    def logged() -> Iterator[tuple[Any, list[tuple[int, float]]]]:
        nonlocal ran
        ran, own_job = True, replace(job, timings=Timings())
        own = Reader(reader.clip, reader.geometry, reader.colour, own_job)
        for item in chain(produce(own, own_job), [_Ending(own.notes, own_job.timings)]):
            yield item, _emptied(own.timeline)

    key = digest(reader.clip.digest(), reader.geometry.key, settings)
    for item, timeline in job.runtime.stoppable(job.runtime.recordings.play(key, logged)):
        reader.timeline.extend(timeline)
        if isinstance(item, _Ending):
            reader.notes += item.notes
            job.timings.include(item.timings, replayed=not ran)
        else:
            yield item


def _emptied(queue: deque[Item]) -> list[Item]:
    return [queue.popleft() for _ in range(len(queue))]
