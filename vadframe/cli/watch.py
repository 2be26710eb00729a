"""`vadframe watch`: score a stream, a camera or a file as it plays."""

from __future__ import annotations

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

import vadframe
from vadframe.cli.options import Force, Fps, Jobs, Set
from vadframe.errors import UserError
from vadframe.files import check_writable
from vadframe.live.addresses import is_address

app = typer.Typer()


# Surplus arguments are refused below, since the usual message would quote a password among them.
@app.command(context_settings={"allow_extra_args": True})
def watch(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL.vad", help="A model made by `fit`.")],
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            envvar="VADFRAME_SOURCE",
            help="An rtsp:// or http:// address, a camera's number, a video or a folder of frames.",
        ),
    ],
    frames: Annotated[bool, typer.Option("--frames", help="Print each frame's score too.")] = False,
    save: Annotated[
        Path | None,
        typer.Option(metavar="MODEL.vad", help="On stopping, save what the model has learned."),
    ] = None,
    give_up: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="SECONDS",
            help="Stop when a live source has sent nothing for this long.",
            show_default="never, once it has been reached",
        ),
    ] = None,
    overrides: Set = None,
    fps: Fps = None,
    jobs: Jobs = None,
    _no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Always so: watch uses no cache.")
    ] = False,
    force: Force = False,
) -> None:
    """Score live video. Prints a JSON line when an event starts, and another when it ends."""
    if context.args or is_address(model):
        raise UserError("watch takes a model and then one source: vadframe watch MODEL.vad SOURCE")
    if save:
        _check_can_save(save, force)
    with _stop_on_signals() as stop:
        method = vadframe.load(model, set=overrides)
        reports = vadframe.watch(
            method, source, frames=frames, fps=fps, save=save, stop=stop, give_up=give_up, jobs=jobs
        )
        with closing(reports):
            for report in reports:
                print(json.dumps(report), flush=True)


def _check_can_save(path: Path, force: bool) -> None:
    """Find out now, not after days of learning."""
    if path.is_dir():
        raise UserError(f"--save: {path} is a folder. Give a file's name.")
    if path.exists() and not force:
        raise UserError(f"--save: {path} exists. Add --force to replace it.")
    check_writable(path.parent)


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM finishes the frames in hand. A second one ends it at once."""
    stop = threading.Event()

    def finish(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    earlier = {number: signal.signal(number, finish) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
