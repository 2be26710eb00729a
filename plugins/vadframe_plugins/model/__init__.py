"""The built-in models, a folder for each family of methods."""

from collections.abc import Iterator

from vadframe import Component, hookimpl
from vadframe_plugins.model import aad, scene, thesis


@hookimpl
def vadframe_model() -> Iterator[Component]:
    for family in (thesis, aad, scene):
        yield from family.COMPONENTS
