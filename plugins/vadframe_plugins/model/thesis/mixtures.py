"""Gaussian mixtures and their EM, for C independent sets of rows at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe_plugins.model.thesis import kernels
from vadframe_plugins.model.thesis.kernels import BLOCK, as_blocks

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

TASK = 128
"""Blocks in one thread's task. It is fixed, so that sums do not depend on the number of threads."""
FEW = 8
"""With no more components than this, there is little to gain from skipping some."""
HARD = 1e-8
"""A variance so small that the E-step gives each row to its nearest centre."""
ROUNDING = 2e-6
"""The relative error of a block's sums. Variances grow by it, to stay positive definite."""


@dataclass(frozen=True)
class Mixtures:
    """C mixtures of K Gaussians in D dimensions."""

    weights: Floats
    """(C, K)."""
    means: Floats
    """(C, K, D)."""
    whiteners: Floats
    """(C, K, D, D): the lower triangular W with W Σ Wᵀ = I."""

    @classmethod
    def of(cls, weights: Floats, means: Floats, covariances: Floats, floor: float) -> Mixtures:
        """With `floor` added to each variance. Only the covariances' lower triangles are read."""
        columns = means.shape[2]
        floored = (covariances + floor * np.eye(columns)).reshape(-1, columns, columns)
        whiteners = np.zeros_like(floored)
        kernels.whiten(floored, whiteners)
        return cls(weights, means, whiteners.reshape(covariances.shape))

    @classmethod
    def join(cls, parts: Iterable[Mixtures]) -> Mixtures:
        arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, arrays))

    def __getitem__(self, sets: Ints) -> Mixtures:
        return Mixtures(self.weights[sets], self.means[sets], self.whiteners[sets])

    def __setitem__(self, sets: Ints, new: Mixtures) -> None:
        self.weights[sets], self.means[sets], self.whiteners[sets] = vars(new).values()

    @property
    def peaks(self) -> Floats:
        """(C, K): log π plus the log-density at the mean."""
        log_determinants = np.log(np.diagonal(self.whiteners, axis1=2, axis2=3)).sum(axis=2)
        constant = self.means.shape[2] / 2 * np.log(2 * np.pi)
        peaks: Floats = np.log(self.weights) + log_determinants - constant
        return peaks

    def log_likelihoods(self, rows: Floats) -> Floats:
        """Eq. 3.2: (C, N, D) to (C, N)."""
        sets, count, columns = rows.shape
        size = self.weights.shape[-1]
        # The kernel checks no index, and a saved model can come from anywhere.
        expected = [(sets, size), (sets, size, columns), (sets, size, columns, columns)]
        if (shapes := [np.shape(array) for array in vars(self).values()]) != expected:
            raise ValueError(f"the mixtures have shapes {shapes}, but these rows need {expected}")
        return self._expect(as_blocks(rows), count, np.arange(sets), np.empty((0, 0, 0, 0)))

    def deviations(self, nth: int, row: Floats) -> Floats:
        """(D,): how many σ each column lies from the nth mixture's likeliest component for it."""
        gaps, whiteners = row - self.means[nth], self.whiteners[nth]
        distances = np.square(whiteners @ gaps[..., None]).sum(axis=(1, 2))
        k = np.argmax(self.peaks[nth] - distances / 2)
        deviations: Floats = gaps[k] / np.linalg.norm(np.linalg.inv(whiteners[k]), axis=1)
        return deviations

    def step(
        self, blocks: Floats, count: int, sets: Ints, floor: float, mapper: Mapper = map
    ) -> tuple[Mixtures, Floats]:
        """One EM iteration on these `sets` of the blocks, and their mean log-likelihood so far."""
        columns = self.means.shape[2]

        def sums(start: int) -> tuple[Floats, Floats]:
            moments = np.zeros((*self.weights.shape, columns + 1, columns + 1))
            part = np.ascontiguousarray(blocks[:, start : start + TASK])
            likelihoods = self._expect(part, count - start * BLOCK, sets, moments)
            return moments, likelihoods.sum(axis=1, dtype=np.float64)

        parts = mapper(sums, range(0, blocks.shape[1], TASK))
        moments, likelihood = (np.sum(terms, axis=0) for terms in zip(*parts, strict=True))
        # Eq. 3.7. A component with no row keeps its mean, and a weight that has a logarithm.
        mass = moments[..., -1, -1] + 1e-15
        shift = moments[..., -1, :-1] / mass[..., None]
        scatter = moments[..., :-1, :-1] / mass[..., None, None]
        covariances = scatter - shift[..., None] * shift[..., None, :]
        covariances += ROUNDING * columns * scatter * np.eye(columns)
        return Mixtures.of(mass / count, self.means + shift, covariances, floor), likelihood / count

    def _expect(self, blocks: Floats, count: int, sets: Ints, moments: Floats) -> Floats:
        highests, totals = np.empty((2, len(sets), blocks.shape[1], BLOCK), np.float32)
        means, whiteners, peaks = (
            a.astype(np.float32) for a in (self.means, self.whiteners, self.peaks)
        )
        kernels.expect(blocks, count, sets, means, whiteners, peaks, highests, totals, moments)
        highests += np.log(totals, out=totals)
        likelihoods: Floats = highests.reshape(len(sets), -1)[:, :count]
        return likelihoods


def fit_mixtures(
    rows: Floats,
    size: int,
    rng: np.random.Generator,
    *,
    floor: float,
    trials: int,
    lloyd_steps: int,
    iterations: int,
    tolerance: float,
    mapper: Mapper = map,
) -> Mixtures:
    """k-means++, Lloyd's k-means, then EM, on each set of `rows` (C, N, D)."""
    sets, count, columns = rows.shape
    blocks, seeds = _seeded(rows, min(size, count), trials, rng)
    spheres = np.zeros((*seeds.shape, columns))
    k_means = Mixtures.of(np.ones(seeds.shape[:2]), seeds, spheres, HARD)
    active, previous = np.arange(sets), np.full(sets, -np.inf)
    for _ in range(lloyd_steps):
        mixtures, _ = k_means.step(blocks, count, active, floor, mapper)
        k_means = replace(k_means, means=mixtures.means)
    for _ in range(iterations):
        mixtures[active], likelihood = mixtures[active].step(blocks, count, active, floor, mapper)
        unsettled = np.abs(likelihood - previous) >= tolerance
        active, previous = active[unsettled], likelihood[unsettled]
        if not len(active):
            break
    return mixtures


def _seeded(
    rows: Floats, size: int, trials: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The rows as blocks, and `size` k-means++ seeds for each set."""
    sets, count, columns = rows.shape
    blocks = as_blocks(rows)
    seeds = np.empty((sets, size, columns), np.float32)
    labels = np.empty((sets, blocks.shape[1], BLOCK), np.int16)
    for nth in range(sets):
        kernels.spread_seeds(
            blocks[nth], count, rng.random((size, trials)), seeds[nth], labels[nth]
        )
    if size <= FEW:
        return blocks, seeds.astype(np.float64)
    # With like rows together, most components matter to no row of a block, and are skipped.
    order = np.argsort(labels.reshape(sets, -1)[:, :count], axis=1, kind="stable")
    grouped = np.stack([one.take(at, axis=0) for one, at in zip(rows, order, strict=True)])
    return as_blocks(grouped), seeds.astype(np.float64)
