"""Arrays shaped for the processor's vectors."""

import math

import numpy as np

from vadframe.arrays import Floats

LANES = 8


def whole_vectors(length: int) -> int:
    """Rounded up, so that a loop has no remainder to finish one number at a time."""
    return -(-length // LANES) * LANES


def aligned_zeros(*shape: int) -> Floats:
    """Starting on a vector's boundary, so that no vector straddles two cache lines."""
    size = math.prod(shape)
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + size].reshape(shape)
