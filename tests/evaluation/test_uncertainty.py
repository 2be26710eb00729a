from dataclasses import replace

import numpy as np
import pytest
from evaluation.cases import dataset_of, figures_of, placed_outcome, random_outcomes, summaries_of
from sklearn.metrics import roc_auc_score

from vadframe import Event, Outcome, Truth
from vadframe.evaluation import differences, intervals, over_seeds, resample, resampling_unit


def draws_of(outcomes, seed=0, **scenes):
    return resample(dataset_of(outcomes, **scenes), summaries_of(outcomes), seed)


def counts_of(units):
    return np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), 1000)


def test_each_draw_equals_evaluating_the_drawn_clips():
    outcomes = []
    for nth in range(6):
        alarms = [Event(t, t + 1, 0, 0, t, 1, (0, 0, 1, 1), "", "") for t in (nth, 10)]
        case, _ = placed_outcome(nth, str(nth))
        outcomes.append(replace(case, times=np.arange(12) / 10, events=alarms))
    draws = draws_of(outcomes)
    assert {"frame_eer", "macro_auc", "pixel_auc", "rbdc", "tbdc", "alarm_delay"} <= draws.keys()
    for nth, counts in enumerate(counts_of(6)[:5]):
        drawn = [o for o, count in zip(outcomes, counts, strict=True) for _ in range(count)]
        figures = figures_of([replace(o, clip=str(place)) for place, o in enumerate(drawn)])
        for key, values in draws.items():
            assert values[nth] == pytest.approx(figures[key]), key


def test_one_long_recording_is_drawn_in_blocks():
    random = np.random.default_rng(0)
    labels = np.arange(20_000) % 1400 < 500
    scores = random.normal(size=20_000) + labels + random.normal(size=200).repeat(100)
    outcomes = [Outcome("long", scores, Truth(labels))]
    draws = draws_of(outcomes)
    assert resampling_unit(dataset_of(outcomes)) == "blocks"
    for nth, counts in enumerate(counts_of(20)[:3]):
        exact = roc_auc_score(labels, scores, sample_weight=counts.repeat(1000))
        assert draws["frame_auc"][nth] == draws["macro_auc"][nth] == pytest.approx(exact, abs=1e-4)


def test_intervals_cover_the_populations_figure():
    population = random_outcomes(1, clips=600, frames=30)[1:]
    true_auc = roc_auc_score(
        np.concatenate([o.truth.labels for o in population]),
        np.concatenate([o.scores for o in population]),
    )
    samples = [population[start : start + 19] for start in range(0, 570, 19)]
    ranges = np.array([intervals(draws_of(sample))["frame_auc"] for sample in samples])
    assert ((ranges[:, 0] < true_auc) & (true_auc < ranges[:, 1])).mean() >= 0.85
    assert np.diff(ranges).mean() < 0.25


def test_draws_follow_the_seed_alone():
    outcomes = random_outcomes(0)
    dataset, summaries = dataset_of(outcomes), summaries_of(outcomes)
    first = resample(dataset, summaries)["frame_auc"]
    reordered = resample(dataset, dict(reversed(summaries.items())))["frame_auc"]
    np.testing.assert_array_equal(first, reordered)
    assert (first != resample(dataset, summaries, seed=1)["frame_auc"]).any()
    assert resampling_unit(dataset) == "clips"


def test_pairing_shows_a_small_steady_gain_and_not_noise():
    base, random = random_outcomes(0, clips=12), np.random.default_rng(1)
    better = [replace(o, scores=o.scores + 0.1 * o.truth.labels) for o in base]
    shaken = [replace(o, scores=o.scores + random.normal(0, 0.1)) for o in base]
    old, new, other = ((figures_of(each), draws_of(each)) for each in (base, better, shaken))
    gain = differences(*new, *old)["frame_auc"]
    assert gain["clear"]
    assert gain["low"] < gain["difference"] < gain["high"]
    assert new[0]["frame_auc"] < intervals(old[1])["frame_auc"][1]
    assert not differences(*other, *old)["frame_auc"]["clear"]
    assert not differences(*old, *old)["frame_auc"]["clear"]


def test_too_little_footage_gives_no_interval():
    short = np.arange(100) > 50
    assert draws_of([Outcome("a", short * 1.0, Truth(short))]) == {}
    one_event = np.arange(2000) < 30
    assert "frame_auc" not in intervals(draws_of([Outcome("a", one_event * 1.0, Truth(one_event))]))


def test_averaged_scenes_are_each_drawn_on_their_own():
    easy = [replace(o, scores=o.truth.labels + 9.0) for o in random_outcomes(0)]
    flat = [replace(o, clip=f"f{o.clip}", scores=0 * o.scores) for o in random_outcomes(1)]
    scenes = {"easy": [o.clip for o in easy], "flat": [o.clip for o in flat]}
    draws = draws_of(easy + flat, scenes=scenes, average=True)
    assert intervals(draws)["frame_auc"] == pytest.approx((0.75, 0.75))


def test_seeds_give_a_mean_and_widen_the_interval():
    runs = [
        {
            "auc": auc,
            "delay": delay,
            "scenes": {"a": {"auc": auc}},
            "notes": ["n"],
            "unavailable": why,
        }
        for auc, delay, why in ((0.7, 1.0, {}), (0.9, None, {"delay": "none found"}))
    ]
    mean, draws = over_seeds(runs, [{"auc": np.full(1000, run["auc"])} for run in runs])
    assert mean["auc"] == mean["scenes"]["a"]["auc"] == pytest.approx(0.8)
    assert mean["seed_sd"] == {"auc": pytest.approx(0.02**0.5)}
    assert (mean["delay"], mean["unavailable"]) == (None, {"delay": "none found"})
    assert intervals(draws)["auc"] == pytest.approx((0.7, 0.9))
