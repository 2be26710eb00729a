"""All the components of a kind that no recipe chooses among: layouts and metrics."""

import logging
from functools import cache
from typing import Any

from vadframe import registry
from vadframe.component import Kind
from vadframe.errors import UserError


def usable(kind: Kind) -> dict[str, Any]:
    """Instances by name. One that cannot be built is passed over, with a warning."""
    built = {}
    for entry in registry.components(kind):
        name = entry.component.name
        try:
            built[f"{entry.distribution}:{name}" if name in built else name] = entry.build()
        except UserError as error:
            _warn_once(f"Left out: {error}")
    return built


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("vadframe").warning(message)
