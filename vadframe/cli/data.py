"""`vadframe data`: download data sets, and see what one holds."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vadframe.cli.options import Fps
from vadframe.errors import UserError, suggest

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vadframe.dataset import Dataset, Truth
    from vadframe.video.clip import Clip

app = typer.Typer(help="Download data sets, and see what one holds.", no_args_is_help=True)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="ucsd, umn or avenue.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to make.", show_default="data/NAME"),
    ] = None,
) -> None:
    """Download a public data set from its authors, check it and unpack it."""
    from vadframe import fetching
    from vadframe.layouts import datasets_in, open_dataset

    def check(folder: Path) -> None:
        for path in datasets_in(folder) or [folder]:
            open_dataset(path)

    if name not in fetching.SOURCES:
        raise UserError(f"'{name}' cannot be fetched. {suggest(name, fetching.SOURCES)}")
    folder = out or Path("data", name)
    if folder.is_dir() and any(folder.iterdir()):
        if not datasets_in(folder):
            raise UserError(f"{folder} holds other files. Give a new or empty folder as --out.")
        typer.echo(f"{folder} already holds a data set, so nothing is downloaded.", err=True)
    else:
        fetching.fetch(fetching.SOURCES[name], folder.absolute(), check, progress=True)
    for path in datasets_in(folder):
        typer.echo(path)


@app.command()
def info(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The data set's folder.")],
    clips: Annotated[bool, typer.Option("--clips", help="List each clip and its labels.")] = False,
    fps: Fps = None,
) -> None:
    """Check a data set, and show its layout, clips and labels."""
    from vadframe.layouts import open_dataset

    for line in _describe(open_dataset(data, fps), clips):
        typer.echo(line)


def _describe(dataset: Dataset, each_clip: bool) -> Iterator[str]:
    yield f"{dataset.name}: {dataset.layout} layout"
    for scene in dataset.scenes:
        if len(dataset.scenes) > 1:
            yield f"Scene {scene.name}"
        for split, clips in (("train", scene.train), ("test", scene.test)):
            yield f"  {split:8}{_footage(clips)}"
            width = max((len(clip.name) for clip in clips), default=0)
            for clip in clips if each_clip else ():
                truth = dataset.truth.get(clip.name) if split == "test" else None
                spans = f", {_spans(truth)}" if truth else ""
                yield f"    {clip.name:{width}}  {_counted(clip.count(), 'frame')}{spans}"
        truths = [dataset.truth[clip.name] for clip in scene.test if clip.name in dataset.truth]
        yield f"  labels  {_labels(truths)}"
    yield from dataset.notes


def _footage(clips: Sequence[Clip]) -> str:
    if not clips:
        return "none"
    sizes = sorted({f"{clip.width} × {clip.height}" for clip in clips})
    rates = sorted({f"{c.fps:.4g} frames/s" if c.fps else "no frame rate" for c in clips})
    counts = _counted(len(clips), "clip"), _counted(sum(clip.count() for clip in clips), "frame")
    return ", ".join([*counts, " or ".join(sizes), " or ".join(rates)])


def _labels(truths: Sequence[Truth]) -> str:
    if not truths:
        return "none"
    ignored = sum(int(t.ignored.sum()) for t in truths if t.ignored is not None)
    anomalous = sum(int(truth.labels.sum()) for truth in truths)
    parts = [_counted(anomalous, "anomalous frame")]
    if ignored:
        parts.append(f"{_counted(ignored, 'frame')} not evaluated")
    for kind in ("masks", "tracks"):
        if count := sum(getattr(truth, kind) is not None for truth in truths):
            parts.append(f"{kind} for {_counted(count, 'clip')}")
    return ", ".join(parts)


def _spans(truth: Truth) -> str:
    from vadframe.arrays import runs_of

    parts = [
        f"{kind} {' '.join(f'{start}-{stop - 1}' for start, stop in runs_of(flags))}"
        for kind, flags in (("anomalous", truth.labels), ("not evaluated", truth.ignored))
        if flags is not None and flags.any()
    ]
    return ", ".join(parts) or "normal"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
