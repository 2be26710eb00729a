"""The loops of k-means++ and EM, for C independent sets of rows at once.

Rows are stored as `blocks`, float32 (C, B, D, BLOCK). A block stays in the first-level cache, and
every inner loop runs along its rows, so it vectorises for any D. A component's mean is subtracted
before anything is multiplied, which keeps float32 accurate.

A component is its mean, its whitener W with W Σ Wᵀ = I, and its peak: log π plus the log-density at
the mean. So log π p(x | μ, Σ) = peak − ‖W (x − μ)‖² / 2.
"""

import numba
import numpy as np

from vadframe.arrays import Bools, Floats, Ints

BLOCK = 256
NEGLIGIBLE = np.float32(-17)
"""A log-density this far below a row's highest adds nothing to a float32 sum."""
TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))

# Unless it is inlined, a called kernel rounds differently once it comes from numba's cache.
_kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", forceinline=True, fastmath={"contract", "reassoc"}
)


def as_blocks(rows: Floats) -> Floats:
    """(C, N, D) to blocks. The last one is filled up with copies of the last row."""
    sets, count, columns = rows.shape
    whole, rest = divmod(count, BLOCK)
    blocks = np.empty((sets, whole + bool(rest), columns, BLOCK), np.float32)
    by_row = blocks.swapaxes(2, 3)
    by_row[:, :whole] = rows[:, : whole * BLOCK].reshape(sets, whole, BLOCK, columns)
    if rest:
        by_row[:, whole, :rest], by_row[:, whole, rest:] = rows[:, -rest:], rows[:, -1:]
    return blocks


@_kernel
def spread_seeds(blocks: Floats, count: int, draws: Floats, seeds: Floats, labels: Ints) -> None:
    """k-means++ on the first `count` rows of one set, driven by uniform `draws` (K, trials).

    Each seed is the trial that leaves the least squared distance. Fills `seeds` (K, D), and
    `labels` (B, BLOCK) with the nearest seed of each row.
    """
    nearest, masses = np.empty(labels.shape, np.float32), np.empty(len(blocks), np.float64)
    distance = np.empty(BLOCK, np.float32)
    chosen = divmod(int(draws[0, 0] * count), BLOCK)
    for k in range(len(seeds)):
        least = np.inf
        for draw in draws[k, : draws.shape[1] if k else 0]:
            at, left = _locate(masses, draw * masses.sum())
            trial, total = (at, _locate(nearest[at].astype(np.float64), left)[0]), 0.0
            for b in range(len(blocks) if draws.shape[1] > 1 else 0):
                _distances(blocks[b], count - b * BLOCK, blocks[at, :, trial[1]], distance)
                mass = np.float32(0)
                for n in range(len(distance)):
                    mass += distance[n] if distance[n] < nearest[b, n] else nearest[b, n]
                total += float(mass)
            if total < least:
                chosen, least = trial, total
        seed = blocks[chosen[0], :, chosen[1]]
        for i in range(len(seed)):
            seeds[k, i] = seed[i]
        for b in range(len(blocks)):
            _distances(blocks[b], count - b * BLOCK, seed, distance)
            mass = np.float32(0)
            for n in range(BLOCK):
                if k == 0 or distance[n] < nearest[b, n]:
                    nearest[b, n], labels[b, n] = distance[n], k
                mass += nearest[b, n]
            masses[b] = mass


@_kernel
def _distances(block: Floats, rows: int, point: Floats, out: Floats) -> None:
    """Squared distances of the first `rows` rows, and zero for the filling."""
    for n in range(BLOCK):
        out[n] = 0
    for i in range(len(block)):
        centre = point[i]
        for n in range(min(BLOCK, rows)):
            gap = block[i, n] - centre
            out[n] += gap * gap


@_kernel
def _locate(masses: Floats, left: float) -> tuple[int, float]:
    """The place where the running total of `masses` passes `left`, and what is left there."""
    for at in range(len(masses) - 1):
        if left < masses[at]:
            return at, left
        left -= masses[at]
    return len(masses) - 1, left


@_kernel
def whiten(covariances: Floats, whiteners: Floats) -> None:
    """Write the inverse of each Cholesky factor to the lower triangles of `whiteners` (M, D, D)."""
    factor = np.empty(covariances.shape[1:], np.float64)
    for m in range(len(covariances)):
        for i in range(len(factor)):
            for j in range(i + 1):
                rest = covariances[m, i, j]
                for p in range(j):
                    rest -= factor[i, p] * factor[j, p]
                factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(rest)
            for j in range(i + 1):
                rest = 1.0 if j == i else 0.0
                for p in range(j, i):
                    rest -= factor[i, p] * whiteners[m, p, j]
                whiteners[m, i, j] = rest / factor[i, i]


@_kernel
def expect(
    blocks: Floats,
    count: int,
    sets: Ints,
    means: Floats,
    whiteners: Floats,
    peaks: Floats,
    highests: Floats,
    totals: Floats,
    moments: Floats,
) -> None:
    """The E-step, on the first `count` rows of the C `sets` that these mixtures describe.

    A row's likelihood (Eq. 3.2) is exp(highest) · total, written to two arrays (C, B, BLOCK).
    Unless `moments` (C, K, D + 1, D + 1) is empty, the sums of Eq. 3.7 are added to its lower
    triangles: Σ Q g gᵀ for g = (x − μ, 1).
    """
    size, columns = means.shape[1:]
    shares, live = np.empty((size, BLOCK), np.float32), np.ones(size, np.bool_)
    gaps, scale = np.empty((columns, BLOCK), np.float32), np.empty(BLOCK, np.float32)
    for c in range(len(sets)):
        for b in range(blocks.shape[1]):
            block, rows = blocks[sets[c], b], min(BLOCK, count - b * BLOCK)
            _log_densities(
                block, means[c], whiteners[c], peaks[c], gaps, shares, highests[c, b], live
            )
            _exponentiate(shares, highests[c, b], totals[c, b], live)
            if moments.size:
                for n in range(BLOCK):
                    scale[n] = np.float32(n < rows) / totals[c, b, n]
                for k in range(size):
                    if live[k]:
                        _centre(block, means[c, k], gaps)
                        _add_moments(gaps, shares[k], scale, moments[c, k])


@_kernel
def _centre(block: Floats, mean: Floats, gaps: Floats) -> None:
    for i in range(len(block)):
        centre = mean[i]
        for n in range(BLOCK):
            gaps[i, n] = block[i, n] - centre


@_kernel
def _log_densities(
    block: Floats,
    means: Floats,
    whiteners: Floats,
    peaks: Floats,
    gaps: Floats,
    out: Floats,
    highest: Floats,
    live: Bools,
) -> None:
    """log π p(x | μ, Σ) into `out` (K, BLOCK), for the components that stay `live`.

    Each column only lowers it, so a component is dropped once it matters to no row. Those that were
    live in the last block go first, and set the bar.
    """
    z, likely = np.empty(BLOCK, np.float32), live.copy()
    for n in range(BLOCK):
        highest[n] = -np.inf
    for turn in range(2 * len(means)):
        k, first_round = turn % len(means), turn < len(means)
        if likely[k] != first_round:
            continue
        peak = peaks[k]
        for n in range(BLOCK):
            out[k, n] = peak
        for i in range(len(block)):
            centre, weight = means[k, i], whiteners[k, i, i] if i % 2 == 0 else np.float32(0)
            for n in range(BLOCK):
                gap = block[i, n] - centre
                gaps[i, n], z[n] = gap, weight * gap
            # Stores bound this loop, so each takes two terms. In k-means both are zero.
            for j in range(0, i, 2):
                first, second = whiteners[k, i, j], whiteners[k, i, j + 1]
                if first or second:
                    for n in range(BLOCK):
                        z[n] += first * gaps[j, n] + second * gaps[j + 1, n]
            for n in range(BLOCK):
                out[k, n] -= np.float32(0.5) * z[n] * z[n]
            live[k] = likely[k] or _matters(out[k], highest)
            if not live[k]:
                break
        if live[k]:
            for n in range(BLOCK):
                highest[n] = out[k, n] if out[k, n] > highest[n] else highest[n]


@_kernel
def _matters(densities: Floats, highest: Floats) -> bool:
    matters = False
    for n in range(BLOCK):
        matters |= densities[n] - highest[n] > NEGLIGIBLE
    return matters


@_kernel
def _exponentiate(shares: Floats, highest: Floats, total: Floats, live: Bools) -> None:
    """Turn log-densities into exp(value − highest), for the components that matter to any row."""
    for n in range(BLOCK):
        total[n] = 0
    for k in range(len(shares)):
        live[k] = live[k] and _matters(shares[k], highest)
        if live[k]:
            for n in range(BLOCK):
                shares[k, n] = _exp(shares[k, n] - highest[n])
                total[n] += shares[k, n]


@_kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x / 32)³² for x ≤ 0, within 4e-6. Unlike the library's, it vectorises."""
    small = (x if x > NEGLIGIBLE else NEGLIGIBLE) * np.float32(1 / 32)
    power = np.float32(0)
    for coefficient in TAYLOR:
        power = power * small + coefficient
    for _ in range(5):
        power *= power
    return power if x > NEGLIGIBLE else np.float32(0)


@_kernel
def _add_moments(gaps: Floats, shares: Floats, scale: Floats, moments: Floats) -> None:
    """Add Σ Q g gᵀ over one block, where Q = shares · scale (Eq. 3.6) and g = (gaps, 1)."""
    # With the constant BLOCK for `rows`, each sum would be unrolled into one slow chain.
    columns, rows = gaps.shape
    total = np.float32(0)
    for n in range(rows):
        shares[n] *= scale[n]
        total += shares[n]
    moments[columns, columns] += total
    for i in range(columns):
        total = square = np.float32(0)
        for n in range(rows):
            weighted = shares[n] * gaps[i, n]
            total += weighted
            square += weighted * gaps[i, n]
        moments[columns, i] += total
        moments[i, i] += square
        # For an odd i, the last pair reaches the diagonal again and its sum is dropped.
        for j in range(0, i, 2):
            first = second = np.float32(0)
            for n in range(rows):
                weighted = shares[n] * gaps[i, n]
                first += weighted * gaps[j, n]
                second += weighted * gaps[j + 1, n]
            moments[i, j] += first
            if j + 1 < i:
                moments[i, j + 1] += second
