"""Score a source as it plays, and report events as they happen."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from vadframe.engine.runtime import Runtime
from vadframe.engine.scoring import Batch
from vadframe.errors import PluginError
from vadframe.live import addresses, feeds
from vadframe.live.clips import LiveClip, Stoppable
from vadframe.method import Method
from vadframe.result import Event
from vadframe.video.clip import Clip
from vadframe.video.opening import Footage, open_clip

Report = dict[str, Any]


def watch(
    method: Method,
    source: Footage | int,
    *,
    frames: bool = False,
    fps: float | None = None,
    save: str | os.PathLike[str] | None = None,
    stop: threading.Event | None = None,
    give_up: float | None = None,
    jobs: int | None = None,
) -> Generator[Report, None, None]:
    """Follow a stream's URL, a camera's number, or any stored footage.

    Yields a dict when an event starts (`"event": "start"`) and when it ends, and with `frames`
    a `{"frame", "time", "score"}` for each frame. It runs until the footage ends, `stop` is set,
    or a live source has sent nothing for `give_up` seconds, which raises `UserError`. In each
    case, and if the generator is closed, the model with what it has learned is written to `save`.
    """
    stop = stop or threading.Event()
    with Runtime(jobs, cache=False) as runtime:
        live = _live_clip(source, stop, give_up)
        if live is None:
            assert not isinstance(source, int)
            clip = Stoppable(open_clip(source, fps=fps), stop)
            yield from _follow(method, clip, runtime, frames, save)
            return
        _warm_up(method, runtime)
        with closing(live):
            if live.start():
                yield from _follow(method, live, runtime, frames, save)
        if live.failure:
            raise live.failure


def _live_clip(
    source: Footage | int, stop: threading.Event, give_up: float | None
) -> LiveClip | None:
    """None for stored footage."""
    text = str(source) if isinstance(source, str | int | os.PathLike) else ""
    camera = source if isinstance(source, int) else addresses.camera_number(text)
    if camera is not None:
        return LiveClip(f"camera {camera}", partial(feeds.camera_feed, camera), stop, give_up)
    if addresses.is_address(text):
        name = addresses.public_name(text)
        return LiveClip(name, partial(feeds.stream_feed, text, name), stop, give_up)
    return None


def _warm_up(method: Method, runtime: Runtime) -> None:
    """Load kernels and networks before frames start to pile up, on a texture that moves."""
    width, height = method.pipeline.geometry.source
    texture = np.random.default_rng(0).integers(0, 256, (height // 8 + 1, width // 8 + 1), np.uint8)
    frame = texture.repeat(8, axis=0).repeat(8, axis=1)[:height, :width]
    frames = np.stack([np.roll(frame, nth * (1 + width // 300), axis=1) for nth in range(6)])
    for _ in method.follow(open_clip(frames, name="warm-up"), runtime):
        pass


def _follow(
    method: Method, clip: Clip, runtime: Runtime, frames: bool, save: str | os.PathLike[str] | None
) -> Iterator[Report]:
    scoring = method.follow(clip, runtime)
    try:
        for batch in scoring:
            yield from _reports(batch, frames, isinstance(clip, LiveClip))
    except PluginError:
        save = None  # The stage that failed may have left its state half changed.
        raise
    finally:
        if save is not None:
            scoring.adapted().save(save)
    scoring.reader.warn()


def _reports(batch: Batch, frames: bool, live: bool) -> Iterator[Report]:
    if frames:
        columns = batch.numbers.tolist(), batch.times.round(6).tolist(), batch.scores.tolist()
        for number, time, score in zip(*columns, strict=True):
            yield {"frame": number, "time": time, "score": score}
    changes = [("start", event) for event in batch.started] + [("end", e) for e in batch.ended]
    for change, event in sorted(changes, key=lambda pair: pair[1].start):
        clock = {"clock": datetime.now().astimezone().isoformat(timespec="seconds")} if live else {}
        yield {"event": change, **clock, **_fields(event, change == "end")}


def _fields(event: Event, ended: bool) -> Report:
    fields = asdict(event) | {
        key: round(getattr(event, key), 6) for key in ("start_time", "end_time")
    }
    return {key: value for key, value in fields.items() if ended or not key.startswith("end")}
