import numpy as np
import pytest
from pydantic import ValidationError

from vadframe import Chunk, Regions, Rows, Stage, Training
from vadframe_plugins.features.thesis import PerspectiveParams, UniformityParams
from vadframe_plugins.features.thesis.descriptors import D1, D2, FlowSum, Position, Uniformity
from vadframe_plugins.features.thesis.perspective import WIDEST_RATIO, Perspective
from vadframe_plugins.partition.thesis import CuboidsParams
from vadframe_plugins.partition.thesis.cuboids import Cuboids


def divided(flow, **params):
    cuboids = Cuboids(CuboidsParams(**params))
    arrays = {"frames": np.zeros(flow.shape[:3], np.uint8), "flow": flow.astype(np.float32)}
    chunk = Chunk(arrays, *cuboids.window)
    return chunk, cuboids.divide(chunk)


def random_flow(*shape):
    return np.random.default_rng(0).normal(size=(*shape, 2)).astype(np.float32)


@pytest.mark.parametrize(("size", "back"), [((5, 4, 3), 1), ((6, 6, 4), 2), ((40, 40, 1), 0)])
def test_d2_is_the_equations_written_out(size, back):
    flow, offsets = random_flow(6, 11, 13), (1, 3, 20)
    chunk, grid = divided(flow, size=size)
    expected = []
    for frame, (x0, y0, x1, y1) in zip(grid.frame, grid.boxes.astype(int), strict=True):
        row = np.array([(x0 + x1) / 2, (y0 + y1) / 2, 0, 0, 0, 0, 0])
        for t, y, x in np.ndindex(size[2], y1 - y0, x1 - x0):
            t, y, x = frame - back + t, y0 + y, x0 + x
            row[2:4] += flow[t, y, x]
            row[4:] += [flow[t, y, x] @ flow[t, min(y + d, 10), min(x + d, 12)] for d in offsets]
        expected.append(row)
    rows = Rows.of(D2(UniformityParams(offsets=offsets)).describe(chunk, grid), grid)
    assert rows.names[:5] == ("x", "y", "flow_x", "flow_y", "uniformity_1")
    np.testing.assert_allclose(rows.values, expected, atol=1e-4)


def test_the_descriptors_are_their_parts():
    chunk, grid = divided(random_flow(8, 20, 30))
    position, flow_sum, uniformity, d1, d2 = (
        stage(UniformityParams()).describe(chunk, grid)
        for stage in (Position, FlowSum, Uniformity, D1, D2)
    )
    np.testing.assert_equal(d1, position | flow_sum)
    np.testing.assert_equal(d2, position | flow_sum | uniformity)


def test_uniformity_tells_a_rigid_object_from_limbs_with_the_same_speeds():
    rigid = np.ones((1, 12, 12, 2))
    limbs = rigid * np.where(np.arange(12) // 3 % 2, 1, -1)[:, None]
    chunk, _ = divided(np.concatenate([rigid, limbs]), size=(6, 6, 1))
    boxes = Regions(chunk, [0, 1], [[0, 0, 6, 6]] * 2)
    columns = Uniformity(UniformityParams()).describe(chunk, boxes)
    assert columns["uniformity_3"].tolist() == [72, -72]


def test_cuboids_cover_the_edges_and_take_width_before_height():
    _, grid = divided(random_flow(7, 10, 20), size=(9, 4, 7), stride=(8, 4))
    assert (grid.lefts.tolist(), grid.tops.tolist()) == ([0, 8, 11], [0, 4, 6])
    assert grid.boxes[-1].tolist() == [11, 6, 20, 10]
    assert list(grid.frames) == [3]


def perspective(items, of=None, **params):
    stage = Perspective(PerspectiveParams(of=of or FlowSum(None), **params))
    stage.fit(Training([items]))
    return stage


def receding_walkers(rows=slice(None)):
    """One pixel in five moves, three times as fast at the foot of the frame as at its top."""
    rng = np.random.default_rng(1)
    flow = 0.02 * random_flow(40, 60, 80)
    walking = rng.random(flow.shape[:3]) < 0.2
    flow[:, rows, :, 0] += (walking * (0.5 + (np.arange(60)[:, None] + 0.5) / 60))[:, rows]
    return divided(flow, size=(80, 10, 1))


def test_two_pedestrians_rescale_u_by_width_and_v_by_height():
    item = divided(np.ones((1, 5, 1, 2)), size=(1, 1, 1))
    pair = [{"row": 0.9, "width": 20, "height": 60}, {"row": 0.1, "width": 10, "height": 20}]
    columns = perspective([item], pedestrians=pair).describe(*item)
    np.testing.assert_allclose(columns["flow_x"], 20 / np.linspace(10, 20, 5), rtol=1e-6)
    np.testing.assert_allclose(columns["flow_y"], 60 / np.linspace(20, 60, 5), rtol=1e-6)
    assert (item[0].flow == 1).all()


def test_rows_above_the_horizon_get_a_bounded_gain():
    item = divided(np.ones((1, 50, 1, 2)), size=(1, 1, 1))
    pair = [{"row": 0.9, "width": 20, "height": 60}, {"row": 0.7, "width": 5, "height": 15}]
    gains = perspective([item], pedestrians=pair).describe(*item)["flow_x"]
    assert (gains[0], gains[-1]) == (WIDEST_RATIO, 1)


def test_the_estimated_scale_evens_out_near_and_far():
    item = receding_walkers()
    before, after = (
        item[1].by_frame(stage.describe(*item)["flow_x"]).mean(axis=0)
        for stage in (FlowSum(None), perspective([item]))
    )
    assert before[-1] / before[0] > 2.3
    np.testing.assert_allclose(after, after.mean(), rtol=0.05)


def test_the_estimated_scale_stops_where_the_walkers_do():
    sizes = perspective([receding_walkers(slice(30, 60))]).sizes_[:, 0]
    assert sizes[0] == sizes[25] == pytest.approx(1 / 1.5, abs=0.03)


@pytest.mark.parametrize("moving_rows", [0, 1])
def test_footage_that_shows_no_scale_is_left_alone(moving_rows):
    flow = np.zeros((7, 20, 20, 2))
    flow[:, :moving_rows] = 1
    assert (perspective([divided(flow)]).sizes_ == 1).all()


def test_wrapped_features_are_fitted_on_the_rescaled_flow():
    class TopSpeed(Stage):
        def fit(self, data):
            self.speeds_ = next(iter(data))[0].flow[..., 0].max(axis=(0, 2))

    wrapped = TopSpeed(None)
    perspective([receding_walkers()], of=wrapped)
    assert wrapped.speeds_[3] == pytest.approx(wrapped.speeds_[-1], rel=0.15)


def test_pedestrians_on_one_row_are_refused():
    with pytest.raises(ValidationError, match="different rows"):
        PerspectiveParams(pedestrians=[{"row": 0.5, "width": 1, "height": 2}] * 2)
