"""The settings of a sweep."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from itertools import islice, product
from math import prod
from typing import Any

from vadframe.errors import UserError
from vadframe.experiments.table import setting_text
from vadframe.recipe import parse_value

MAX_SETTINGS = 10_000

Grid = Mapping[str, Iterable[Any]] | Iterable[str]
"""Each recipe key's values, or lines of `KEY=[A, B]`."""


def read_grid(grid: Grid) -> dict[str, list[Any]]:
    lines = [grid] if isinstance(grid, str) else grid
    axes: dict[str, list[Any]] = {}
    for key, values in lines.items() if isinstance(lines, Mapping) else map(_parse, lines):
        if key in axes:
            raise UserError(f"The grid gives {key} twice. Put all its values in one list.")
        axes[key] = _values(key, values)
    if not axes:
        raise UserError("A sweep needs a grid, such as --grid 'model.components=[20, 40]'.")
    if prod(map(len, axes.values())) > MAX_SETTINGS:
        raise UserError(f"The grid has more than {MAX_SETTINGS:,} settings, which is the limit.")
    return axes


def settings_of(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def label_of(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={setting_text(value)}" for key, value in settings.items())


def _parse(line: str) -> tuple[str, Any]:
    key, equals, text = line.partition("=")
    if not equals or not key.strip():
        raise UserError(f"--grid {line!r} is not of the form 'KEY=[A, B]'.")
    try:
        return key.strip(), parse_value(text)
    except UserError as error:
        raise UserError(f"--grid {key.strip()}: {error}") from None


def _values(key: str, values: Any) -> list[Any]:
    """The values as plain JSON, whether they came as tuples, ranges or NumPy arrays."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise UserError(f"The grid needs a list of values for {key}, such as '{key}=[A, B]'.")
    texts = [json.dumps(value, default=_plain) for value in islice(values, MAX_SETTINGS + 1)]
    if not texts:
        raise UserError(f"The grid has no values for {key}.")
    return [json.loads(text) for text in dict.fromkeys(texts)]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
