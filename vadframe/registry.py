"""Which components there are: from installed plugins, and from `register`."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, TypeVar

import pluggy

from vadframe import hookspecs
from vadframe.component import KINDS, Component, Kind, Params
from vadframe.errors import PluginError, UserError, suggest

LOCAL = "local"
"""The distribution of components that a script or notebook registered."""

METHODS: dict[Kind, str] = {
    "flow": "estimate",
    "detector": "detect",
    "partition": "divide",
    "features": "describe",
    "model": "surprise",
    "scorer": "reduce",
    "dataset": "load",
    "metric": "summarise",
}
"""The method by which each kind's Protocol is known."""

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class Entry:
    """A component, and where it came from."""

    kind: Kind
    component: Component
    distribution: str
    version: str

    def __str__(self) -> str:
        origin = "" if self.distribution == "vadframe" else f" (from {self.distribution})"
        return f"{self.kind} '{self.component.name}'{origin}"

    @property
    def missing(self) -> list[str]:
        """The optional modules that it needs and that are not installed."""
        return [name for name in self.component.requires if not find_spec(name.split(".")[0])]

    def check_installed(self) -> None:
        if missing := self.missing:
            extra = self.component.extra
            wanted = f'"{self.distribution}[{extra}]"' if extra else " ".join(missing)
            raise UserError(f"{self} needs {', '.join(missing)}. Run: pip install {wanted}")

    def load(self) -> type:
        """Import the component's class."""
        self.check_installed()
        target = self.component.target
        try:
            loaded: type = resolve_name(target) if isinstance(target, str) else target
        except Exception as error:
            raise PluginError(f"{self} cannot be imported: {_describe(error)}") from error
        if not callable(getattr(loaded, METHODS[self.kind], None)):
            raise PluginError(f"{self} has no method '{METHODS[self.kind]}'")
        return loaded

    def construct(self, params: Params) -> Any:
        target = self.load()
        try:
            if _takes_params(target):
                return target(params)
            stage = target()
            if type(params).model_fields:
                stage.params = params
            return stage
        except UserError as error:
            raise PluginError(f"{self}: {error}") from error
        except Exception as error:
            raise PluginError(f"{self} cannot be built: {_describe(error)}") from error

    def build(self, **params: Any) -> Any:
        """An instance with these parameters."""
        return self.construct(self.component.params(**params))


@dataclass(frozen=True)
class BrokenPlugin:
    name: str
    distribution: str
    error: str

    def __str__(self) -> str:
        return f"The plugin {self.distribution} failed to load: {self.error}"


_registered: dict[tuple[Kind, str], Entry] = {}


def register(target: Class, name: str | None = None) -> Class:
    """Make a class from a script or notebook available to recipes. Works as a decorator too.

    Its kind is told by its method, and its parameters by an inner class `Params`, if any. The name
    defaults to the class's, in snake case. Registering a name again replaces the earlier class.
    """
    kinds = [kind for kind, method in METHODS.items() if hasattr(target, method)]
    if not isinstance(target, type) or not kinds:
        raise UserError(
            f"{target!r} is not a component: that is a class with one of the methods "
            f"{', '.join(METHODS.values())}"
        )
    component = Component(
        name or snake_case(target.__name__),
        target,
        params=getattr(target, "Params", Params),
        summary=(target.__doc__ or "").strip().split("\n")[0],
    )
    _check(component)
    _registered[kinds[0], component.name] = Entry(kinds[0], component, LOCAL, "")
    return target


@contextmanager
def registered(target: type, name: str) -> Iterator[Entry]:
    """Register a class for the length of a block."""
    register(target, name)
    key = next(key for key, entry in _registered.items() if entry.component.name == name)
    try:
        yield _registered[key]
    finally:
        del _registered[key]


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def components(kind: Kind) -> list[Entry]:
    return [entry for entry in (*_discover()[0], *_registered.values()) if entry.kind == kind]


def broken_plugins() -> list[BrokenPlugin]:
    return _discover()[1]


def find(kind: Kind, name: str) -> Entry:
    """The component called `name` or `distribution:name`."""
    distribution, _, short = name.rpartition(":")
    entries = components(kind)
    found = [
        entry
        for entry in entries
        if entry.component.name == short and _normal(distribution) in ("", entry.distribution)
    ]
    if len(found) > 1:
        choices = " or ".join(f"'{entry.distribution}:{short}'" for entry in found)
        raise UserError(f"several plugins have a {noun(kind)} named '{short}'. Write {choices}.")
    if not found:
        hint = " ".join([_hint(kind, short), *map(str, broken_plugins())])
        raise UserError(f"there is no {noun(kind)} named '{name}'. {hint}")
    return found[0]


def noun(kind: str) -> str:
    """What one component of a kind is called in a sentence."""
    return "feature" if kind == "features" else kind


def _hint(kind: Kind, name: str) -> str:
    if kind == "features" and "," in name:
        return f"Write several as a list: [{name}]."
    hint = suggest(snake_case(name), {entry.component.name for entry in components(kind)})
    for other in KINDS:
        if other != kind and any(entry.component.name == name for entry in components(other)):
            return f"That is a {noun(other)}. {hint}"
    return hint


@cache
def _discover() -> tuple[list[Entry], list[BrokenPlugin]]:
    """Load entry points one by one, so that a broken plugin takes nothing else down."""
    entries, broken = [], []
    for point in metadata.entry_points(group="vadframe"):
        assert point.dist is not None
        distribution, version = _identity(point.dist)
        try:
            entries += [Entry(*pair, distribution, version) for pair in _ask(point.load())]
        except (Exception, SystemExit) as error:
            broken.append(BrokenPlugin(point.name, distribution, _describe(error)))
    return entries, broken


@cache
def _identity(distribution: metadata.Distribution) -> tuple[str, str]:
    return _normal(distribution.name), distribution.version


def _ask(plugin: object) -> list[tuple[Kind, Component]]:
    manager = pluggy.PluginManager("vadframe")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    return [
        (kind, _check(component))
        for kind in KINDS
        for offered in getattr(manager.hook, f"vadframe_{kind}")()
        for component in offered
    ]


def _check(component: Component) -> Component:
    if not isinstance(component, Component):
        raise TypeError(f"a hook must yield vadframe.Component, not {type(component).__name__}")
    if not (isinstance(component.params, type) and issubclass(component.params, Params)):
        raise UserError(f"the params of '{component.name}' must subclass vadframe.Params")
    return component


def _takes_params(target: type) -> bool:
    """Not so for `__init__(self, blur=False)`, which would take them for its own setting."""
    first = next(iter(inspect.signature(target).parameters.values()), None)
    return first is not None and (first.default is first.empty or first.name == "params")


def _normal(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
