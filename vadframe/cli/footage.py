"""`vadframe fit` and `vadframe score`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vadframe
from vadframe.cli.options import Force, Fps, Jobs, NoCache, Seed, Set
from vadframe.errors import UserError

app = typer.Typer()

Videos = Annotated[
    list[Path],
    Argument(metavar="VIDEO", help="Videos, folders of frames, or folders of either."),
]
_LISTED_EVENTS = 20


@app.command()
def fit(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="A recipe's name or YAML file.")],
    videos: Videos,
    out: Annotated[Path, Option(metavar="MODEL.vad", help="Where the model is saved.")],
    overrides: Set = None,
    seed: Seed = 0,
    fps: Fps = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    force: Force = False,
) -> None:
    """Learn what is normal from footage."""
    import zipfile

    from vadframe.files import check_writable

    if out.exists() and not (out.is_file() and (out.suffix == ".vad" or zipfile.is_zipfile(out))):
        raise UserError(
            f"{out} exists, and is not a model. Give --out a new file, as in lobby.vad."
        )
    if out.exists() and not force:
        raise UserError(f"{out} exists. Use --force to replace it.")
    check_writable(out.parent)
    method = vadframe.fit(
        recipe,
        videos,
        set=overrides,
        seed=seed,
        fps=fps,
        jobs=jobs,
        cache=not no_cache,
        progress=True,
    )
    method.save(out)
    print(
        f"Saved {out}. Its threshold is {method.threshold:.4g}, for a false-alarm rate of "
        f"{method.recipe.alarm.rate:g}, from {len(method.normal_scores):,} held-out frames."
    )


@app.command()
def score(
    model: Annotated[Path, Argument(metavar="MODEL.vad", help="A model saved by fit or run.")],
    videos: Videos,
    out: Annotated[Path, Option(metavar="DIR", help="Where scores.csv and events.csv go.")],
    video: Annotated[
        bool, Option("--video", help="Also draw heat maps and events on the footage.")
    ] = False,
    overrides: Set = None,
    fps: Fps = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    force: Force = False,
) -> None:
    """Score footage with a saved model, and list its events."""
    from vadframe.engine.runtime import Runtime
    from vadframe.score_folder import score_to_folder

    method = vadframe.load(model, set=overrides)
    with Runtime(jobs, not no_cache, progress=True) as runtime:
        results, failures = score_to_folder(
            method, videos, out, runtime, fps=fps, overlay=video, force=force
        )
    events = [(result.clip, event) for result in results for event in result.events]
    for clip, event in events[:_LISTED_EVENTS]:
        print(f"{clip}  {_clock(event.start_time)} to {_clock(event.end_time)}  {event.why}")
    if len(events) > _LISTED_EVENTS:
        print(f"... and {len(events) - _LISTED_EVENTS:,} more")
    if results:
        frames = sum(len(result.scores) for result in results)
        print(f"Clips: {len(results):,}. Frames: {frames:,}. Events: {len(events):,}. See {out}")
    if failures:
        raise typer.Exit(1)


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
