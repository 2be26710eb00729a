"""The built-in partitions, a folder for each family of methods."""

from collections.abc import Iterator

from vadframe import Component, hookimpl
from vadframe_plugins.partition import aad, scene, thesis


@hookimpl
def vadframe_partition() -> Iterator[Component]:
    for family in (thesis, aad, scene):
        yield from family.COMPONENTS
