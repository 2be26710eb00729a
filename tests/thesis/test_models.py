import numpy as np
import pytest
from matplotlib.figure import Figure

from vadframe import Chunk, Grid, Regions, Rows, Training, UserError
from vadframe_plugins.model.thesis import GlobalGmmParams, LocalGmmParams
from vadframe_plugins.model.thesis.global_gmm import GlobalGmm
from vadframe_plugins.model.thesis.local_gmm import GROUP, LocalGmm

MODELS = {"global": (GlobalGmm, GlobalGmmParams), "local": (LocalGmm, LocalGmmParams)}
both_models = pytest.mark.parametrize("kind", MODELS)


def rows_of(speeds, **more):
    """Speeds (T, cells) on one line of 10-pixel cells."""
    chunk = Chunk.of(np.zeros((len(speeds), 10, 10 * speeds.shape[1]), np.uint8))
    grid = Grid.cover(chunk, (10, 10))
    x, y = grid.centres.T
    return Rows.of({"x": x, "y": y, "speed": speeds.ravel(), **more}, grid)


def street(frames=400):
    """Slow in the first cell, fast in the second and still in the third."""
    return np.random.default_rng(0).normal([1, 5, 0], [0.2, 0.2, 0], (frames, 3))


def fitted(kind, rows, seed=0, **params):
    stage, schema = MODELS[kind]
    model = stage(schema(**params))
    model.fit(Training([[rows]], seed))
    return model


@both_models
def test_what_is_normal_depends_on_the_place(kind):
    model = fitted(kind, rows_of(street()), components=3, floor=1e-3)
    usual, swapped = model.surprise(rows_of(np.array([[1, 5, 0], [5, 1, 1]]))).values.reshape(2, 3)
    assert swapped.min() > usual.max() + 20


@both_models
def test_an_alarm_names_its_column_and_distance(kind):
    model = fitted(kind, rows_of(street()), components=3 if kind == "global" else 1, floor=1e-6)
    why = model.surprise(rows_of(np.array([[1, 5, 0], [2, 3, 0]]))).why
    for row, sigmas, side in ((3, 5, "above"), (4, 10, "below")):
        name, distance, _, direction, *_ = why(row).split()
        assert (name, direction) == ("speed", side)
        assert float(distance) == pytest.approx(sigmas, rel=0.1)


def test_a_pattern_from_another_place_is_explained_as_such():
    model = fitted("global", rows_of(street() * [1, 1, 0]), components=3, floor=1e-3)
    chunk = Chunk.of(np.zeros((1, 10, 30), np.uint8))
    stray = Rows.of({"x": [19.0], "y": [5.0], "speed": [5.0]}, Regions(chunk, [0], [[0, 0, 1, 1]]))
    assert "elsewhere" in model.surprise(stray).why(0)


@both_models
@pytest.mark.parametrize("frames", [1, 300])
@pytest.mark.parametrize("noise", [0, 1e-18])
def test_footage_without_motion_gives_finite_scores_that_rise_with_motion(kind, frames, noise):
    model = fitted(kind, rows_of(noise * street(frames)))
    values = model.surprise(rows_of(np.array([[0.0] * 3, [2] * 3, [1e30] * 3]))).values
    still, moving, absurd = values.reshape(3, 3)
    assert np.isfinite(values).all()
    assert (still < moving).all()
    assert (moving <= absurd).all()


@both_models
def test_the_unit_of_a_column_does_not_matter(kind):
    small, large = (rows_of(street() * unit) for unit in (2.0**-20, 2.0**20))
    np.testing.assert_allclose(
        fitted(kind, small).surprise(small).values, fitted(kind, large).surprise(large).values
    )


@both_models
def test_the_seed_decides_the_fit(kind):
    rows = rows_of(street())
    first, again, other = (fitted(kind, rows, seed, samples=200).mixtures_ for seed in (0, 0, 1))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["means"], other["means"])


@pytest.mark.parametrize(("penalty", "counted"), [("components", 3), ("parameters", 29)])
def test_bic_is_its_formula(penalty, counted):
    rows = rows_of(street())
    model = fitted("global", rows, components="bic", candidates=[3], penalty=penalty)
    expected = 2 * model.surprise(rows).values.sum() + counted * np.log(1200)
    assert model.bic_ == {"3": pytest.approx(expected, abs=0.01)}


def test_bic_finds_the_true_size_and_then_stops():
    sizes = [50, 1, 2, 3, 4, 5, 6]
    model = fitted(
        "global", rows_of(street()), components="bic", candidates=sizes, penalty="parameters"
    )
    assert model.mixtures.weights.shape == (1, 3)
    assert list(model.bic_) == ["1", "2", "3", "4", "5"]


def test_mixture_centres_are_drawn_in_pixels():
    axes = Figure().subplots()
    caption = fitted("global", rows_of(street()), components=3).draw(axes)
    centres = sorted(axes.collections[0].get_offsets().tolist())
    np.testing.assert_allclose(centres, [[5, 5], [15, 5], [25, 5]], atol=1e-3)
    assert "3 Gaussians" in caption


def test_a_varied_cell_gets_a_larger_dot_than_a_still_one():
    axes = Figure().subplots()
    fitted("local", rows_of(street() * [20, 1, 0])).draw(axes)
    assert axes.collections[0].get_sizes().argsort().tolist() == [2, 1, 0]


def test_cells_beyond_the_first_task_keep_their_own_mixtures():
    speeds = np.tile(np.arange(GROUP + 6.0), (20, 1))
    model = fitted("local", rows_of(speeds))
    learned = model.mixtures.means[:, 0, 2] * model.spread_[2] + model.centre_[2]
    np.testing.assert_allclose(learned, speeds[0], atol=1e-3)


def no_regions():
    regions = Regions(Chunk.of(np.zeros((2, 10, 30), np.uint8)), [], [])
    return Rows.of({name: np.empty(0) for name in ("x", "y", "speed")}, regions)


def test_frames_without_regions_are_scored_but_cannot_be_learned_from():
    assert fitted("global", rows_of(street())).surprise(no_regions()).values.shape == (0,)
    with pytest.raises(UserError, match="no region"):
        fitted("global", no_regions())


def test_the_local_model_needs_a_grid():
    with pytest.raises(UserError, match="same cells in every frame"):
        fitted("local", no_regions())
