"""How a plugin declares a component without importing it."""

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

Kind = Literal[
    "flow", "detector", "partition", "features", "model", "scorer", "dataset", "metric", "recipe"
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Params(BaseModel):
    """Base of a component's parameters: their types, defaults and descriptions, stated once."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Nested:
    """Marks a parameter that is itself a component: `of: Annotated[Any, Nested("features")]`.

    The stage receives it built. Its needs, window and fitted state count as the owner's. An owner
    without `fit` has it fitted by the engine; an owner with `fit` fits it.
    """

    kind: Kind


@dataclass(frozen=True)
class Resource:
    """Marks a text parameter that may name a file or folder: `Annotated[str, Resource()]`.

    If it exists relative to the recipe, the stage receives the absolute path, and its bytes become
    part of the cache key. Anything else, such as a hub name, is passed on unchanged.
    """


@dataclass(frozen=True)
class Component:
    """One named choice for a recipe. Only the chosen components' targets are imported."""

    name: str
    target: str | type
    """`"module:Class"`, built as `Class(params)`. For a recipe, the path of its YAML file."""
    params: type[Params] = Params
    requires: tuple[str, ...] = ()
    """Optional modules that the target imports, checked before any work starts."""
    extra: str | None = None
    """The extra of the plugin's distribution that installs `requires`."""
    summary: str = ""
    """One line for listings."""
