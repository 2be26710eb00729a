"""Options that several commands share."""

from typing import Annotated

from typer import Option

Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a recipe value, in YAML. Repeatable."),
]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Threads to use.", show_default="the cores")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed of every random choice.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
Force = Annotated[bool, Option("--force", help="Replace a finished result.")]
Fps = Annotated[
    float | None, Option(min=0.001, metavar="RATE", help="Frame rate of folders of frames.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
