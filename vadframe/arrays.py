"""Short names for array types, and what both the core and plugins do with flags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def runs_of(flags: Bools) -> list[tuple[int, int]]:
    """The start and the stop of each run of true values."""
    edges = np.flatnonzero(np.diff(np.r_[0, flags, 0])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
