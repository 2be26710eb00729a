import copy

import numpy as np
import pytest

from vadframe import Chunk, Grid, Regions, Rows, Training, UserError
from vadframe_plugins.model.aad import WelfordParams
from vadframe_plugins.model.aad.welford import Welford


def rows_of(values, names=("dx", "dy")):
    """(frames, cells, columns) as the rows of a grid that is one cell high."""
    values = np.asarray(values, np.float32)
    grid = Grid.cover(Chunk.of(np.zeros((len(values), 1, values.shape[1]), np.uint8)), (1, 1))
    return Rows(values.reshape(-1, len(names)), names, grid)


def one_cell(*values):
    return rows_of(np.reshape(values, (-1, 1, 1)), ("x",))


def fitted(*parts, **params):
    model = Welford(WelfordParams(**params))
    model.fit(Training([parts]))
    return model


def state_of(model):
    return model.count_.item(), model.mean_.item(), model.variance_.item()


def test_training_matches_two_passes_and_never_halves():
    values = np.random.default_rng(0).standard_t(2, (300, 7, 2)).astype(np.float32) + 1000
    model = fitted(rows_of(values[:100]), rows_of(values[100:]))
    exact = values.astype(np.float64)
    np.testing.assert_allclose(model.mean_.T, exact.mean(axis=0), rtol=1e-12)
    np.testing.assert_allclose(model.variance_.T, exact.var(axis=0, ddof=1), rtol=1e-9)
    np.testing.assert_array_equal(model.minimum_.T, values.min(axis=0))
    np.testing.assert_array_equal(model.maximum_.T, values.max(axis=0))
    assert set(model.count_) == {300}


def test_equation_7_worked_by_hand():
    model = fitted(one_cell(1, 3, 1, 3, 1, 3, 1, 3))
    assert state_of(model) == pytest.approx((8, 2, 8 / 7))
    # Scored against the old map. Then 8 becomes 4, μ = (2·4 + 12) / 5, σ² = (3·8/7 + 8·10) / 4.
    assert model.surprise(one_cell(12)).values == pytest.approx([10 / np.sqrt(8 / 7 + 1e-6)])
    assert state_of(model) == pytest.approx((5, 4, (24 / 7 + 80) / 4))


def test_a_value_within_k_is_learned_without_halving():
    model = fitted(one_cell(1, 3, 1, 3, 1, 3, 1, 3), k=10)
    model.surprise(one_cell(12))
    assert state_of(model) == pytest.approx((9, 28 / 9, np.var([1, 3] * 4 + [12], ddof=1)))


def test_the_count_is_never_halved_below_two():
    model = fitted(one_cell(0, 0, 0))
    model.surprise(one_cell(9))
    assert state_of(model)[:2] == pytest.approx((3, 3))


def test_either_column_halves_the_whole_cell_and_no_other():
    model = fitted(rows_of(np.zeros((20, 3, 2))))
    model.surprise(rows_of([[[0, 0], [0, 5], [5, 0]]]))
    assert list(model.count_) == [21, 11, 11]


def test_a_lasting_change_becomes_normal_only_if_the_map_adapts():
    rng = np.random.default_rng(0)
    before, after = one_cell(*rng.normal(0, 1, 5000)), one_cell(*rng.normal(20, 1, 40))
    adapted = fitted(before).surprise(after).values
    fixed = fitted(before, adapt=False)
    assert adapted[0] > 15
    assert adapted[-10:].max() < 3
    assert fixed.surprise(after).values.min() > 15
    assert (fixed.stateful, fixed.count_.item()) == (False, 5000)


def test_only_moving_cells_learn_and_the_floor_covers_the_rest():
    model = fitted(
        rows_of([[[0.1, 0], [0, 0]], [[2, 0], [0, 0]], [[4, 0], [0, 0]]]), moving=1, floor=2
    )
    assert list(model.count_) == [2, 0]
    assert (model.mean_[0, 0], model.minimum_[0, 0]) == (3, 2)
    assert model.surprise(rows_of([[[9, 0], [0, 5]]])).values == pytest.approx([6 / 6**0.5, 2.5])


def test_chunks_do_not_change_the_scores():
    values = np.random.default_rng(1).standard_t(2, (60, 37, 2))
    whole = fitted(rows_of(values[:20]))
    parted = copy.deepcopy(whole)
    parts = [parted.surprise(rows_of(part)).values for part in np.split(values[20:], [1, 8])]
    np.testing.assert_array_equal(
        np.concatenate(parts), whole.surprise(rows_of(values[20:])).values
    )


@pytest.mark.parametrize(
    ("names", "vector", "reason"),
    [
        (("dx", "dy"), (15.1, 0), "speed 5.1 σ above normal, heading right"),
        (("dx", "dy"), (10, -7), "speed 7.0 σ above normal, heading up"),
        (("dx", "dy"), (4, 1), "speed 6.0 σ below normal"),
        (("heat", "size"), (10, -7), "size 7.0 σ below normal"),
    ],
)
def test_the_reason_outlives_later_chunks(names, vector, reason):
    model = fitted(rows_of([[[9, -1]] * 2, [[10, 0]] * 2, [[11, 1]] * 2], names))
    surprise = model.surprise(rows_of([[[10, 0], vector]], names))
    model.surprise(rows_of([[[99, 99]] * 2], names))
    assert surprise.why(1) == reason


def test_regions_that_move_are_refused():
    regions = Regions(Chunk.of(np.zeros((1, 4, 4), np.uint8)), [0], [[0, 0, 2, 2]])
    with pytest.raises(UserError, match="same cells in every frame"):
        fitted(Rows.of({"dx": np.ones(1)}, regions))
