import numpy as np
import pytest

from vadframe import Chunk, Objects, UserError
from vadframe_plugins.features.aad.flow_vector import FlowVector
from vadframe_plugins.partition.aad import PooledParams
from vadframe_plugins.partition.aad.boxes import Boxes
from vadframe_plugins.partition.aad.pooled import Pooled


def chunk_with(flow, back=0, ahead=0, objects=None):
    arrays = Chunk.of(np.zeros(flow.shape[:3], np.uint8), flow=flow).arrays
    return Chunk(arrays, back, ahead, objects)


def test_a_cell_keeps_the_longest_block_mean_with_its_sign():
    flow = np.zeros((1, 4, 4, 2), np.float32)
    flow[0, 0, 0] = 12, 0  # The longest single vector, but its block's mean is only (3, 0).
    flow[0, 2:, 2:] = -2, -3
    chunk = chunk_with(flow)
    columns = FlowVector(None).describe(chunk, Pooled(PooledParams()).divide(chunk))
    assert {name: list(column) for name, column in columns.items()} == {"dx": [-2], "dy": [-3]}


@pytest.mark.parametrize(("average", "largest"), [(2, 2), (1, 3), (3, 1), (3, 2)])
@pytest.mark.parametrize("channels", [(), (2,), (3,)])
def test_pooling_matches_a_loop_over_cells(average, largest, channels):
    field = np.random.default_rng(0).normal(size=(5, 14, 23, *channels)).astype(np.float32)
    grid = Pooled(PooledParams(average=average, largest=largest)).divide(chunk_with(field, 1, 2))
    expected = []
    for frame, (x0, y0, x1, y1) in zip(grid.frame, grid.boxes.astype(int), strict=True):
        means = [
            field[frame, y : y + average, x : x + average].mean(axis=(0, 1))
            for y in range(y0, y1, average)
            for x in range(x0, x1, average)
        ]
        expected.append(max(means, key=np.linalg.norm))
    assert list(grid.boxes[-1, 2:]) == [23, 14]
    np.testing.assert_allclose(grid.pool(field), expected, atol=1e-6)


def test_frames_smaller_than_a_cell_are_refused():
    with pytest.raises(UserError, match="do not fit in frames of 9 × 3"):
        Pooled(PooledParams()).divide(chunk_with(np.zeros((1, 3, 9, 2))))


def test_boxes_gives_each_object_its_mean_flow():
    flow = np.zeros((3, 8, 8, 2), np.float32)
    flow[1, :4, :2] = 4, -2
    objects = Objects(
        [0, 1, 1], [[0, 0, 8, 8], [0, 0, 4, 4], [4, 4, 8, 8]], [0] * 3, [1] * 3, ["a"]
    )
    chunk = chunk_with(flow, back=1, objects=objects)
    columns = FlowVector(None).describe(chunk, Boxes(None).divide(chunk))
    assert (list(columns["dx"]), list(columns["dy"])) == ([2, 0], [-1, 0])
