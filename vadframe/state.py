"""Nested arrays and JSON values, split into the two so that storing them needs no pickle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vadframe.arrays import Array


def split(state: Any, arrays: list[Array]) -> Any:
    """JSON for `state`, in which each array is a position in `arrays`, where it is appended."""
    if isinstance(state, np.ndarray | np.generic):
        if state.dtype.kind not in "biufcU":
            raise TypeError(f"an array of {state.dtype} cannot be stored")
        arrays.append(np.asarray(state, order="C"))
        return {"array" if isinstance(state, np.ndarray) else "scalar": len(arrays) - 1}
    if isinstance(state, Mapping):
        if not all(isinstance(key, str) for key in state):
            raise TypeError("only dicts with text keys can be stored")
        return {"dict": {key: split(value, arrays) for key, value in state.items()}}
    if isinstance(state, list):
        return [split(item, arrays) for item in state]
    if isinstance(state, tuple):
        return {"tuple": [split(item, arrays) for item in state]}
    if isinstance(state, str | int | float | None):
        return state
    raise TypeError(f"the type {type(state).__name__} cannot be stored: use arrays and JSON values")


def join(tree: Any, arrays: Sequence[Array]) -> Any:
    """Undo `split`. An array has one place, or a small tree could stand for a vast state."""
    return _join(tree, dict(enumerate(arrays)))


def _join(tree: Any, arrays: dict[int, Array]) -> Any:
    if isinstance(tree, list):
        return [_join(item, arrays) for item in tree]
    if not isinstance(tree, dict):
        return tree
    ((form, content),) = tree.items()
    if form == "dict":
        return {key: _join(value, arrays) for key, value in content.items()}
    if form == "tuple":
        return tuple(_join(content, arrays))
    return arrays.pop(content) if form == "array" else arrays.pop(content)[()]
