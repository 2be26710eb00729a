"""`dino`, `nearest` and `neighbourhood`."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from vadframe import Chunk, Grid, Regions, Rows, Surprise, Training, UserError, registry
from vadframe.street import Street
from vadframe_plugins.features.scene.dino import prepared
from vadframe_plugins.model.scene import NeighbourhoodParams
from vadframe_plugins.model.scene.nearest import FLOOR
from vadframe_plugins.model.scene.neighbourhood import Neighbourhood


def rows_of(values, x=8, y=8):
    x, y = (np.broadcast_to(each, len(values)) for each in (x, y))
    chunk = Chunk.of(np.zeros((1, 64, 256), np.uint8))
    regions = Regions(chunk, np.zeros(len(x)), np.column_stack([x, y, x + 8, y + 8]))
    return Rows.of({"look": np.asarray(values)}, regions)


def nearest(rows, **params):
    model = registry.find("model", "nearest").build(**params)
    model.fit(Training([[rows]]))
    return model


def test_the_distance_is_that_to_the_nearest_example():
    rng = np.random.default_rng(0)
    normal, new = rng.normal(3, 2, (500, 6)), rng.normal(3, 4, (150, 6)).repeat(2, axis=0)
    surprise = nearest(rows_of(normal), reach=0).surprise(rows_of(new))
    expected = cdist(new, normal).min(axis=1) / np.sqrt(normal.var(axis=0).sum())
    np.testing.assert_allclose(surprise.values, np.hypot(expected, FLOOR), rtol=1e-4)
    assert surprise.why(0) == "look unlike any in the normal footage"


def test_a_place_with_more_variety_is_no_stranger():
    rng = np.random.default_rng(0)
    x = np.tile([16, 230], 1000)
    normal, new = (rows_of(rng.normal(0, 1, (2000, 8)) * (1 + x[:, None] / 80), x) for _ in "ab")
    calm, varied = nearest(normal).surprise(new).values.reshape(-1, 2).mean(axis=0)
    assert (calm, varied) == pytest.approx((1, 1), abs=0.1)
    calm, varied = nearest(normal, reach=0).surprise(new).values.reshape(-1, 2).mean(axis=0)
    assert varied > 2 * calm


@pytest.mark.parametrize("count", [0, 1, 50])
def test_no_variety_in_training_still_gives_a_distance(count):
    model = nearest(rows_of(np.zeros((count, 3))))
    same, other = model.surprise(rows_of([[0, 0, 0], [1, 0, 0]])).values
    assert other > 10 * same > 0


def test_a_lone_cell_counts_for_less_than_a_square():
    class AsGiven:
        def surprise(self, rows):
            return Surprise(rows["look"], why=str)

    model = Neighbourhood(NeighbourhoodParams(of=AsGiven()))
    rows = rows_of([8, 1, 2, 3, 6], x=[0, 80, 88, 80, 88], y=[0, 16, 16, 24, 24])
    surprise = model.surprise(rows)
    np.testing.assert_allclose(surprise.values, [2, 3, 3, 3, 3])
    assert [surprise.why(row) for row in (0, 1)] == ["0", "4"]


def dino(**params):
    pytest.importorskip("transformers")
    return registry.find("features", "dino").build(**{"device": "cpu", "patch": 8} | params)


@pytest.fixture(scope="module")
def frame():
    return Street(0, 0.1, grey=True).frames[:1, 120:168, 100:164]


def test_with_every_patch_it_is_the_librarys_output(frame):
    torch = pytest.importorskip("torch")
    features, chunk = dino(layers=[6, 12]), Chunk.of(frame)
    ours = features.describe(chunk, Grid.cover(chunk, (8, 8)))["appearance"]

    pixels = torch.tensor(prepared(frame[0], 8, 14)).expand(1, 3, -1, -1)
    output = features.network().model(pixel_values=pixels, output_hidden_states=True)
    total = (
        torch.nn.functional.layer_norm(output.hidden_states[6], [384]) + output.last_hidden_state
    )
    np.testing.assert_allclose(ours, torch.nn.functional.normalize(total[0, 1:]), atol=1e-4)


def test_a_box_is_described_whatever_the_exposure(frame):
    chunk = Chunk.of(np.concatenate([frame // 2 * 2, frame // 2 + 20, frame[:, ::-1]]))
    regions = Regions(chunk, [0, 1, 2], [[10, 5, 41, 40]] * 3)
    usual, darker, other = dino().describe(chunk, regions)["appearance"]
    np.testing.assert_allclose(usual, darker, atol=1e-4)
    assert usual @ other < 0.98


@pytest.mark.parametrize(("device", "error"), [("cpu", 1e-5), ("cuda", 5e-3)])
def test_frames_in_a_batch_are_described_as_they_are_alone(frame, monkeypatch, device, error):
    if device == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    chunk = Chunk.of(np.concatenate([frame, frame[:, ::-1], frame, frame[:, :, ::-1]]))
    boxes = [[0, 0, 8, 8], [10, 5, 41, 40], [48, 32, 64, 48], [30, 20, 46, 28]]
    regions = Regions(chunk, [0, 1, 1, 3], boxes)
    alone = dino().describe(chunk, regions)["appearance"]
    monkeypatch.setattr("vadframe_plugins.features.scene.dino.batch_size", lambda *_: 3)
    together = dino(device=device).describe(chunk, regions)["appearance"]
    np.testing.assert_allclose(together, alone, atol=error)


def test_a_missing_layer_or_folder_is_named(frame, tmp_path):
    chunk = Chunk.of(frame)
    regions = Grid.cover(chunk, (8, 8))
    with pytest.raises(UserError, match="12 layers, so no layer 13"):
        dino(layers=[13]).describe(chunk, regions)
    with pytest.raises(UserError, match="cannot load"):
        dino(weights=str(tmp_path)).describe(chunk, regions)
