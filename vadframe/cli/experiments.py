"""The commands that measure methods on data sets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import vadframe
from vadframe.cli.options import Force, Fps, Jobs, NoCache, Scheduler, Seed, Set

if TYPE_CHECKING:
    from vadframe.experiments.results import Comparison, Run

app = typer.Typer()

Recipe = Annotated[str, Argument(metavar="RECIPE", help="A recipe's name or file.")]
Data = Annotated[Path, Argument(metavar="DATA", help="A data set's folder.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Folder for the results.", show_default="only print the table"),
]
Seeds = Annotated[
    int, Option(min=1, metavar="N", help="How many seeds to average over, counting from --seed.")
]
Pad = Annotated[
    Literal["start", "end", "both"] | None,
    Option(help="Where clips lack another tool's scores, repeat the nearest one."),
]
Invert = Annotated[
    bool, Option("--invert", help="Another tool's scores are higher on normal frames, like PSNR.")
]
NoReport = Annotated[bool, Option("--no-report", help="Do not draw report.html.")]
NoPixels = Annotated[
    bool, Option("--no-pixel-metrics", help="Skip pixel AUC, RBDC and TBDC, which take longer.")
]


@app.command()
def run(
    recipe: Recipe,
    data: Data,
    out: Out = None,
    set: Set = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    fps: Fps = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    no_pixel_metrics: NoPixels = False,
    no_report: NoReport = False,
    force: Force = False,
) -> None:
    """Fit, score and evaluate a recipe on a data set."""
    options = _options(locals())
    if seeds == 1:
        _show(vadframe.run(recipe, data, out, set=set or (), seed=seed, **options))
    else:
        from vadframe.recipe import load_recipe

        loaded = load_recipe(recipe, set or ())
        _show(vadframe.compare([loaded], data, out, seed=seed, seeds=seeds, **options))


@app.command()
def compare(
    methods: Annotated[
        list[str],
        Argument(
            metavar="METHOD...", help="Recipes, other tools' scores and finished result folders."
        ),
    ],
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A data set's folder. Repeatable.")
    ] = None,
    out: Out = None,
    set: Set = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    pad: Pad = None,
    invert: Invert = False,
    fps: Fps = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    no_pixel_metrics: NoPixels = False,
    no_report: NoReport = False,
    force: Force = False,
) -> None:
    """Measure several methods side by side."""
    options = _options(locals(), seed=seed, seeds=seeds, pad=pad, invert=invert)
    _show(vadframe.compare(methods, data or (), out, set=set or (), **options))


@app.command()
def sweep(
    recipe: Recipe,
    data: Annotated[list[Path], Option(metavar="DIR", help="A data set's folder. Repeatable.")],
    grid: Annotated[
        list[str], Option(metavar="KEY=LIST", help="A recipe key and its values. Repeatable.")
    ],
    out: Out = None,
    set: Set = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    fps: Fps = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    no_pixel_metrics: NoPixels = False,
    no_report: NoReport = False,
    force: Force = False,
) -> None:
    """Measure a recipe at each point of a grid. Exits 1 if a setting failed."""
    options = _options(locals(), seed=seed, seeds=seeds)
    result = vadframe.sweep(recipe, data, grid, out, set=set or (), **options)
    _show(result)
    if failed := sum(row.error is not None for row in result.rows):
        retry = " The same command with --force repeats only those." if out else ""
        typer.echo(f"{failed} of {len(result.rows)} settings failed.{retry}", err=True)
        raise typer.Exit(1)


@app.command()
def evaluate(
    scores: Annotated[
        Path,
        Argument(metavar="SCORES", help="A CSV of clip, frame and score, or a folder of .npy."),
    ],
    data: Data,
    out: Out = None,
    pad: Pad = None,
    invert: Invert = False,
    name: Annotated[str | None, Option(metavar="TEXT", help="The method's name in tables.")] = None,
    fps: Fps = None,
    jobs: Jobs = None,
    no_report: NoReport = False,
    force: Force = False,
) -> None:
    """Evaluate scores from any tool."""
    options = _options(locals())
    _show(vadframe.evaluate(scores, data, out, pad=pad, invert=invert, name=name, **options))


@app.command()
def rerun(
    folder: Annotated[Path, Argument(metavar="DIR", help="A finished run, comparison or sweep.")],
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Where a data set is now. Repeatable.")
    ] = None,
    out: Out = None,
    set: Set = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    no_report: NoReport = False,
    force: Force = False,
) -> None:
    """Repeat a result from its record and show what differs. Exits 1 if the results do."""
    options = _options(locals())
    repeated = vadframe.rerun(folder, out, data=data or (), set=set or (), **options)
    _show(repeated.result)
    typer.echo(f"\n{repeated}")
    if not repeated.same:
        raise typer.Exit(1)


def _options(arguments: dict[str, Any], **more: Any) -> dict[str, Any]:
    """The keywords of `Options`, from those of a command's arguments that set one."""
    plain = {
        key: arguments[key] for key in ("fps", "jobs", "scheduler", "force") if key in arguments
    }
    flags = {key[3:]: not value for key, value in arguments.items() if key.startswith("no_")}
    return plain | flags | more | {"progress": True}


def _show(result: Run | Comparison) -> None:
    typer.echo(result.table().text())
    if result.folder is not None:
        report = result.folder / "report.html"
        typer.echo(f"Wrote {report if report.exists() else result.folder}", err=True)
