"""Score a source as it plays, and report events as they happen."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from vadframe.engine.runtime import Runtime
from vadframe.engine.scoring import Batch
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
    or a live source has sent nothing for `give_up` seconds, which raises `UserError`. However it
    ends, the model with what it has learned is then written to `save`.
    """
    stop = stop or threading.Event()
    with (
        Runtime(jobs, cache=False) as runtime,
        _opened(source, fps, stop, give_up) as clip,
    ):
        if clip is None:
            return
        scoring = method.follow(clip, runtime, chunk=1)
        try:
            for batch in scoring:
                yield from _reports(batch, frames, isinstance(clip, LiveClip))
        finally:
            if save is not None:
                scoring.adapted().save(Path(save))
        scoring.reader.warn()


@contextmanager
def _opened(
    source: Footage | int,
    fps: float | None,
    stop: threading.Event,
    give_up: float | None,
) -> Iterator[Clip | None]:
    """None if a live source is stopped before its first frame."""
    text = str(source) if isinstance(source, str | int | os.PathLike) else ""
    camera = source if isinstance(source, int) else addresses.camera_number(text)
    if camera is not None:
        live = LiveClip(f"camera {camera}", partial(feeds.camera_feed, camera), stop, give_up)
    elif addresses.is_address(text):
        name = addresses.public_name(text)
        live = LiveClip(name, partial(feeds.stream_feed, text, name), stop, give_up)
    else:
        assert not isinstance(source, int)
        yield Stoppable(open_clip(source, fps=fps), stop)
        return
    with closing(live):
        yield live if live.start() else None
    if live.failure:
        raise live.failure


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
