"""The commands that draw: `demo` and `report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vadframe
from vadframe.cli.options import Force, Jobs, NoCache, Seed, Set

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[
        Path, Option(metavar="DIR", help="Folder for the scene and the results.")
    ] = Path("vadframe-demo"),
    overrides: Set = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    force: Force = False,
) -> None:
    """Compare the thesis method with AAD on a generated street. Nothing is downloaded."""
    from vadframe.street.demo import run_demo

    result = run_demo(
        out, overrides or (), seed=seed, jobs=jobs, cache=not no_cache, force=force, progress=True
    )
    typer.echo(result.table().text())
    typer.echo(f"\nOpen the report in a browser: {out.absolute() / 'report.html'}")


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A finished run, comparison or sweep.")],
    frame: Annotated[
        list[str] | None, Option(metavar="CLIP:N", help="Add this frame's heat maps. Repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Draw only this row in detail. Repeatable.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Where a data set is now. Repeatable.")
    ] = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Draw a result's report and figures again. Nothing is fitted."""
    from vadframe.engine.runtime import Runtime

    with Runtime(jobs, not no_cache, progress=True) as runtime:
        page = vadframe.report(
            folder, frames=frame or (), methods=method or (), data=data or (), runtime=runtime
        )
    typer.echo(page)
