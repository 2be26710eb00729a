"""What one heat map detects at every threshold, in one pass.

Cells join in order of falling value, and a union-find keeps each connected component's area and
its overlap with every true region. A cell is a block of pixels over which the map is constant.
"""

import numpy as np
from numba import njit

from vadframe.arrays import Bools, Floats, Ints
from vadframe_plugins.metric.true_regions import TrueRegions, cross_table

UNION_PER_INTERSECTION = 10
"""A detection matches a true region at IoU ≥ 0.1."""


def detection_steps(heat: Floats, truth: TrueRegions) -> tuple[Floats, Ints, Ints]:
    """Each change as the threshold falls: its level, what changes, and by how much.

    What changes is 0 for the number of false detections, and 1 + r for whether region r is found.
    """
    new_row = np.concatenate(([True], (heat[1:] != heat[:-1]).any(axis=1)))
    rows = heat[new_row]
    new_column = np.concatenate(([True], (rows[:, 1:] != rows[:, :-1]).any(axis=0)))
    # A border of cells that never join spares the kernel its checks at the edges.
    row_of, column_of = new_row.cumsum(), new_column.cumsum()
    height, width = row_of[-1] + 2, column_of[-1] + 2
    values = np.full(height * width, -np.inf, np.promote_types(heat.dtype, np.float32))
    values.reshape(height, width)[1:-1, 1:-1] = rows[:, new_column]
    areas = np.outer(np.bincount(row_of, minlength=height), np.bincount(column_of, minlength=width))
    cell = row_of[truth.y] * width + column_of[truth.x]
    overlaps = cross_table(cell, truth.region, len(values), len(truth.tracks))

    scored = np.flatnonzero(values > -np.inf)
    order = scored[np.argsort(-values[scored])]
    levels = values[order]
    settled = levels != np.append(levels[1:], -np.inf)
    sizes = np.bincount(truth.region, minlength=len(truth.tracks))
    nth, what, amounts = _steps(order, settled, width, areas.ravel(), overlaps, sizes).T
    return levels[nth], what, amounts


@njit(cache=True, nogil=True)
def _steps(
    order: Ints, settled: Bools, width: int, areas: Ints, overlaps: Ints, sizes: Ints
) -> Ints:
    """Rows of place in `order`, what changes and by how much, wherever the level is `settled`."""
    regions, near = len(sizes), np.empty(8, np.int32)
    parent = np.full(len(areas), -1, np.int32)
    detections, reported = np.zeros(1 + regions, np.int32), np.zeros(1 + regions, np.int32)
    steps, filled = np.empty((len(order) * (1 + regions), 3), np.int32), 0

    def count(root: int, sign: int) -> None:
        """Add or withdraw a component: for each region that it matches, or else as a false one."""
        false = sign
        for region in range(regions):
            shared = overlaps[root, region]
            if shared * UNION_PER_INTERSECTION >= areas[root] + sizes[region] - shared:
                detections[1 + region] += sign
                false = 0
        detections[0] += false

    for nth in range(len(order)):
        joined = order[nth]
        # Most neighbours are absent or share a parent. Sifting them without a branch is quicker.
        met, last = 0, -1
        for offset in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
            near[met] = other = parent[joined + offset]
            met += (other >= 0) & (other != last)
            last = other if other >= 0 else last
        parent[joined] = joined
        for neighbour in range(met):
            root = near[neighbour]
            while parent[root] != root:
                parent[root] = parent[parent[root]]
                root = parent[root]
            if root == joined:
                continue
            count(root, -1)
            if areas[root] >= areas[joined]:
                root, joined = joined, root
            parent[root] = joined
            areas[joined] += areas[root]
            for region in range(regions):
                overlaps[joined, region] += overlaps[root, region]
        count(joined, 1)
        for what in range(1 + regions if settled[nth] else 0):
            now = min(detections[what], 1) if what else detections[0]
            if now != reported[what]:
                steps[filled, 0], steps[filled, 1] = nth, what
                steps[filled, 2] = now - reported[what]
                reported[what] = now
                filled += 1
    return steps[:filled]
