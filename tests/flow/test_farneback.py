"""Our Farnebäck against OpenCV's."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from vadframe import registry
from vadframe.street import Street

AAD = {"scale": 0.5, "levels": 3, "window": 15, "iterations": 5, "neighbourhood": 5, "sigma": 1.2}
OTHER = {"scale": 0.7, "levels": 5, "window": 10, "iterations": 2, "neighbourhood": 7, "sigma": 1.5}


def differences(frames, settings, lag=1):
    ours = registry.find("flow", "farneback").build(lag=lag, **settings).estimate(frames)
    theirs = [
        cv2.calcOpticalFlowFarneback(first, second, None, *settings.values(), 0)
        for first, second in zip(frames, frames[lag:], strict=False)
    ]
    assert np.abs(theirs).max() > 0.5
    return np.abs(ours - theirs)


def test_the_defaults_are_aads():
    defaults = registry.find("flow", "farneback").build().params.model_dump()
    assert defaults == {**AAD, "lag": 1, "causal": False}


@pytest.mark.parametrize("settings", [AAD, OTHER], ids=["aad", "other"])
@pytest.mark.parametrize("shape", [(10, 10), (13, 41), (63, 64), (131, 77), (257, 270)])
def test_a_swirl_that_leaves_the_frame_matches_opencv(shape, settings):
    noise = np.random.default_rng(0).normal(size=shape)
    first = np.clip(128 + 200 * ndimage.gaussian_filter(noise, 1.2), 0, 255).astype(np.uint8)
    y, x = np.indices(shape)
    second = ndimage.map_coordinates(first, [y + 3 * np.sin(x / 19), x - 4 * np.cos(y / 23)])
    assert differences(np.stack([first, second]), settings).max() < 0.01


def test_the_generated_street_matches_opencv():
    frames = Street(seconds=0.6, events={"vehicle": -2}, width=238, grey=True).frames
    assert differences(frames, AAD, lag=2).mean() < 1e-4


def test_real_footage_matches_opencv(shared_data):
    paths = sorted((shared_data / "original-tiffs").glob("*.tif"))
    frames = np.stack([cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths])
    assert differences(frames, AAD, lag=2).mean() < 1e-4


def test_rounding_error_in_a_singular_system_does_not_become_motion():
    """On stripes the determinant is a difference of equals, and the exact answer is zero."""
    y, x = np.indices((158, 238))
    frames = np.array([(x + y + t) // 6 % 2 * 255 for t in (0, 1)], np.uint8)
    field = registry.find("flow", "farneback").build(levels=0).estimate(frames)[0, 50:-50, 50:-50]
    assert np.abs(field).max() < 0.2
