"""Velocity along a point's own path: a swinging foot does not keep its speed, a wheel does."""

import numba
import numpy as np

from vadframe import Chunk, Regions, Stage, Window
from vadframe.arrays import Floats, Ints
from vadframe_plugins.features.scene import TrajectoryParams
from vadframe_plugins.partition.scene.moving_cells import BLOCK

SWERVE = 0.6
"""A velocity that differs by more than this share is someone else's: the path goes straight on."""


class Trajectory(Stage):
    """Columns dx and dy, in pixels a frame. It takes flow with a lag of 1."""

    needs = ("flow", "positions")
    every = 1
    params: TrajectoryParams

    def __init__(self, params: TrajectoryParams) -> None:
        super().__init__(params)
        self.window = Window(params.back, params.ahead)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        flow = np.ascontiguousarray(chunk.block_flow(BLOCK))
        steps, positions = chunk.steps.astype(np.float32), chunk.positions.astype(np.int64)
        column, row = (regions.centres.T / BLOCK).astype(np.int64, order="C")
        blocks = row.clip(0, flow.shape[1] - 1), column.clip(0, flow.shape[2] - 1)
        params = self.params
        settings = params.back, params.ahead, float(params.length), float(params.steady)
        dx, dy = _velocities(flow, steps, positions, regions.frame, blocks, params.radius, settings)
        return {"dx": dx, "dy": dy}


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _velocities(
    flow: Floats,
    steps: Floats,
    positions: Ints,
    frames: Ints,
    blocks: tuple[Ints, Ints],
    radius: int,
    settings: tuple[int, int, float, float],
) -> Floats:
    """(2, N): the mean steady flow in the square around each block, with zeros beyond the edge."""
    velocities, field = np.empty((2, len(frames)), np.float32), np.empty((0, 0, 2), np.float32)
    for nth in range(len(frames)):
        if nth == 0 or frames[nth] != frames[nth - 1]:
            field = steady_flow(flow, steps, positions, frames[nth], *settings)
        row, column, u, v = blocks[0][nth], blocks[1][nth], 0.0, 0.0
        for y in range(max(row - radius, 0), min(row + radius + 1, field.shape[0])):
            for x in range(max(column - radius, 0), min(column + radius + 1, field.shape[1])):
                u, v = u + field[y, x, 0], v + field[y, x, 1]
        area = (2 * radius + 1) ** 2
        velocities[0, nth], velocities[1, nth] = u / area, v / area
    return velocities


@numba.njit(cache=True, nogil=True, error_model="numpy")
def steady_flow(
    flow: Floats,
    steps: Floats,
    positions: Ints,
    frame: int,
    back: int,
    ahead: int,
    length: float,
    steady: float,
) -> Floats:
    """(rows, columns, 2): the velocity that each block keeps up along its path."""
    _, rows, columns, _ = flow.shape
    field = np.zeros((rows, columns, 2), np.float32)
    met, speeds = np.empty((back + ahead + 1, 2)), np.empty(back + ahead + 1)
    # These are fewer than the window at a clip's ends, where the rest is padding.
    before = min(positions[frame] - positions[frame - back], back)
    after = min(positions[frame + ahead] - positions[frame], ahead)
    for row in range(rows):
        for column in range(columns):
            own_u, own_v = float(flow[frame, row, column, 0]), float(flow[frame, row, column, 1])
            if own_u == 0 and own_v == 0:
                continue
            pace = np.sqrt(own_u**2 + own_v**2) * steps[frame]
            most = max(2, int(min(length / pace, len(met)) + 0.5))
            if min(before, after) < most and before + after < back + ahead:
                most *= 2  # One side alone must span a limb's swing.
            met[0, 0], met[0, 1], count = own_u, own_v, 1
            for way, frames in ((-1, min(before, most)), (1, min(after, most))):
                x, y, u, v = column + 0.5, row + 0.5, own_u, own_v
                for t in range(frame + way, frame + way * (frames + 1), way):
                    stride = way * steps[max(t, t - way)] / BLOCK
                    x, y = x + u * stride, y + v * stride
                    if not (0 <= x < columns and 0 <= y < rows):
                        break
                    there_u, there_v = flow[t, int(y), int(x), 0], flow[t, int(y), int(x), 1]
                    met[count, 0], met[count, 1], count = there_u, there_v, count + 1
                    if (there_u - u) ** 2 + (there_v - v) ** 2 < SWERVE**2 * (u * u + v * v):
                        u, v = there_u, there_v
            # A path that the frame's edge or the clip's end cuts short proves little.
            while count < min((len(met) + 1) // 2, most + 1):
                met[count, 0], met[count, 1], count = 0, 0, count + 1
            field[row, column, 0], field[row, column, 1] = _kept_up(met, count, steady, speeds)
    return field


@numba.njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _kept_up(met: Floats, count: int, steady: float, speeds: Floats) -> tuple[float, float]:
    """The mean heading of `met[:count]`, at the speed along it that a share `steady` reach."""
    u = v = 0.0
    for nth in range(count):
        u, v = u + met[nth, 0], v + met[nth, 1]
    norm = np.sqrt(u * u + v * v) + 1e-12
    u, v = u / norm, v / norm
    for nth in range(count):
        # An insertion sort without branches, which are unpredictable here.
        speed = met[nth, 0] * u + met[nth, 1] * v
        for slot in range(nth):
            speeds[slot], speed = min(speeds[slot], speed), max(speeds[slot], speed)
        speeds[nth] = speed
    rank = (1 - steady) * (count - 1)
    low, high = speeds[int(rank)], speeds[min(int(rank) + 1, count - 1)]
    speed = max(low + (rank - int(rank)) * (high - low), 0.0)
    return u * speed, v * speed
