"""The built-in object detectors."""

from collections.abc import Iterator

from vadframe import Component, hookimpl


@hookimpl
def vadframe_detector() -> Iterator[Component]:
    yield from ()
