"""The built-in optical flows, a folder each so that an edit to one keeps the others' caches."""

from collections.abc import Iterator

from vadframe import Component, hookimpl
from vadframe_plugins.flow import blocks, dis, farneback, variational


@hookimpl
def vadframe_flow() -> Iterator[Component]:
    for family in (variational, farneback, dis, blocks):
        yield from family.COMPONENTS
