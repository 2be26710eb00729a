"""What every flow promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

from vadframe import Window, registry

SETTINGS = {
    "robust": ("robust", {}),
    "horn_schunck": ("horn_schunck", {}),
    "black_anandan": ("black_anandan", {}),
    "farneback": ("farneback", {}),
    "dis": ("dis", {}),
    "dis-ultrafast": ("dis", {"preset": "ultrafast"}),
    "dis-full": ("dis", {"preset": "fast", "full_resolution": True}),
}


@pytest.fixture(params=SETTINGS)
def build(request):
    name, params = SETTINGS[request.param]
    return lambda **more: registry.find("flow", name).build(**params, **more)


def drifting(count, height=75, width=101):
    """A texture that moves 1.25 pixels right and 0.5 up each frame."""
    noise = np.random.default_rng(0).normal(size=(height, width))
    scene = sum(ndimage.gaussian_filter(noise, s, mode="wrap") * 45 * s for s in (1.5, 4))
    frames = [ndimage.shift(scene, (-0.5 * t, 1.25 * t), mode="grid-wrap") for t in range(count)]
    return np.clip(128 + np.array(frames), 0, 255).round().astype(np.uint8)


@pytest.mark.parametrize("lag", [1, 3])
def test_field_i_runs_from_frame_i_to_the_one_lag_later(build, lag):
    fields = build(lag=lag).estimate(drifting(5))
    assert fields.shape == (5 - lag, 75, 101, 2)
    assert fields.dtype == np.float32
    errors = np.linalg.norm(fields[:, 15:-15, 15:-15] - (1.25 * lag, -0.5 * lag), axis=-1)
    assert errors.mean(axis=(1, 2)).max() < 0.25


def test_causal_flow_looks_back_instead_of_ahead(build):
    assert build(lag=2).window == Window(back=0, ahead=2)
    assert build(lag=2, causal=True).window == Window(back=2, ahead=0)


def test_a_field_depends_only_on_its_two_frames_on_any_thread(build):
    frames, flow = drifting(8), build(lag=2)
    frames[3] = 255 - frames[3]
    whole = flow.estimate(frames)
    with ThreadPoolExecutor(3) as pool:
        apart = list(pool.map(flow.estimate, [frames[t : t + 3] for t in range(6)]))
    np.testing.assert_array_equal(np.concatenate(apart), whole)


def test_read_only_frames_in_any_memory_order_give_the_same_flow(build):
    frames = drifting(2)
    awkward = np.asfortranarray(frames)
    awkward.flags.writeable = False
    np.testing.assert_array_equal(build().estimate(awkward), build().estimate(frames))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 3), (13, 17), (9, 300), (300, 9)])
def test_tiny_and_thin_frames_have_finite_flow(build, shape):
    frames = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    fields = build().estimate(frames)
    assert fields.shape == (1, *shape, 2)
    assert np.isfinite(fields).all()


def test_flat_frames_have_no_motion_whatever_their_brightness(build):
    frames = np.array([0, 0, 255, 255, 90], np.uint8)[:, None, None] * np.ones((67, 70), np.uint8)
    assert np.abs(build().estimate(frames)).max() < 0.01


def test_a_frozen_picture_has_no_motion(build):
    fields = build().estimate(drifting(1).repeat(2, axis=0))
    assert np.abs(fields[:, 15:-15, 15:-15]).max() < 0.01
