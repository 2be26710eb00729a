"""The checks of flows, detectors, partitions, features, models and scorers."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

from vadframe import registry
from vadframe.arrays import Array
from vadframe.chunk import Chunk, Objects
from vadframe.engine.branches import checked
from vadframe.errors import PluginError, UserError
from vadframe.method import Method
from vadframe.regions import Regions
from vadframe.rows import Rows, Surprise
from vadframe.testing.subject import Subject, eventful_clip, normal_clips

_TOLERANCE = 1e-4


def shapes(subject: Subject) -> None:
    """It runs in the engine, which checks each result's type and shape, at an odd size too."""
    _ = subject.outcome
    odd = [clip[:, :45, :71] for clip in (*normal_clips(), eventful_clip())]
    subject.score(subject.fit([clip[:12] for clip in odd[:-1]]), odd[-1][:5])


def finite_scores(subject: Subject) -> None:
    """Results are finite on noise and on flashes, and after training footage with no motion."""
    clip = eventful_clip()[:8]
    wild = np.random.default_rng(0).integers(0, 256, clip.shape, np.uint8)
    wild[2], wild[3] = 0, 255
    subject.score(subject.method, wild)
    with _refusal_allowed():
        still = subject.fit([np.repeat(clip[:1], 12, axis=0)])
        subject.score(still, clip)


def empty_input(subject: Subject) -> None:
    """It copes with a single frame, with black frames, and with frames that have no region."""
    subject.score(subject.method, eventful_clip()[:1])
    subject.score(subject.method, np.zeros_like(eventful_clip()[:8]))
    if subject.kind not in ("features", "scorer"):
        return
    given = _first_arguments(subject)
    part = subject.method.pipeline.parts[subject.kind].for_clip()
    chunk = given[0] if subject.kind == "features" else Chunk.of(eventful_clip()[:3, ..., 0])
    nothing = Regions(chunk, [], [])
    with _refusal_allowed(), part.blame("without regions"):
        if subject.kind == "features":
            Rows.of(part.stage.describe(chunk, nothing), nothing)
        else:
            checked(part.stage.reduce(np.zeros(0, np.float32), nothing), (3,), "frame scores")


def input_unchanged(subject: Subject) -> None:
    """It does not write to its input, which other stages read too."""
    changed = []

    def compare(call: Callable[..., Any], stage: Any, *given: Any) -> Any:
        writable = copy.deepcopy(given)
        result = call(stage, *writable)
        changed.append(not _same(_arrays(writable), _arrays(given), tolerance=0))
        return result

    with _intercepted(subject, registry.METHODS[subject.kind], compare):
        subject.score(subject.fit([clip[:12] for clip in normal_clips()]), eventful_clip()[:8])
    _expect(not any(changed), "it changed an array that it was given. Work on a copy.")


def chunk_invariance(subject: Subject) -> None:
    """A frame's result depends neither on its chunk nor on the clips that were scored before."""
    expected = subject.outcome
    for size in (1, 7):
        _expect(
            _same([subject.score(subject.method, chunk=size)], [expected]),
            f"scoring the clip again, {size} frames at a time, gave other results. Declare the "
            "`window` of frames that it reads, or `stateful = True` if it remembers any.",
        )


def seeding(subject: Subject) -> None:
    """The same seed gives the same results, whatever the order of clips and number of threads."""
    again = subject.fit(normal_clips()[::-1], jobs=2)
    _expect(
        _same([subject.score(again)], [subject.outcome]),
        "fitting again with the same seed gave other results. Draw from `data.rng()` or "
        "`data.seed` alone, and keep no state between calls unless `stateful`.",
    )


def save_and_load(subject: Subject) -> None:
    """All that `fit` learns is in attributes that end in an underscore, and so is saved."""
    advice = "Keep all that `fit` learns in attributes that end in an underscore."
    loaded = Method.from_bytes(subject.method.to_bytes())
    loaded.cache = False
    _expect(_same([subject.score(loaded)], [subject.outcome]), f"a loaded model differs. {advice}")
    if not hasattr(subject.entry.load(), "fit"):
        return
    originals = []

    def keep(call: Callable[..., Any], stage: Any, *given: Any) -> Any:
        originals.append(stage)
        return call(stage, *given)

    with _intercepted(subject, "fit", keep):
        rebuilt = subject.fit(normal_clips()).pipeline.parts[subject.kind].for_clip().stage
    given, name = _first_arguments(subject), registry.METHODS[subject.kind]
    before, after = (_arrays(getattr(stage, name)(*given)) for stage in (originals[-1], rebuilt))
    _expect(_same(before, after), f"it forgets something when it is stored. {advice}")


CHECKS = (
    shapes,
    finite_scores,
    empty_input,
    input_unchanged,
    chunk_invariance,
    seeding,
    save_and_load,
)


def _expect(condition: bool, message: str) -> None:
    if not condition:
        raise AssertionError(message)


@contextmanager
def _refusal_allowed() -> Iterator[None]:
    """A component may refuse such input with a `UserError` of its own."""
    try:
        yield
    except PluginError as error:
        if not isinstance(error.__cause__, UserError):
            raise


@contextmanager
def _intercepted(subject: Subject, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    target = subject.entry.load()
    original = getattr(target, name)
    with patch.object(target, name, lambda stage, *given: wrapper(original, stage, *given)):
        yield


def _first_arguments(subject: Subject) -> tuple[Any, ...]:
    """What the engine gives the component at the start of a clip."""
    method, calls = subject.method, []

    def note(call: Callable[..., Any], stage: Any, *given: Any) -> Any:
        calls.append(given)
        return call(stage, *given)

    with _intercepted(subject, registry.METHODS[subject.kind], note):
        subject.score(method, eventful_clip()[:12])
    return calls[0]


def _arrays(value: Any) -> list[Array]:
    """Every array in an argument or a result."""
    if isinstance(value, np.ndarray):
        return [value]
    if isinstance(value, Regions):
        return [value.frame, value.boxes]
    if isinstance(value, Chunk):
        value = value.arrays, value.detections
    if isinstance(value, Objects | Rows | Surprise):
        value = vars(value)
    inner = value.values() if isinstance(value, Mapping) else value
    is_container = isinstance(value, Mapping | list | tuple)
    return [array for item in inner for array in _arrays(item)] if is_container else []


def _same(one: list[Array], other: list[Array], tolerance: float = _TOLERANCE) -> bool:
    return len(one) == len(other) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=tolerance, atol=tolerance)
        for a, b in zip(one, other, strict=True)
    )
