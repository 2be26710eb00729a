"""`moving_cells`, `trajectory` and `speed_limit`, on flow whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest

from vadframe import Chunk, Regions, Rows, Training, registry


def build(kind, name, **params):
    return registry.find(kind, name).build(**params)


def chunk_of(blocks, window=(0, 0), **arrays):
    """From flow with one vector for each 4 × 4 block."""
    flow = np.asarray(blocks, np.float32).repeat(4, axis=1).repeat(4, axis=2)
    chunk = Chunk.of(np.zeros(flow.shape[:3], np.uint8), flow=flow, **arrays)
    return replace(chunk, back=window[0], ahead=window[1])


def test_cells_are_where_the_core_frames_move():
    blocks = np.zeros((4, 3, 5, 2))
    blocks[0, 0, 0] = blocks[1, 2, 4] = blocks[2, 1, 3] = 1
    blocks[2, 0, 0] = 0.01
    regions = build("partition", "moving_cells").divide(chunk_of(blocks, (1, 1)))
    assert regions.frame.tolist() == [1, 2]
    assert regions.boxes.tolist() == [[16, 8, 20, 12], [12, 4, 16, 8]]


def test_a_run_of_frames_shares_the_cells_that_moved_for_half_of_it():
    blocks = np.zeros((14, 4, 4, 2))
    blocks[4:6, :2, 2:] = 1  # Two frames of the run from 4 to 7.
    blocks[8, 2:, :2] = 1  # One frame of the next.
    partition = build("partition", "moving_cells", size=8, every=4)
    regions = partition.divide(chunk_of(blocks, partition.window))
    assert regions.frame.tolist() == [4, 5, 6, 7]
    assert regions.boxes.tolist() == [[8, 0, 16, 8]] * 4
    assert regions.middle[4:9].tolist() == [6, 6, 6, 6, 10]


def velocity(speeds, steady=0.5, **arrays):
    """Of a lone block in the middle of five frames, which moves right at these speeds in turn."""
    steps = arrays.get("steps", np.ones(5))
    blocks = np.zeros((5, 1, 30, 2))
    columns = 3 + np.cumsum(np.multiply(speeds, steps)).astype(int) // 4
    blocks[np.arange(5), 0, columns, 0] = speeds
    chunk = chunk_of(blocks, (2, 2), **arrays)
    regions = Regions(chunk, [2], [[4 * columns[2], 0, 4 * columns[2] + 4, 4]])
    features = build("features", "trajectory", back=2, ahead=2, steady=steady, radius=0)
    return features.describe(chunk, regions)["dx"].item()


def test_a_point_is_followed_along_its_path():
    assert velocity([8] * 5) == 8
    assert velocity([8] * 5, steps=np.array([1.0, 2, 1, 3, 1])) == 8


def test_an_unsteady_point_loses_speed():
    speeds = [6, 9, 8, 7.5, 8.5]
    for steady in (0, 0.5, 0.8, 1):
        assert velocity(speeds, steady) == pytest.approx(np.quantile(speeds, 1 - steady))
    assert velocity([0, 0, 8, 0, 0]) == 0


def test_a_path_goes_straight_on_behind_someone_else():
    blocks = np.zeros((5, 1, 30, 2))
    blocks[np.arange(5), 0, [2, 4, 6, 8, 10], 0] = 8, -8, 8, -8, 8
    chunk = chunk_of(blocks, (2, 2))
    features = build("features", "trajectory", back=2, ahead=2, steady=0.5, radius=0)
    assert features.describe(chunk, Regions(chunk, [2], [[24, 0, 28, 4]]))["dx"] == 8


def test_padding_does_not_make_one_frames_match_steady():
    chunk = chunk_of(np.full((5, 1, 30, 2), [3, 0]), (2, 2), positions=np.zeros(5, int))
    features = build("features", "trajectory", back=2, ahead=2, radius=0)
    assert features.describe(chunk, Regions(chunk, [2], [[60, 0, 64, 4]]))["dx"] == 0


def rows_at(x, y, dx, dy):
    x, y, dx, dy = np.broadcast_arrays(*map(np.atleast_1d, (x, y, dx, dy)))
    chunk = Chunk.of(np.zeros((1, 160, 240), np.uint8))
    regions = Regions(chunk, np.zeros(len(x)), np.column_stack([x - 2, y - 2, x + 2, y + 2]))
    return Rows.of({"dx": dx, "dy": dy}, regions)


def fitted(rows, **params):
    model = build("model", "speed_limit", **params)
    model.fit(Training([[rows]]))
    return model


@pytest.fixture(scope="module")
def lane():
    """Traffic to the right on the left half of a scene, with a top speed of y / 50."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 120, 40_000), rng.uniform(30, 160, 40_000)
    return fitted(rows_at(x, y, y / 50 * rng.uniform(0.3, 1, len(x)), 0))


def test_limits_follow_perspective(lane):
    y = np.array([60, 100, 140])
    for times in (1, 3):
        surprise = lane.surprise(rows_at(60, y, times * y / 50, 0))
        np.testing.assert_allclose(surprise.values, times, rtol=0.12)
    assert "times the usual top speed here, heading right" in surprise.why(0)


def test_the_wrong_way_and_an_empty_place_are_strange(lane):
    surprise = lane.surprise(rows_at([60, 60, 220], 100, [2, -2, 2], 0))
    usual, wrong_way, off_path = surprise.values
    assert wrong_way > 1.5 * usual
    assert off_path > 1.3 * usual
    assert surprise.why(1).endswith("heading left")
    assert surprise.why(2).startswith("motion where there is hardly any")


def test_a_few_passers_by_do_not_fix_headings_and_places():
    rng = np.random.default_rng(0)
    walks = []
    for angle in rng.uniform(0, 2 * np.pi, 12):
        dx, dy, time = np.cos(angle), np.sin(angle), np.linspace(-20, 20, 200)
        x, y = rng.uniform(25, 215) + dx * time, rng.uniform(25, 135) + dy * time
        walks.append(np.broadcast_arrays(x, y, dx, dy))
    normal = rows_at(*np.concatenate(walks, axis=1))
    angles = rng.uniform(0, 2 * np.pi, 500)
    more = rows_at(
        rng.uniform(0, 240, 500), rng.uniform(0, 160, 500), np.cos(angles), np.sin(angles)
    )
    assert fitted(normal).surprise(more).values.max() < 1.6
    assert fitted(normal, caution=0).surprise(more).values.max() > 2


def test_any_motion_is_strange_if_nothing_ever_moved():
    model = fitted(rows_at([], [], [], []))
    assert model.surprise(rows_at(50, 50, 1, 0)).values > 5
