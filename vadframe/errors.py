"""The errors that reach users as one message."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in a recipe, path, option or file. The message names the cause and the remedy."""


class PluginError(UserError):
    """A component raised, or broke its contract. The original error is the `__cause__`."""


class FootageError(UserError):
    """A clip could not be read."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the known name nearest to `name`, or with all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Known: {', '.join(names)}." if names else "There are none to choose from."
