"""The solver's kernels against plain references, and its methods against true flow."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from vadframe import registry
from vadframe_plugins.flow.variational import non_local, relaxation, warping
from vadframe_plugins.flow.variational.energy import Energy, charbonnier, lorentzian, quadratic
from vadframe_plugins.flow.variational.median import median
from vadframe_plugins.flow.variational.texture import structure

SHAPES = [(1, 1), (1, 9), (8, 1), (12, 17), (37, 70)]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("shape", SHAPES)
def test_structure_is_the_rof_iteration(shape):
    image = noise(*shape) / 3
    px, py = np.zeros((2, *shape))
    smooth = image
    for _ in range(100):
        px += 2 * np.diff(smooth, axis=1, append=smooth[:, -1:])
        py += 2 * np.diff(smooth, axis=0, append=smooth[-1:])
        px, py = [px, py] / np.maximum(np.hypot(px, py), 1)
        smooth = image + (np.diff(px, axis=1, prepend=0) + np.diff(py, axis=0, prepend=0)) / 8
    np.testing.assert_allclose(structure(image), smooth, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_median_is_scipys(shape):
    flow = noise(2, *shape)
    padded = np.pad(flow, [(0, 0), (2, 2), (2, 2)], mode="symmetric")
    expected = ndimage.median_filter(padded, (1, 5, 5))[:, 2:-2, 2:-2]
    np.testing.assert_array_equal(median(flow), expected)


@pytest.mark.parametrize("shape", SHAPES[-2:])
def test_linearisation_is_scipys_cubic_spline_and_derivative(shape):
    first, second, flow = noise(*shape), noise(*shape, seed=1), 2 * noise(2, *shape, seed=2)
    to = np.indices(shape) + flow[::-1]
    within = np.clip(to, 0, np.reshape(shape, (2, 1, 1)) - 1)
    warped = ndimage.map_coordinates(second, within, order=3, mode="mirror")
    taps = np.array([1, -8, 0, 8, -1]) / 12
    slopes = [ndimage.correlate1d((first + warped) / 2, taps, axis) for axis in (1, 0)]
    expected = np.array([*slopes, warped - first]) * (to == within).all(axis=0)
    terms = warping.linearise(first, warping.spline_coefficients(second), flow)
    np.testing.assert_allclose(terms, expected, atol=1e-4)


@pytest.mark.parametrize("exponent", [-1, -0.55])
def test_power_is_within_a_thousandth(exponent):
    bases = np.geomspace(1e-6, 1e6, 999, dtype=np.float32)
    powers = [relaxation.power(base, np.float32(exponent)) for base in bases]
    np.testing.assert_allclose(powers, bases**exponent, rtol=1e-3)


def direct_step(flow, terms, weight, smoothness):
    """The reweighted normal equations, built from difference matrices and solved exactly."""
    height, width = flow.shape[1:]
    along_y, along_x = (sparse.csr_array(np.diff(np.eye(n), axis=0)) for n in (height, width))
    differences = sparse.vstack(
        [sparse.kron(sparse.eye(height), along_x), sparse.kron(along_y, sparse.eye(width))]
    )
    differences = sparse.block_diag([differences, differences])
    ix, iy, it = terms.reshape(3, -1).astype(float)
    now = flow.ravel().astype(float)
    slopes = sparse.hstack([sparse.diags(ix), sparse.diags(iy)])
    spatial = smoothness * differences.T @ sparse.diags(weight(differences @ now)) @ differences
    data = slopes.T @ sparse.diags(weight(it))
    step = spsolve((data @ slopes + spatial).tocsc(), -data @ it - spatial @ now)
    return flow + np.clip(step, -1, 1).reshape(flow.shape)


@pytest.mark.parametrize("shape", SHAPES[1:])
@pytest.mark.parametrize(
    ("penalty", "weight"),
    [
        (quadratic(2), lambda x: np.full_like(x, 2 / 4)),
        (lorentzian(1.5), lambda x: 2 / (2 * 1.5**2 + x**2)),
        (charbonnier(0.1, 0.45), lambda x: 0.9 * (x**2 + 0.01) ** -0.55),
        (quadratic(1).blend(lorentzian(1), 0.25), lambda x: 0.25 * 2 + 0.75 * 2 / (2 + x**2)),
    ],
    ids=["quadratic", "lorentzian", "charbonnier", "blend"],
)
def test_relaxation_converges_to_the_direct_solution(shape, penalty, weight):
    flow, terms = noise(2, *shape), noise(3, *shape, seed=1)
    board = relaxation.Chessboard(*shape)
    stepped = board.step(flow, terms, Energy(penalty, penalty, 3), sweeps=300, omega=1.7)
    np.testing.assert_allclose(stepped, direct_step(flow, terms, weight, 3), atol=3e-3)


def test_overlapping_sweeps_equal_whole_ones():
    """A few sweeps over a frame of many blocks, where the order of updates still shows."""
    shape, energy = (61, 90), Energy(quadratic(1), quadratic(1), 5)
    flow, terms = noise(2, *shape) / 20, noise(3, *shape, seed=1) / 5
    slopes, target = terms[:2], (terms[:2] * flow).sum(axis=0) - terms[2]
    cross = 5 * np.array([[[0, 1, 0], [1, 0, 1], [0, 1, 0]]])
    tie = ndimage.correlate(np.ones_like(flow), cross, mode="constant")
    expected = flow.copy()
    for colour in [0, 1] * 3:
        mean = ndimage.correlate(expected, cross, mode="constant") / tie
        error = (slopes * mean).sum(axis=0) - target
        best = mean - slopes * error / (tie + (slopes**2).sum(axis=0))
        expected += 1.8 * (best - expected) * (np.indices(shape).sum(axis=0) % 2 == colour)
    stepped = relaxation.Chessboard(*shape).step(flow, terms, energy, sweeps=3, omega=1.8)
    np.testing.assert_allclose(stepped, expected, atol=1e-5)


@pytest.mark.parametrize(("shape", "spread"), [((1, 1), 1), ((35, 22), 1), ((20, 9), 400)])
def test_weighted_median_splits_the_papers_weights_in_half(shape, spread):
    flow, grey = spread * noise(2, *shape), 128 + 10 * noise(*shape, seed=1)
    log_visible = -3 * np.abs(noise(*shape, seed=2))
    where = (noise(*shape) > -0.5).astype(np.uint8)
    out = np.full_like(flow, np.nan)
    non_local.weighted_median(flow, grey, log_visible, where, out)

    assert np.array_equal(np.isnan(out), np.broadcast_to(where == 0, out.shape))
    rounding = max(1 / 128, np.abs(flow).max() / 32000) * 0.51
    ys, xs = np.indices(shape)
    for y, x in np.argwhere(where):
        near = np.maximum(abs(ys - y), abs(xs - x)) <= 7
        distance = (ys - y) ** 2 + (xs - x) ** 2 + (grey - grey[y, x]) ** 2
        weights = near * np.exp(log_visible - distance / (2 * 7**2))
        for values, middle in zip(flow, out[:, y, x], strict=True):
            assert weights[values < middle - rounding].sum() < 0.515 * weights.sum()
            assert weights[values > middle + rounding].sum() < 0.515 * weights.sum()


def test_visibility_is_the_papers_occlusion_weight():
    flow, residual = noise(2, 9, 21) / 3, 20 * noise(9, 21, seed=1)
    u, v = flow
    divergence = np.diff(u, axis=1, prepend=u[:, :1]) + np.diff(v, axis=0, prepend=v[:1])
    expected = -(np.minimum(divergence, 0) ** 2) / (2 * 0.3**2) - residual**2 / (2 * 20**2)
    np.testing.assert_allclose(non_local.log_visibility(flow, residual), expected, atol=1e-4)


def test_motion_edges_are_bands_along_the_steps_of_either_component():
    flow = np.zeros((2, 40, 50), np.float32)
    assert not non_local.motion_edges(flow).any()
    flow[0, :, 20:], flow[1, 10:] = 1, -0.1
    expected = np.zeros((40, 50), bool)
    expected[:, 18:23] = expected[8:13] = True
    np.testing.assert_array_equal(non_local.motion_edges(flow) > 0, expected)


def estimate(name, frames, **params):
    return registry.find("flow", name).build(**params).estimate(frames)[0]


def test_robust_penalties_and_the_non_local_step_each_sharpen_a_motion_edge():
    ground, box = (25 * ndimage.gaussian_filter(noise(64, 80, seed=n), 0.8) for n in (0, 1))
    frames, truth = np.stack([80 + ground] * 2), np.zeros((64, 80, 2))
    frames[0, 20:44, 25:50] = frames[1, 21:45, 27:52] = 150 + box[:24, :25]
    truth[20:44, 25:50] = 2, 1

    def error(name, **params):
        field = estimate(name, frames.astype(np.uint8), **params)
        return np.linalg.norm(field - truth, axis=-1).mean()

    assert error("robust") < error("black_anandan") < error("horn_schunck") < 0.2
    assert error("robust", variant="full") < error("black_anandan")


@pytest.mark.parametrize(
    ("name", "limit"),
    [("robust", 1.05 * 0.174), ("horn_schunck", 1.05 * 0.261), ("black_anandan", 0.261)],
)
def test_middlebury_error_is_near_the_original_codes(shared_data, name, limit):
    errors = []
    for pair in ("RubberWhale", "Venus", "Grove2", "Urban2"):
        folder = shared_data / "middlebury" / pair
        frames = [cv2.imread(folder / f"frame{n}.png", cv2.IMREAD_GRAYSCALE) for n in (10, 11)]
        truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
        known = (np.abs(truth) < 1e9).all(axis=-1)
        error = (estimate(name, np.stack(frames)) - truth)[known]
        errors.append(np.linalg.norm(error, axis=-1).mean())
    assert np.mean(errors) < limit
