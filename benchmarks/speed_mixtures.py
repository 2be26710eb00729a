"""The thesis's mixtures beside scikit-learn's, on D2 rows of the generated street, on one core."""

from collections.abc import Iterator

import numpy as np
from harness import Row, side_by_side
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from vadframe import Chunk, Grid, Rows, Training, Window
from vadframe.arrays import Floats
from vadframe.street import Street
from vadframe_plugins.features.thesis import UniformityParams
from vadframe_plugins.features.thesis.descriptors import D2
from vadframe_plugins.flow.dis import DisParams
from vadframe_plugins.flow.dis.flow import Dis
from vadframe_plugins.model.thesis import GlobalGmmParams, LocalGmmParams
from vadframe_plugins.model.thesis.base import MixtureModel
from vadframe_plugins.model.thesis.global_gmm import GlobalGmm
from vadframe_plugins.model.thesis.local_gmm import LocalGmm

PEER = "scikit-learn's GaussianMixture"
NOTE = "mean log-likelihood {:.2f} against {:.2f}"
SEEDS = 4


def rows() -> Iterator[Row]:
    table = street_rows()
    with threadpool_limits(1):
        yield from global_rows(Training([[table]]).sample(20_000))
        yield local_row(table)


def street_rows() -> Rows:
    """Two minutes of cuboids, from every third line of cells."""
    frames = Street(seed=0, seconds=120, width=238, grey=True).frames
    flow = Dis(DisParams(preset="fast")).estimate(frames)
    window = Window(3, 3)
    chunk = Chunk({"frames": frames[:-1], "flow": flow}, *window)
    grid = Grid.cover(chunk, (9, 9), (27, 9), window)
    return Rows.of(D2(UniformityParams()).describe(chunk, grid), grid)


def global_rows(table: Rows) -> Iterator[Row]:
    model = GlobalGmm(GlobalGmmParams())
    standard = warmed_up(model, table)
    peer = peer_of(model)
    work = f"{len(table):,} × {len(table.names)}, K = {model.params.components}"

    def fit_both(seed: int) -> tuple[float, ...]:
        peer.set_params(random_state=seed)
        data = Training([[table]], seed)
        times = side_by_side(lambda: model.fit(data), lambda: peer.fit(standard), 1)
        return *times, likelihood(model, table), peer.score(standard)

    # On either side, the seed decides which optimum is reached, and how soon.
    *fit, ours, theirs = np.mean([fit_both(seed) for seed in range(SEEDS)], axis=0).tolist()
    note = NOTE.format(ours, theirs) + f", over {SEEDS} seeds"
    yield Row(f"global_gmm fit, {work}", PEER, *fit, 30, note)
    score = side_by_side(lambda: model.surprise(table), lambda: peer.score_samples(standard))
    yield Row(f"global_gmm score, {work}", PEER, *score, 10)


def local_row(table: Rows) -> Row:
    table = Rows(table.values[:, 2:].copy(), table.names[2:], table.regions)
    model = LocalGmm(LocalGmmParams())
    cells = np.ascontiguousarray(np.swapaxes(table.regions.by_frame(warmed_up(model, table)), 0, 1))
    pairs = [(peer_of(model), cell) for cell in cells]
    fit = side_by_side(
        lambda: model.fit(Training([[table]])), lambda: [peer.fit(cell) for peer, cell in pairs]
    )
    note = NOTE.format(
        likelihood(model, table), np.mean([peer.score(cell) for peer, cell in pairs])
    )
    work = f"local_gmm fit, {len(cells)} cells of {cells.shape[1]:,} × {cells.shape[2]}"
    return Row(f"{work}, K = {model.params.components}", f"a loop over {PEER}", *fit, 30, note)


def warmed_up(model: MixtureModel, table: Rows) -> Floats:
    """Load the kernels, and give the rows as the peer gets them."""
    model.fit(Training([[table]]))
    return model.standardise(table.values).astype(np.float64)


def peer_of(model: MixtureModel) -> GaussianMixture:
    params = model.params
    return GaussianMixture(
        params.components,
        reg_covar=params.floor,
        tol=params.tolerance,
        max_iter=params.iterations,
        random_state=0,
    )


def likelihood(model: GlobalGmm | LocalGmm, table: Rows) -> float:
    return -float(model.surprise(table).values.mean())
