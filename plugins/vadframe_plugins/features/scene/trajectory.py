"""Velocity along a point's own path: a swinging foot and a false match average out, a wheel does not."""

import cv2
import numba
import numpy as np

from vadframe import Chunk, Regions, Stage, Window
from vadframe.arrays import Floats, Ints
from vadframe_plugins.features.scene import TrajectoryParams
from vadframe_plugins.partition.scene.moving_cells import BLOCK


class Trajectory(Stage):
    """Columns dx and dy, in pixels a frame. It takes flow with a lag of 1."""

    needs = ("flow", "positions")
    params: TrajectoryParams

    def __init__(self, params: TrajectoryParams) -> None:
        super().__init__(params)
        self.window = Window(params.back, params.ahead)

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Floats]:
        flow = np.ascontiguousarray(chunk.block_flow(BLOCK))
        steps, positions = chunk.steps.astype(np.float32), chunk.positions.astype(np.int64)
        side = 2 * self.params.radius + 1
        column, row = ((regions.centres // BLOCK).clip(0, np.array(flow.shape[2:0:-1]) - 1)).T
        blocks = (row * flow.shape[2] + column).astype(np.int64)
        velocities = []
        for frame, own in zip(regions.frames, regions.by_frame(blocks), strict=True):
            field = steady_flow(flow, steps, positions, frame, *self.window, self.params.steady)
            field = cv2.blur(field, (side, side), borderType=cv2.BORDER_CONSTANT)
            velocities.append(field.reshape(-1, 2).take(own, axis=0))
        dx, dy = np.concatenate(velocities).T
        return {"dx": dx, "dy": dy}


@numba.njit(cache=True, nogil=True, error_model="numpy")
def steady_flow(
    flow: Floats, steps: Floats, positions: Ints, frame: int, back: int, ahead: int, steady: float
) -> Floats:
    """(rows, columns, 2): each block's mean velocity along its path, less `steady` σ."""
    _, rows, columns, _ = flow.shape
    field = np.zeros((rows, columns, 2), np.float32)
    # A path that the frame's edge or the clip's end cuts shorter than this is filled with stillness.
    shortest = (back + ahead + 2) // 2
    for row in range(rows):
        for column in range(columns):
            first_u, first_v = (
                float(flow[frame, row, column, 0]),
                float(flow[frame, row, column, 1]),
            )
            if first_u == 0 and first_v == 0:
                continue
            count, sum_u, sum_v, squares = 1, first_u, first_v, first_u**2 + first_v**2
            for way, length in ((-1, back), (1, ahead)):
                x, y, u, v = column + 0.5, row + 0.5, first_u, first_v
                for t in range(frame + way, frame + way * (length + 1), way):
                    stride = way * steps[max(t, t - way)] / BLOCK
                    x, y = x + u * stride, y + v * stride
                    padding = positions[t] == positions[t - way]
                    if padding or not (0 <= x < columns and 0 <= y < rows):
                        break
                    u, v = flow[t, int(y), int(x), 0], flow[t, int(y), int(x), 1]
                    count, sum_u, sum_v = count + 1, sum_u + u, sum_v + v
                    squares += u * u + v * v
            count = max(count, shortest)
            u, v = sum_u / count, sum_v / count
            speed = np.sqrt(u * u + v * v)
            doubt = steady * np.sqrt(max(squares / count - speed * speed, 0))
            if speed > doubt:
                field[row, column, 0] = u * (1 - doubt / speed)
                field[row, column, 1] = v * (1 - doubt / speed)
    return field
