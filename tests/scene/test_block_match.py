import cv2
import numpy as np
import pytest

import vadframe
from vadframe_plugins.flow.blocks import kernels, levels
from vadframe_plugins.flow.blocks.kernels import AREA, BLOCK, MARGIN, REACH


def texture(seed, shape):
    """Detail at two scales, as in a real picture."""
    noise = np.random.default_rng(seed).standard_normal((2, *shape))
    mixed = cv2.GaussianBlur(noise[0], (0, 0), 1.5) + 2 * cv2.GaussianBlur(noise[1], (0, 0), 4)
    return 110 + 30 * mixed / mixed.std()


def square_moving(dx, dy, contrast=1.0, gain=1.0):
    """Two frames in which the square from 48 to 84 moves over a still background."""
    background, thing = texture(0, (130, 141)), texture(1, (130, 141))
    inside = np.pad(np.ones((36, 36)), ((48, 46), (48, 57)))
    shift = np.array([[1, 0, dx], [0, 1, dy]], float)
    moved, covered = (
        cv2.warpAffine(each, shift, (141, 130), flags=cv2.INTER_CUBIC) for each in (thing, inside)
    )
    first = np.where(inside > 0, thing, background)
    second = gain * np.where(covered > 0.5, moved, background)
    return (contrast * np.stack([first, second])).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("shift", [(0.5, 0), (-1.25, 0.75), (3, -5.5), (-11, 2), (9, 17.5)])
@pytest.mark.parametrize(("contrast", "gain"), [(1, 1), (0.25, 1), (1, 0.7)])
def test_a_square_has_its_shift_and_the_background_none(shift, contrast, gain):
    (flow,) = vadframe.optical_flow(square_moving(*shift, contrast, gain), "block_match")
    inner = flow[56:76, 56:76].reshape(-1, 2)
    matched = inner[inner.any(axis=1)]
    assert len(matched) > 0.5 * len(inner)
    assert np.median(np.linalg.norm(matched - shift, axis=1)) < 0.2
    flow[28:112, 28:104] = 0
    assert not flow.any()


def test_causal_flow_lies_where_the_square_arrived():
    (flow,) = vadframe.optical_flow(square_moving(16, 0), {"use": "block_match", "causal": True})
    np.testing.assert_allclose(np.median(flow[56:76, 86:98], axis=(0, 1)), [16, 0], atol=0.2)


@pytest.mark.parametrize("noise", [2, 8, 20])
def test_noise_is_seldom_taken_for_motion(noise):
    frames = texture(0, (96, 96)) / 4 + np.random.default_rng(1).normal(100, noise, (6, 96, 96))
    flow = vadframe.optical_flow(frames.round().astype(np.uint8), "block_match")
    assert flow.any(axis=-1).mean() < 0.2
    assert flow.any(axis=-1).all(axis=0).mean() < 0.002


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (13, 50)])
def test_any_size_works(shape):
    frames = np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8)
    assert vadframe.optical_flow(frames, "block_match").shape == (2, *shape, 2)


def test_the_search_is_the_plain_minimum():
    rng = np.random.default_rng(0)
    own, other = rng.integers(0, 256, (2, 2 * MARGIN + 5 * BLOCK, 2 * MARGIN + 6 * BLOCK), np.uint8)
    changed = rng.random((5, 6)) < 0.6
    rows, columns = np.nonzero(changed)
    shifts = [(dy, dx) for dy in range(-REACH, REACH + 1) for dx in range(-REACH, REACH + 1)]
    costs = []
    for dy, dx in shifts:
        difference = np.abs(own.astype(int) - np.roll(other, (-dy, -dx), (0, 1)))
        blocks = difference[MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(5, BLOCK, 6, BLOCK).sum((1, 3))
        padded = np.pad(blocks * changed, 1)
        around = [padded[i : i + 3, j : j + 3].sum() for i, j in zip(rows, columns, strict=True)]
        costs.append(around + blocks[changed] + int(3 * 10 * np.hypot(dy, dx)))

    best = kernels.search(own, other, changed.shape, rows, columns, 10.0)

    found = np.column_stack(np.divmod(best, AREA)) - REACH
    np.testing.assert_array_equal(found, np.array(shifts)[np.argmin(costs, axis=0)])
    changes = cv2.absdiff(own, other)[MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(1, 5, BLOCK, 6, BLOCK)
    np.testing.assert_allclose(levels.block_changes(own[None], other[None]), changes.mean((2, 4)))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (24, 36), (37, 101)])
def test_the_levels_are_opencvs_blurs(shape):
    frames = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    for frame, fine, coarse in zip(frames, *levels.fine_and_coarse(frames), strict=True):
        whole = np.pad(cv2.GaussianBlur(frame, (3, 3), 0), [(0, -n % 12) for n in shape], "edge")
        np.testing.assert_array_equal(fine, np.pad(whole, MARGIN, "edge"))
        thirds = cv2.blur(whole, (3, 3))[1::3, 1::3]
        np.testing.assert_array_equal(coarse, np.pad(thirds, MARGIN, "edge"))


def test_a_pairs_flow_does_not_depend_on_the_other_frames():
    pairs = [square_moving(nth % 5, 1, gain=1 - nth % 3 / 10) for nth in range(20)]
    together = vadframe.optical_flow(np.concatenate(pairs), "block_match")[::2]
    apart = np.concatenate([vadframe.optical_flow(pair, "block_match") for pair in pairs])
    np.testing.assert_array_equal(together, apart)
