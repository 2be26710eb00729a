import cv2
import numpy as np
import pytest

from vadframe.video.shrinking import quartered, tinted

PLANES = np.random.default_rng(0).integers(0, 256, (3, 60, 100), np.uint8)


@pytest.mark.parametrize("plane", [PLANES[0], PLANES[0, 3:43, 5:89], PLANES[0].T, PLANES[0] | 255])
def test_quarters_are_rounded_block_means(plane):
    means = plane.reshape(len(plane) // 4, 4, -1, 4).mean(axis=(1, 3))
    np.testing.assert_array_equal(quartered(plane), np.floor(means + 0.5))


@pytest.mark.parametrize("colours", [(1, 1), (8, 14), (16, 28), (41, 73)])
def test_the_tint_is_that_of_opencvs_interpolation(colours):
    luma, (blue, red) = PLANES[0, :16, :28], PLANES[1:, : colours[0], : colours[1]]
    weights = np.float32([1.2, 0.3, -0.4, -9])
    sampled = [cv2.resize(plane.astype(np.float32), (28, 16)) for plane in (blue, red)]
    expected = np.dstack([luma, *sampled]) @ weights[:3] + weights[3]
    np.testing.assert_allclose(tinted(luma, blue, red, weights), expected.clip(0, 255), atol=0.51)
