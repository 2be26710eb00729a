"""The fixed camera. Picture coordinates are in frame heights: y from 0 to 1, x from 0 to ASPECT."""

ASPECT = 1.5
HORIZON = -0.12
"""The row where things would vanish, above the picture."""
HEIGHT = 8.4
"""Metres above the ground."""

PATH = (0.37, 0.77)
"""The rows between which the paving lies. The lawn is below."""


def metre(row: float) -> float:
    """The length in the picture of a metre that stands on this row."""
    return (row - HORIZON) / HEIGHT


def column(across: float, row: float) -> float:
    """Picture x of a point `across` metres to the right of the camera."""
    return ASPECT / 2 + across * metre(row)


def half_view(row: float) -> float:
    """Metres from the middle of a row to the picture's edge."""
    return ASPECT / 2 / metre(row)
