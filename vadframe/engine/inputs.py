"""Adding flow and objects to a stream of chunks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vadframe.arrays import Bools, Bytes, Floats
from vadframe.chunk import Chunk, Objects, in_blocks
from vadframe.contracts import Window
from vadframe.engine.job import Job, chunk_digest, read_only, shown
from vadframe.engine.parts import Part
from vadframe.engine.windows import Surroundings, surround
from vadframe.hashing import digest


def flow_window(flow: Part) -> Window:
    return flow.window if sum(flow.window) else Window(0, 1)


def stride(flow: Part) -> int:
    return int(getattr(flow.stage, "stride", 1))


def every(detector: Part) -> int:
    return int(getattr(detector.stage, "every", 1))


def estimate(flow: Part, frames: Bytes) -> Floats:
    """The stage's fields, with their shape checked."""
    fields = np.require(flow.stage.estimate(read_only(frames)), np.float32, ["C", "W"])
    expected = (
        len(frames) - sum(flow_window(flow)),
        *in_blocks(frames.shape[1:3], stride(flow)),
        2,
    )
    if fields.shape != expected:
        raise ValueError(f"the flow has shape {fields.shape}, not {expected}")
    return fields


def with_flow(
    chunks: Iterable[Chunk],
    flow: Part,
    job: Job,
    ignored: Bools | None,
    wanted: Callable[[Chunk], bool],
) -> Iterator[Chunk]:
    """The wanted chunks, with a field a frame. Frames at a segment's ends take the nearest one."""
    window = flow_window(flow)
    lag, side = sum(window), stride(flow)
    source = "rgb" if "rgb" in flow.needs else "frames"

    def add(around: Surroundings[Chunk]) -> Chunk:
        chunk = replace(around.block, flow_stride=side)
        if around.length <= lag:
            still = np.zeros((len(chunk), *in_blocks(chunk.shape, side), 2), np.float32)
            return chunk.with_arrays(flow=still)
        frames, steps = (
            np.concatenate([piece.arrays[name][part] for piece, part in around.pieces])
            for name in (source, "steps")
        )
        fields = _fields(flow, frames, job)
        elapsed = sliding_window_view(steps[1:], lag).sum(axis=1)
        for uneven in np.flatnonzero(elapsed != lag):
            fields[uneven] *= np.float32(lag / elapsed[uneven])
        if ignored is not None:
            fields[:, ignored[::side, ::side]] = 0
        if len(fields) != len(chunk):
            nearest = np.arange(len(chunk)) + around.before - window.back
            fields = fields[nearest.clip(0, len(fields) - 1)]
        return chunk.with_arrays(flow=fields)

    surrounded = (s for s in surround(chunks, window, at_least=lag + 1) if wanted(s.block))
    return job.stream(add, surrounded, in_order=flow.stateful)


def _fields(flow: Part, frames: Bytes, job: Job) -> Floats:
    """Flow that may be cached is always rounded as it is stored, so the cache changes nothing."""
    from vadframe.kernels import round_to_halves, widen_halves  # numba is slow to import

    if not flow.cached(default=True):
        with job.running(flow):
            return estimate(flow, frames)
    computed = []

    def compute() -> Any:
        fields = estimate(flow, frames)
        halves = np.empty(fields.shape, np.int16)
        if not round_to_halves(fields.reshape(-1).view(np.int32), halves.reshape(-1)):
            raise ValueError("the flow has values that are not finite")
        computed.append(fields)
        return halves

    halves = job.cached(flow, True, lambda: digest(flow.key, frames), compute)
    if computed:
        return computed[0]
    fields = np.empty(halves.shape, np.float32)
    widen_halves(halves.reshape(-1), fields.reshape(-1).view(np.int32))
    return fields


def with_objects(
    chunks: Iterable[Chunk], detector: Part, job: Job, ignored: Bools | None
) -> Iterator[Chunk]:
    """Chunks with objects, which are held from each examined frame until the next."""

    def examine(chunk: Chunk) -> tuple[Chunk, Objects | None]:
        examined = chunk.arrays["positions"] % every(detector) == 0
        chunk = chunk.with_arrays(examined=examined)
        if not examined.any():
            return chunk, None
        frames = shown(chunk, detector.needs)
        if not examined.all():
            frames = shown(frames.take(np.flatnonzero(examined)), detector.needs)
        columns = job.cached(
            detector,
            detector.cached(default=True),
            lambda: digest(detector.key, chunk_digest(frames)),
            lambda: vars(_checked(detector.stage.detect(frames), len(frames))),
        )
        return chunk, _outside(Objects(**columns), ignored)

    held: Objects | None = None
    for chunk, found in job.stream(examine, chunks, in_order=detector.stateful):
        latest = np.cumsum(chunk.examined, dtype=np.int64)
        if held is None:
            if found is None:
                continue  # Only where earlier chunks were skipped as unwanted.
            held = found.of_frames(np.array([-1]))
        known = held if found is None else Objects.join([held, found], [1, int(latest[-1])])
        held = known.of_frames(latest[-1:])
        yield replace(chunk, detections=known.of_frames(latest))


def _checked(objects: object, frames: int) -> Objects:
    if not isinstance(objects, Objects):
        raise TypeError(f"expected vadframe.Objects, got {type(objects).__name__}")
    for name, limit in (("frame", frames), ("label", len(objects.classes))):
        column = getattr(objects, name)
        if np.any((column < 0) | (column >= limit)):
            raise ValueError(f"an object's {name} is not between 0 and {limit - 1}")
    if not (np.isfinite(objects.boxes).all() and np.isfinite(objects.confidence).all()):
        raise ValueError("the objects have values that are not finite")
    return objects


def _outside(objects: Objects, ignored: Bools | None) -> Objects:
    """The objects whose centres are not ignored."""
    if ignored is None:
        return objects
    centres = (objects.boxes[:, :2] + objects.boxes[:, 2:]) / 2
    x, y = centres.astype(int).clip(0, np.array(ignored.shape[::-1]) - 1).T
    kept = ~ignored[y, x]
    columns = ("frame", "boxes", "label", "confidence")
    return replace(objects, **{name: getattr(objects, name)[kept] for name in columns})
