"""AAD through the engine."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import vadframe
from vadframe.street import Street
from vadframe.testing import check_component


def street(seed, **events):
    return Street(seed, seconds=8, events=events, width=120, grey=True)


@pytest.fixture(scope="module")
def normal():
    return [street(seed).frames for seed in range(5)]


def test_aad_motion_matches_a_plain_script(normal, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    clip = street(9, runner=2).frames
    (expected,) = import_module("speed_aad").plain_aad(normal, [clip])
    scores = vadframe.fit("aad-motion", normal, jobs=1).score(clip).scores
    # Stored flow is rounded, which now and then picks another block or moves a cell across k.
    assert np.quantile(np.abs(scores / expected - 1), 0.9) < 0.005
    assert np.corrcoef(scores, expected)[0, 1] > 0.99


def test_aad_plus_finds_a_runner_and_says_why(normal):
    scene = street(9, runner=2)
    result = vadframe.fit("aad-plus", normal, jobs=1).score(scene.frames)
    assert roc_auc_score(scene.labels, result.scores) > 0.9
    event = max(result.events, key=lambda event: event.peak_score)
    x0, y0, x1, y1 = event.box
    assert scene.masks[event.peak_frame, y0:y1, x0:x1].any()
    assert event.why.startswith("speed ")
    assert event.why.endswith(" σ above normal")


def test_the_mean_flow_map_shows_dx_in_green_and_dy_in_blue():
    texture = (
        np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8).repeat(4, 0).repeat(4, 1)
    )
    halves = [np.hstack([np.roll(texture, t, 1), np.roll(texture, t, 0)]) for t in range(12)]
    method = vadframe.fit("aad-motion", np.stack(halves), jobs=1)
    axes = Figure().subplots()
    (model,) = (stage for _, stage in method.stages() if hasattr(stage, "draw"))
    assert "dx in green and dy in blue" in model.draw(axes)
    colours = np.asarray(axes.images[0].get_array())
    np.testing.assert_allclose(colours[8, [7, 24], :3], [[0, 1, 0], [0, 0, 1]], atol=0.15)


def test_a_map_that_does_not_adapt_conforms():
    check_component("welford", {"adapt": False})
