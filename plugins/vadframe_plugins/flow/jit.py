"""How the flows' loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# numba widens a bare number to 64 bits, which halves a vector's lanes, and it checks a signed index
# for wrap-around, which stops a loop from vectorising at all. Hence these casts in every kernel.
f32: Callable[[Any], Any] = np.float32
i16: Callable[[Any], Any] = np.int16
i32: Callable[[Any], Any] = np.int32
index: Callable[[Any], Any] = np.uint64

FINITE = {"nnan", "ninf", "nsz", "contract"}


def kernel(function: Function) -> Function:
    """Compile for finite numbers, with no check on division."""
    return _compiled(function, FINITE)


def summing_kernel(function: Function) -> Function:
    """The same, and free to reorder a sum over a loop so that it vectorises."""
    return _compiled(function, FINITE | {"reassoc"})


def _compiled(function: Function, freedoms: set[str]) -> Function:
    # Unless it is inlined, a called kernel rounds differently once it comes from numba's cache.
    compiler = numba.njit(
        cache=True, nogil=True, error_model="numpy", forceinline=True, fastmath=freedoms
    )
    return cast(Function, compiler(function))
