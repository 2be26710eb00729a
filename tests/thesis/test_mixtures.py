"""The numerical core, against scikit-learn and plain NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from vadframe_plugins.model.thesis import kernels
from vadframe_plugins.model.thesis.mixtures import TASK, Mixtures, fit_mixtures

EM = {"floor": 1e-3, "trials": 3, "lloyd_steps": 2, "iterations": 100, "tolerance": 1e-3}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def clusters(count, columns, size=4, seed=0):
    """Correlated clusters that overlap a little."""
    rng = np.random.default_rng(seed)
    centres, shapes = (
        rng.normal(0, 4, (size, columns)),
        rng.normal(0, 0.5, (size, columns, columns)),
    )
    which = rng.integers(size, size=count)
    noise = shapes[which] @ rng.normal(size=(count, columns, 1))
    return (centres[which] + noise[..., 0]).astype(np.float32)


def copy_of(peer):
    return Mixtures.of(peer.weights_[None], peer.means_[None], peer.covariances_[None], 0)


def fitted_peer(rows, size=4, **settings):
    return GaussianMixture(size, reg_covar=1e-3, random_state=0, **settings).fit(rows.astype(float))


@pytest.mark.parametrize("columns", [1, 4, 7, 24])
def test_log_likelihoods_match_scikit_learn(columns):
    rows = clusters(700, columns)
    peer = fitted_peer(rows)
    queries = np.concatenate([rows, 3 * rows[:50], 1000 * rows[:50]])
    ours = copy_of(peer).log_likelihoods(queries[None])[0]
    np.testing.assert_allclose(ours, peer.score_samples(queries.astype(float)), 2e-5, 2e-5)


@pytest.mark.parametrize("count", [100, 2 * kernels.BLOCK, TASK * kernels.BLOCK + 77])
def test_an_em_iteration_matches_scikit_learn(count):
    rows = clusters(count, 5)
    peer = fitted_peer(rows, 3, max_iter=1, warm_start=True, init_params="random_from_data")
    ours, likelihood = copy_of(peer).step(
        kernels.as_blocks(rows[None]), count, np.arange(1), floor=1e-3
    )
    peer.fit(rows.astype(float))
    assert likelihood[0] == pytest.approx(peer.lower_bound_, abs=1e-4)
    np.testing.assert_allclose(ours.weights[0], peer.weights_, atol=1e-5)
    np.testing.assert_allclose(ours.means[0], peer.means_, atol=1e-4)
    precisions = ours.whiteners[0].swapaxes(1, 2) @ ours.whiteners[0]
    np.testing.assert_allclose(np.linalg.inv(precisions), peer.covariances_, 1e-4, 1e-4)


def test_a_whole_fit_is_as_likely_as_scikit_learns():
    rows = clusters(3000, 5)
    ours = fit_mixtures(rows[None], 8, np.random.default_rng(0), **EM)
    peer = fitted_peer(rows, 8)
    assert ours.log_likelihoods(rows[None]).mean() == pytest.approx(peer.score(rows), abs=0.03)


def second_seed(*draws):
    """With the rows that are nearest to it, among zeros, a 1 and a 3. The first seed is 0."""
    rows = np.zeros((1, 600, 1), np.float32)
    rows[0, 300], rows[0, 599] = 1, 3
    seeds, labels = np.empty((2, 1), np.float32), np.empty((3, kernels.BLOCK), np.int16)
    both = np.array([np.zeros(len(draws)), draws])
    kernels.spread_seeds(kernels.as_blocks(rows)[0], 600, both, seeds, labels)
    return seeds[1, 0], np.flatnonzero(labels.ravel()[:600]).tolist()


def test_seeds_are_drawn_in_proportion_to_squared_distance():
    drawn = [second_seed(draw) for draw in (np.arange(100) + 0.5) / 100]
    assert drawn == [(1, [300, 599])] * 10 + [(3, [599])] * 90


def test_the_trial_that_leaves_the_least_distance_is_kept():
    assert second_seed(0.05, 0.5) == second_seed(0.5, 0.05) == (3, [599])


def test_components_that_are_skipped_in_one_block_count_in_the_next():
    rng = np.random.default_rng(0)
    means = np.cumsum(rng.uniform(0, 6, (12, 4)), axis=0)
    rows = means[rng.permutation(12)].repeat(300, axis=0) + rng.normal(0, 2, (3600, 4))
    covariance = np.eye(4) + 0.5
    mixture = Mixtures.of(
        np.full((1, 12), 1 / 12), means[None], np.tile(covariance, (1, 12, 1, 1)), 0
    )
    expected = logsumexp(
        [multivariate_normal(m, covariance).logpdf(rows) for m in means], 0, 1 / 12
    )
    np.testing.assert_allclose(mixture.log_likelihoods(rows[None])[0], expected, rtol=1e-4)


def test_a_row_scores_the_same_in_any_company():
    rows = clusters(600, 7)
    mixture = copy_of(fitted_peer(rows))
    alone = [mixture.log_likelihoods(row[None, None])[0, 0] for row in rows]
    np.testing.assert_array_equal(mixture.log_likelihoods(rows[None])[0], alone)


def test_sets_fitted_together_equal_sets_fitted_alone():
    sets = np.stack([clusters(400, 3, seed=seed) for seed in range(5)])
    together = fit_mixtures(sets, 3, np.random.default_rng(0), **EM)
    rng = np.random.default_rng(0)
    alone = Mixtures.join(fit_mixtures(rows[None], 3, rng, **EM) for rows in sets)
    np.testing.assert_equal(vars(together), vars(alone))


def test_threads_change_no_bit_of_a_fit():
    rows = clusters(3 * TASK * kernels.BLOCK, 3)[None]
    with ThreadPoolExecutor(3) as pool:
        one, three = (
            fit_mixtures(rows, 5, np.random.default_rng(0), mapper=mapper, **EM)
            for mapper in (map, pool.map)
        )
    np.testing.assert_equal(vars(one), vars(three))


def test_rounding_cannot_break_a_singular_covariance():
    line = np.random.default_rng(0).normal(0, 100, (1, 2000, 1)).astype(np.float32)
    rows = line * np.float32([1, 0.3, -0.7, 1, 2])
    mixture = fit_mixtures(rows, 2, np.random.default_rng(0), **EM | {"floor": 1e-8})
    on, off = mixture.log_likelihoods(rows), mixture.log_likelihoods(rows + 10)
    assert np.isfinite([on, off]).all()
    assert on.min() > off.max()


@pytest.mark.parametrize("name", ["weights", "means", "whiteners"])
def test_arrays_of_the_wrong_shape_never_reach_the_kernel(name):
    rows = clusters(100, 3)
    arrays = vars(copy_of(fitted_peer(rows)))
    with pytest.raises(ValueError, match="these rows need"):
        Mixtures(**arrays | {name: arrays[name][..., :-1]}).log_likelihoods(rows[None])
