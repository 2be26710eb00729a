"""`vadframe plugins`, `vadframe recipes` and `vadframe plugin new`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vadframe.cli.options import Set
from vadframe.errors import UserError

app = typer.Typer()
plugin_app = typer.Typer(help="Start a plugin package.", no_args_is_help=True)


@app.command()
def plugins(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]", help="A component, to see its parameters and origin, or a stage."
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print a reference page.")] = False,
) -> None:
    """List the installed components."""
    from vadframe import catalogue

    entries = catalogue.named(name) if name else catalogue.everything()
    if as_json:
        print(json.dumps(catalogue.as_json(entries), indent=1))
    elif markdown:
        print(catalogue.reference(entries))
    else:
        print(catalogue.details(entries) if name else catalogue.listing(entries))


@app.command()
def recipes(
    name: Annotated[
        str | None, Argument(metavar="[RECIPE]", help="Print this recipe, defaults filled in.")
    ] = None,
    schema: Annotated[
        bool, Option("--schema", help="Print a JSON Schema of recipes, for editors.")
    ] = False,
    overrides: Set = None,
) -> None:
    """List the installed recipes."""
    from vadframe import catalogue

    if overrides and not name:
        raise UserError("--set needs a recipe, as in: vadframe recipes thesis-d2 --set flow=dis")
    if schema:
        from vadframe.recipe.schema import recipe_schema

        print(json.dumps(recipe_schema(), indent=1))
    elif name:
        import yaml

        from vadframe.recipe import load_recipe

        resolved = load_recipe(name, overrides).to_dict()
        print(yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True, width=200), end="")
    else:
        print(catalogue.recipe_listing())


@plugin_app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="The package's name, such as my-feature.")],
    stage: Annotated[
        str,
        Option(
            "--stage",
            metavar="STAGE",
            help="flow, detector, partition, features, model, scorer, dataset or metric.",
        ),
    ] = "features",
) -> None:
    """Write ./NAME: a package with a working component, a recipe and tests."""
    from vadframe.scaffold import write_plugin

    print(write_plugin(Path(name), stage))
