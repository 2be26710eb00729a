"""Taking chunks through partition, features and model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from vadframe.arrays import Floats
from vadframe.chunk import Chunk
from vadframe.contracts import Window
from vadframe.engine.job import Job, chunk_digest, read_only, shown
from vadframe.engine.parts import Part, widest
from vadframe.engine.windows import Surroundings, surround
from vadframe.hashing import digest
from vadframe.regions import Regions
from vadframe.rows import Rows, Surprise
from vadframe.sources import core_digest

DIVIDED, DESCRIBED, SCORED = 1, 2, 4
"""How many of a branch's steps have run."""
_POOLING = ("chunk", "kernels", "regions", "rows")
"""The modules whose code a table of features passes through."""


@dataclass(frozen=True)
class Verdict:
    """What one branch made of one chunk."""

    regions: Regions
    names: tuple[str, ...]
    surprise: Surprise
    scores: Floats
    """One a frame, not yet calibrated."""

    def reason(self, row: int) -> str:
        if self.surprise.why:
            return str(self.surprise.why(row))
        if self.surprise.columns is not None:
            return f"unusual {self.names[int(np.argmax(self.surprise.columns[row]))]}"
        return f"unusual {', '.join(self.names[:3])}{', ...' * (len(self.names) > 3)}"


@dataclass(frozen=True)
class BranchParts:
    name: str
    partition: Part
    features: Part
    model: Part
    scorer: Part

    @property
    def needs(self) -> frozenset[str]:
        return self.partition.needs | self.features.needs

    @property
    def window(self) -> Window:
        sides = zip(self.partition.window, self.features.window, strict=True)
        return Window(*map(sum, sides))

    def repeatable(self, default: bool) -> bool:
        """Whether its rows may be kept for later, where the features state no wish."""
        return self.features.cached(default) and not self.partition.stateful

    def phases(self, steps: int) -> tuple[range, range, range]:
        """The steps before, among and after the stateful ones, which must run in order."""
        parts = (self.partition, self.features, self.model, self.scorer)[:steps]
        ordered = [nth for nth, part in enumerate(parts) if part.stateful]
        first, last = (ordered[0], ordered[-1] + 1) if ordered else (steps, steps)
        return range(first), range(first, last), range(last, steps)

    def run(self, steps: Iterable[int], value: Any, job: Job) -> Any:
        """From a chunk to (chunk, regions), to rows, to (rows, surprise), to a `Verdict`."""
        for step in steps:
            value = (self._divide, self._describe, self._surprise, self._reduce)[step](value, job)
        return value

    def _divide(self, chunk: Chunk, job: Job) -> tuple[Chunk, Regions]:
        with job.running(self.partition):
            regions = self.partition.stage.divide(chunk)
            if not isinstance(regions, Regions):
                raise TypeError(f"expected vadframe.Regions, got {type(regions).__name__}")
            if regions.frames != range(len(chunk))[chunk.core]:
                raise ValueError("the regions were made for another chunk")
        return chunk, regions

    def _describe(self, divided: tuple[Chunk, Regions], job: Job) -> Rows:
        chunk, regions = divided

        def compute() -> tuple[Any, ...]:
            rows = Rows.of(self.features.stage.describe(chunk, regions), regions)
            return rows.values, rows.names, rows.labels

        values, names, labels = job.cached(
            self.features,
            self.repeatable(job.runtime.cache_features),
            lambda: digest(
                core_digest(*_POOLING), self.partition.key, self.features.key, chunk_digest(chunk)
            ),
            compute,
        )
        return Rows(read_only(values), names, regions, labels)

    def _surprise(self, rows: Rows, job: Job) -> tuple[Rows, Surprise]:
        with job.running(self.model):
            # A model need not handle a chunk without regions, unless it keeps count of time.
            idle = not len(rows) and not self.model.stateful
            answer = np.zeros(0) if idle else self.model.stage.surprise(rows)
            surprise = answer if isinstance(answer, Surprise) else Surprise(answer)
            values = checked(surprise.values, (len(rows),), "surprises")
            if surprise.columns is not None and np.shape(surprise.columns) != rows.values.shape:
                raise ValueError(
                    f"the surprise's columns have shape {np.shape(surprise.columns)}, "
                    f"not {rows.values.shape}"
                )
        return rows, replace(surprise, values=read_only(values))

    def _reduce(self, surprised: tuple[Rows, Surprise], job: Job) -> Verdict:
        rows, surprise = surprised
        with job.running(self.scorer):
            reduced = self.scorer.stage.reduce(surprise.values, rows.regions)
            scores = checked(reduced, (len(rows.regions.frames),), "frame scores")
        return Verdict(rows.regions, rows.names, surprise, scores)


def checked(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    array = np.asarray(values)
    if array.shape != shape:
        raise ValueError(f"the {what} have shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"some {what} are not finite")
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def joined(around: Surroundings[Chunk]) -> Chunk:
    return Chunk.join([piece.take(part) for piece, part in around.pieces])


def judged(
    described: Iterable[tuple[Any, list[Rows]]], branches: Sequence[BranchParts], job: Job
) -> Iterator[tuple[Any, list[Verdict]]]:
    """The rest of `through`, for chunks that have been described."""

    def finish(work: tuple[Any, list[Rows]]) -> tuple[Any, list[Verdict]]:
        each = zip(branches, work[1], strict=True)
        return work[0], [branch.run(range(DESCRIBED, SCORED), rows, job) for branch, rows in each]

    in_order = any(branch.model.stateful or branch.scorer.stateful for branch in branches)
    return job.stream(finish, described, in_order=in_order)


def through(
    chunks: Iterable[Chunk], branches: Sequence[BranchParts], steps: int, job: Job
) -> Iterator[tuple[Any, list[Any]]]:
    """For each chunk, its frames' numbers, and each branch's value after that many steps."""
    phases = [branch.phases(steps) for branch in branches]

    def advance(phase: int, work: tuple[Any, list[Any]]) -> tuple[Any, list[Any]]:
        numbers, values = work
        each = zip(branches, phases, values, strict=True)
        return numbers, [branch.run(own[phase], value, job) for branch, own, value in each]

    def start(around: Surroundings[Chunk]) -> tuple[Any, list[Any]]:
        whole = joined(around)
        given = [shown(whole.take(around.padded(b.window)), b.needs, *b.window) for b in branches]
        return advance(0, (around.block.arrays["numbers"], given))

    stream = job.stream(start, surround(chunks, widest([branch.window for branch in branches])))
    for phase in (1, 2):
        if any(own[phase] for own in phases):
            stream = job.stream(partial(advance, phase), stream, in_order=phase == 1)
    return stream
