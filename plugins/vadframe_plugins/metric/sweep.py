"""What one heat map detects at every threshold, in one pass.

Cells join in order of falling value, and a union-find keeps each connected component's area and
its overlap with every true region. A cell is a block of pixels over which the map is constant.
"""

import numpy as np
from numba import njit

from vadframe.arrays import Floats, Ints
from vadframe_plugins.metric.true_regions import TrueRegions, cross_table

UNION_PER_INTERSECTION = 10
"""A detection matches a true region at IoU ≥ 0.1."""


def detection_steps(heat: Floats, truth: TrueRegions) -> tuple[Floats, Ints, Ints]:
    """Each change as the threshold falls: its level, what changes, and by how much.

    What changes is 0 for the number of false detections, and 1 + r for whether region r is found.
    """
    differs = heat[1:] != heat[:-1]
    new_row = np.concatenate(([True], differs.any(axis=1)))
    rows = heat[new_row]
    new_column = np.concatenate(([True], (rows[:, 1:] != rows[:, :-1]).any(axis=0)))
    values = rows[:, new_column].ravel()
    row_of, column_of = new_row.cumsum() - 1, new_column.cumsum() - 1
    width = column_of[-1] + 1
    areas = np.outer(np.bincount(row_of), np.bincount(column_of)).ravel()
    cell = row_of[truth.y] * width + column_of[truth.x]
    overlaps = cross_table(cell, truth.region, len(values), len(truth.tracks))

    order = np.argsort(-values)[: np.count_nonzero(values > -np.inf)]
    states = _states(order, width, areas, overlaps, overlaps.sum(axis=0))
    levels = values[order]
    settled = np.flatnonzero(levels != np.append(levels[1:], -np.inf))
    steps = np.diff(states[settled], axis=0, prepend=np.int32(0))
    nth, what = np.nonzero(steps)
    return levels[settled[nth]], what, steps[nth, what]


@njit(cache=True, nogil=True)
def _states(order: Ints, width: int, areas: Ints, overlaps: Ints, sizes: Ints) -> Ints:
    """(cells, 1 + R) after each cell joins: false detections, and whether each region is found."""
    height = len(areas) // width
    parent = np.full(len(areas), -1)
    detections = np.zeros(1 + len(sizes), np.int32)
    states = np.empty((len(order), 1 + len(sizes)), np.int32)
    for nth in range(len(order)):
        joined = order[nth]
        parent[joined] = joined
        y, x = divmod(joined, width)
        for near_y in range(max(y - 1, 0), min(y + 2, height)):
            for near_x in range(max(x - 1, 0), min(x + 2, width)):
                root = near_y * width + near_x
                if parent[root] < 0:
                    continue
                while parent[root] != root:
                    parent[root] = parent[parent[root]]
                    root = parent[root]
                if root == joined:
                    continue
                _count(detections, -1, root, areas, overlaps, sizes)
                if areas[root] > areas[joined]:
                    root, joined = joined, root
                parent[root] = joined
                areas[joined] += areas[root]
                for region in range(len(sizes)):
                    overlaps[joined, region] += overlaps[root, region]
        _count(detections, 1, joined, areas, overlaps, sizes)
        states[nth, 0] = detections[0]
        for column in range(1, len(detections)):
            states[nth, column] = detections[column] > 0
    return states


@njit(inline="always")
def _count(
    detections: Ints, sign: int, root: int, areas: Ints, overlaps: Ints, sizes: Ints
) -> None:
    """Add or withdraw a component: for each region that it matches, or else as a false one."""
    false = True
    for region in range(len(sizes)):
        shared = overlaps[root, region]
        if shared * UNION_PER_INTERSECTION >= areas[root] + sizes[region] - shared:
            detections[1 + region] += sign
            false = False
    if false:
        detections[0] += sign
