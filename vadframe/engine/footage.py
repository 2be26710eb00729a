"""Training clips: their order, what is held out of the first fit, and the streams made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from vadframe.arrays import Ints
from vadframe.chunk import Chunk
from vadframe.contracts import Window
from vadframe.engine import sharing
from vadframe.engine.branches import DESCRIBED, DIVIDED, BranchParts, joined
from vadframe.engine.job import Job, protected, shown
from vadframe.engine.pipeline import Pipeline
from vadframe.engine.reading import Reader, first_frame
from vadframe.engine.repeats import moved
from vadframe.engine.replay import Replay, Spool
from vadframe.engine.runtime import Runtime
from vadframe.engine.windows import surround
from vadframe.errors import UserError
from vadframe.hashing import digest
from vadframe.rows import Rows
from vadframe.video.clip import Clip, View

Item = TypeVar("Item")

WHOLE_CLIPS_FROM = 5
_HELD_OUT_EVERY = 3
_LONG_CLIP_FRAMES = 3000
_SHORTEST_CUT = 6
_GLANCE_FRAMES = 8


@dataclass(frozen=True)
class Piece:
    """A training clip, or a block of one."""

    clip: Clip
    key: str
    held_out: bool


def divide(clips: Sequence[Clip], view: View, runtime: Runtime) -> list[Piece]:
    """The footage in an order that depends on its content alone, with a third of it held out.

    Brightness comes before the hash, so the order also survives a change of file format.
    """

    def identify(clip: Clip) -> tuple[float, str]:
        key = digest(clip.digest(), clip.fps)
        brightness = runtime.recordings.once((key, view), lambda: first_frame(clip, view).mean())
        return float(brightness), key

    identified = zip(runtime.map(identify, clips), clips, strict=True)
    ordered = [(key, clip) for (_, key), clip in sorted(identified, key=lambda pair: pair[0])]
    # Copies of a clip stay on one side, or the held-out one would not be new.
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(key for key, _ in ordered))}
    if len(ranks) >= WHOLE_CLIPS_FROM:
        return [Piece(clip, key, ranks[key] % _HELD_OUT_EVERY == 1) for key, clip in ordered]
    pieces = [piece for key, clip in ordered for piece in _blocks(clip, key)]
    if not any(piece.held_out for piece in pieces):
        raise UserError(
            "the training footage is too short to hold a part out for the threshold: it takes a "
            f"clip of at least {_SHORTEST_CUT} frames, or {WHOLE_CLIPS_FROM} different clips"
        )
    return pieces


def _blocks(clip: Clip, key: str) -> Iterator[Piece]:
    """Blocks that are fitted and held out in turn: a long clip changes, so it is cut more often."""
    count = clip.count()
    if count < _SHORTEST_CUT:
        yield Piece(clip, key, held_out=False)
        return
    rounds = 3 if count >= _LONG_CLIP_FRAMES else 1
    shares = [0, *np.cumsum([_HELD_OUT_EVERY - 1, 1] * rounds)]
    cuts = [int(count * share // shares[-1]) for share in shares]
    for nth, (start, stop) in enumerate(pairwise(cuts)):
        name = f"{clip.name}, from frame {start}" if start else clip.name
        yield Piece(clip.span(start, stop, name), digest(key, start, stop), held_out=nth % 2 == 1)


class Footage(ExitStack):
    """The streams that stages are fitted on. What is needed more than once is computed once."""

    def __init__(self, pipeline: Pipeline, pieces: Sequence[Piece], job: Job, reread: bool) -> None:
        super().__init__()
        self.notes: dict[str, None] = {}
        self.advance: Callable[[int], None] = lambda _: None
        self._job, self._geometry, self._colour = job, pipeline.geometry, pipeline.colour
        spool = self._new_spool() if reread else None
        self._frames = {p.key: Replay(partial(self._read, p.clip), spool) for p in pieces}
        self._rows: dict[str, tuple[list[Any], Spool, dict[str, Replay[Rows]]]] = {}

    def chunks(self, pipeline: Pipeline, label: str, piece: Piece) -> Iterator[Chunk]:
        """What the flow, detector or partition with this label is given."""
        part = pipeline.parts[label]
        window = part.window if label.endswith("partition") else Window()
        segments = pipeline.for_clip().segments(self._frames_of(piece), part.needs, self.job(piece))
        for around in chain.from_iterable(surround(segment, window) for segment in segments):
            yield shown(joined(around).take(around.padded(window)), part.needs, *window)

    def regions(self, pipeline: Pipeline, branch: int, piece: Piece) -> Iterator[Any]:
        return self._through(pipeline, branch, piece, DIVIDED)

    def rows(self, pipeline: Pipeline, branch: int, pieces: Sequence[Piece]) -> list[Replay[Rows]]:
        """Each piece's rows, computed side by side unless they are at hand."""
        own: BranchParts = pipeline.branches[branch]
        upstream = [*pipeline.inputs, own.partition, own.features]
        if own.name not in self._rows or self._rows[own.name][0] != upstream:
            if own.name in self._rows:
                self._rows[own.name][1].close()
            self._rows[own.name] = upstream, self._new_spool(), {}
        _, spool, recorded = self._rows[own.name]
        for piece in pieces:
            compute = partial(self._described, pipeline, branch, piece)
            recorded.setdefault(piece.key, Replay(compute, spool))
        self._job.runtime.map(
            Replay.record, list({p.key: recorded[p.key] for p in pieces}.values())
        )
        return [Replay(partial(self._protected, recorded[piece.key]), None) for piece in pieces]

    def compute_inputs(self, pipeline: Pipeline, piece: Piece) -> None:
        """Take a piece as far as flow and detections, for the cache's sake."""
        needs = frozenset().union(*(branch.needs for branch in pipeline.branches))
        segments = pipeline.for_clip().segments(self._frames_of(piece), needs, self.job(piece))
        for _ in chain.from_iterable(segments):
            pass

    def shows_motion(self, piece: Piece) -> bool:
        key = "motion", piece.key, self._geometry.key
        return self._job.runtime.recordings.once(key, partial(self._glance, piece))

    def _glance(self, piece: Piece) -> bool:
        """Whether anything moves. Like a live source, the clip is read no further than needed."""
        reader = Reader(piece.clip, self._geometry, False, replace(self._job, live=True))
        for chunk in chain.from_iterable(reader.read(_GLANCE_FRAMES)):
            reader.timeline.clear()
            if chunk is not None and moved(chunk.frames[0], chunk.frames[-1]):
                return True
        return False

    def job(self, piece: Piece) -> Job:
        return replace(self._job, clip=piece.clip.name)

    def _through(self, pipeline: Pipeline, branch: int, piece: Piece, steps: int) -> Iterator[Any]:
        fresh = pipeline.for_clip()
        segments = fresh.run(
            self._frames_of(piece), [fresh.branches[branch]], steps, self.job(piece)
        )
        for _, (value,) in chain.from_iterable(segments):
            yield value

    def _described(self, pipeline: Pipeline, branch: int, piece: Piece) -> Iterator[Rows]:
        if not sharing.shares_rows([pipeline.branches[branch]], self._job):
            yield from self._through(pipeline, branch, piece, DESCRIBED)
            return

        def described(reader: Reader, size: int) -> Iterator[sharing.Described | None]:
            return sharing.described(reader, size, fresh, [fresh.branches[branch]], self.job(piece))

        fresh, done = pipeline.for_clip(), 0
        for numbers, (rows,) in filter(None, self._noted(piece.clip, described)):
            done = self._advanced(done, numbers)
            yield rows

    def _frames_of(self, piece: Piece) -> Iterator[Chunk | None]:
        done = 0
        for chunk in self._job.runtime.stoppable(self._frames[piece.key]):
            if chunk is not None:
                done = self._advanced(done, chunk.arrays["numbers"])
            yield chunk

    def _advanced(self, done: int, numbers: Ints) -> int:
        reached = int(numbers[-1]) + 1
        self.advance(reached - done)
        return reached

    def _read(self, clip: Clip) -> Iterator[Chunk | None]:
        def chunks(reader: Reader, size: int) -> Iterator[Chunk | None]:
            return chain.from_iterable(sharing.read(reader, size, self._job))

        return self._noted(clip, chunks)

    def _noted(
        self, clip: Clip, produce: Callable[[Reader, int], Iterator[Item]]
    ) -> Iterator[Item]:
        """One pass over a clip, keeping what its reader has to say."""
        reader = Reader(clip, self._geometry, self._colour, self._job)
        for item in produce(reader, self._geometry.chunk_frames(clip.expected_count())):
            reader.timeline.clear()
            yield item
        self.notes |= dict.fromkeys(f"clip '{clip.name}': {note}" for note in reader.notes)

    def _protected(self, recorded: Replay[Rows]) -> Iterator[Rows]:
        for rows in self._job.runtime.stoppable(recorded):
            yield protected(rows)

    def _new_spool(self) -> Spool:
        spool = Spool()
        self.callback(spool.close)
        return spool
