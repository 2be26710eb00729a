"""The `vadframe` command, and how its errors are shown."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

import vadframe
from vadframe.cli import cache, data, experiments, footage, plugins, report, watch
from vadframe.errors import PluginError, UserError
from vadframe.terminal import MessageHandler

app = typer.Typer(
    help="Find anomalies in fixed-camera video. Start with `vadframe demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for commands in (experiments, report, footage, watch, plugins):
    app.add_typer(commands.app)
app.add_typer(plugins.plugin_app, name="plugin")
app.add_typer(data.app, name="data")
app.add_typer(cache.app, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"vadframe {vadframe.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    debug: Annotated[
        bool, typer.Option("--debug", help="Show an error's traceback. Works in any position.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    logger = logging.getLogger("vadframe")
    logger.handlers, logger.propagate = [MessageHandler()], False
    logger.setLevel(logging.INFO)
    # The engine holds BLAS to one thread, so starting its pool would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack σ, or a clip's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, and collecting it at exit is wasted too.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    try:
        app(arguments, prog_name="vadframe")
    except (UserError, OSError) as error:
        if "--debug" in sys.argv:
            raise
        message = str(error)
        if isinstance(error, OSError) and error.strerror:
            message = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        if isinstance(error, PluginError) and not isinstance(error.__cause__, UserError | None):
            message += " (--debug shows the traceback)"
        logger.error("%s", message)
        sys.exit(2)
