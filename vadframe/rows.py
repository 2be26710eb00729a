"""The table that features give a model, and the surprise that comes back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vadframe.arrays import Array, Floats, Ints
from vadframe.errors import UserError, suggest
from vadframe.regions import Regions


class Categorical(NamedTuple):
    """A column of codes, with the word that each stands for."""

    codes: Ints
    labels: Sequence[str]


@dataclass(frozen=True)
class Rows:
    """Named columns, a row a region."""

    values: Floats
    """float32 (N, D)."""
    names: tuple[str, ...]
    regions: Regions
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The words of each `Categorical`, under the name that the features gave it."""

    def __post_init__(self) -> None:
        expected = (len(self.regions), len(self.names))
        if self.values.shape != expected:
            raise ValueError(f"rows have shape {self.values.shape}, not {expected}")

    @classmethod
    def of(cls, columns: Mapping[str, Array | Categorical], regions: Regions) -> Rows:
        """The table for what `Features.describe` returned."""
        if not isinstance(columns, Mapping) or not columns:
            raise TypeError(f"expected a dict of named columns, got {type(columns).__name__}")
        names: list[str] = []
        blocks, labels = [], {}
        for name, column in columns.items():
            if isinstance(column, Categorical):
                labels[name] = tuple(column.labels)
            block = np.asarray(column.codes if isinstance(column, Categorical) else column)
            if block.ndim not in (1, 2) or len(block) != len(regions):
                raise ValueError(
                    f"column '{name}' has shape {block.shape}, but there are {len(regions)} "
                    f"regions: expected ({len(regions)},) or ({len(regions)}, K)"
                )
            names += [name] if block.ndim == 1 else [f"{name}_{k}" for k in range(block.shape[1])]
            blocks.append(block[:, None] if block.ndim == 1 else block)
        values = np.concatenate(blocks, axis=1, dtype=np.float32)
        if not np.isfinite(values).all():
            name = names[int(np.isfinite(values).all(axis=0).argmin())]
            raise ValueError(f"column '{name}' has values that are not finite")
        return cls(values, tuple(names), regions, labels)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> Floats:
        """A column (N,), or the columns (N, K) that were given under one name."""
        if name in self.names:
            return self.values[:, self.names.index(name)]
        if f"{name}_0" not in self.names:
            raise UserError(f"the features have no column '{name}'. {suggest(name, self.names)}")
        start = stop = self.names.index(f"{name}_0")
        while self.names[stop : stop + 1] == (f"{name}_{stop - start}",):
            stop += 1
        return self.values[:, start:stop]


@dataclass(frozen=True)
class Surprise:
    """A model's answer, with what explains an event. Give `columns` or `why`."""

    values: Floats
    """(N,), higher for stranger rows."""
    columns: Floats | None = None
    """(N, D): each column's part in it. The highest is named as the reason."""
    why: Callable[[int], str] | None = None
    """The reason for one row, in words. Called for alarming rows only, maybe after later chunks."""
