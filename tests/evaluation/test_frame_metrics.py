import numpy as np
import pytest
from evaluation.cases import dataset_of, figures_of, random_outcomes, summaries_of
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from vadframe import Event, Outcome, Truth, UserError
from vadframe.evaluation import combine, curves, summarise


def outcome(scores, labels, name="a", ignored=None, **more):
    ignored = None if ignored is None else np.array(ignored, bool)
    return Outcome(name, np.array(scores, float), Truth(np.array(labels, bool), ignored), **more)


def joined(outcomes, scores=lambda kept_scores: kept_scores):
    kept = [(o, ~o.truth.ignored) for o in outcomes]
    return (
        np.concatenate([o.truth.labels[k] for o, k in kept]),
        np.concatenate([scores(o.scores[k]) for o, k in kept]),
    )


def test_worked_case():
    # Of the six pairs, four are in order and one is tied.
    figures = figures_of([outcome([0.9, 0.7, 0.4, 0.4, 0.1], [1, 0, 1, 0, 0])])
    assert figures["frame_auc"] == pytest.approx(4.5 / 6)
    assert figures["frame_ap"] == pytest.approx((1 + 2 / 4) / 2)
    # The tie's segment, from (1/3, 1/2) to (2/3, 1), meets the diagonal a fifth of the way along.
    assert figures["frame_eer"] == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("scores", "auc", "eer"), [([0, 0, 1, 1], 1, 0), ([1, 1, 0, 0], 0, 1), ([3, 3, 3, 3], 0.5, 0.5)]
)
def test_perfect_inverted_and_constant_scores(scores, auc, eer):
    figures = figures_of([outcome(scores, [0, 0, 1, 1])])
    assert (figures["frame_auc"], figures["frame_eer"]) == (auc, eer)


@pytest.mark.parametrize("seed", range(20))
def test_frame_figures_equal_scikit_learns(seed):
    outcomes = random_outcomes(seed, decimals=seed % 4)
    figures, (labels, scores) = figures_of(outcomes), joined(outcomes)
    assert figures["frame_auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert figures["frame_ap"] == pytest.approx(average_precision_score(labels, scores))
    false, true, _ = roc_curve(labels, scores)
    assert figures["frame_eer"] == pytest.approx(np.interp(0, false + true - 1, false))

    own = [joined([o]) for o in outcomes]
    aucs = [roc_auc_score(*pair) for pair in own if len(set(pair[0])) == 2]
    assert figures["macro_auc"] == pytest.approx(np.mean(aucs))
    assert figures["macro_auc_left_out"] == len(outcomes) - len(aucs) > 0

    stretched = joined(outcomes, lambda s: (s - s.min()) / (s.max() - s.min()))
    assert figures["rescaled_auc"] == pytest.approx(roc_auc_score(*stretched))


@pytest.mark.parametrize(("label", "reason"), [(0, "is anomalous"), (1, "is normal")])
def test_one_class_gives_null_and_the_reason(label, reason):
    figures = figures_of([outcome([1, 2, 3], [label] * 3)])
    assert figures["frame_auc"] is figures["macro_auc"] is figures["rbdc"] is None
    assert reason in figures["unavailable"]["frame_auc"]
    assert figures["unavailable"].keys() == {k for k, value in figures.items() if value is None}


def test_no_labels_gives_the_same_keys_all_null():
    labelled = [outcome([1, 2], [0, 1])]
    figures = combine(dataset_of(labelled), {})
    assert figures.keys() == figures_of(labelled).keys()
    assert figures["frame_auc"] is figures["macro_auc_left_out"] is None
    assert "no labels" in figures["unavailable"]["frame_auc"]


def test_scenes_are_joined_or_averaged_as_the_data_set_says():
    outcomes = [outcome([1, 2], [0, 1], "a"), outcome([3, 4, 5], [0, 1, 0], "b")]
    outcomes.append(outcome([0], [0], "c"))
    scenes = {"hall": ["a", "c"], "yard": ["b"]}
    together, averaged = (figures_of(outcomes, scenes, average) for average in (False, True))
    assert [scene["frame_auc"] for scene in together["scenes"].values()] == [1, 0.5]
    assert together["frame_auc"] == 5 / 8
    assert (averaged["frame_auc"], averaged["macro_auc_left_out"]) == (0.75, 1)

    lacking = figures_of(outcomes, {"hall": ["a", "b"], "yard": ["c"]}, average=True)
    assert lacking["frame_auc"] is None
    assert lacking["unavailable"]["frame_auc"].startswith("yard: ")


@pytest.mark.parametrize("average", [False, True])
def test_the_plotted_curve_is_short_and_has_the_figures_area(average):
    outcomes = random_outcomes(0, clips=8, frames=600, decimals=9)
    scenes = {"one": list("0123"), "two": list("4567")}
    dataset, summaries = dataset_of(outcomes, scenes, average), summaries_of(outcomes)
    curve = curves(dataset, summaries)["frame_auc"]
    assert len(curve["x"]) <= 300
    assert (curve["x"][0], curve["y"][0], curve["x"][-1], curve["y"][-1]) == (0, 0, 1, 1)
    area = combine(dataset, summaries)["frame_auc"]
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(area, abs=1e-3)


def test_wrong_scores_are_refused():
    with pytest.raises(UserError, match="'a' has 2 scores, but 3 labelled"):
        summarise(outcome([1, 2], [0, 1, 1]))
    with pytest.raises(UserError, match="'a' has no finite score for frame 1"):
        summarise(outcome([1, np.nan], [0, 1]))


def alarm(start, end):
    return Event(start, end, 0, 0, start, 1, (0, 0, 1, 1), "", "")


def test_events_worked_case():
    labels, ignored = np.zeros((2, 100), bool)
    labels[10:20] = labels[40:50] = labels[60:70] = ignored[90:] = True
    alarms = [alarm(14, 21), alarm(30, 31), alarm(38, 41), alarm(92, 95)]
    scored = {"ignored": ignored, "events": alarms}
    figures = figures_of([outcome(labels, labels, times=np.arange(100) / 10, **scored)])
    assert (figures["true_events"], figures["false_alarms"]) == (3, 1)
    assert figures["events_found"] == pytest.approx(2 / 3)
    assert figures["alarm_delay"] == pytest.approx((0.4 + 0) / 2)
    assert figures["false_alarms_per_hour"] == pytest.approx(3600 / 6)
    assert figures["false_alarm_time"] == pytest.approx(6 / 60)

    untimed = figures_of([outcome(labels, labels, **scored)])
    assert untimed["events_found"] == figures["events_found"]
    assert untimed["alarm_delay"] is untimed["false_alarms_per_hour"] is None
    assert "--fps" in untimed["unavailable"]["alarm_delay"]
    assert "threshold" in figures_of([outcome(labels, labels)])["unavailable"]["events_found"]


@pytest.mark.parametrize("seed", range(10))
def test_events_equal_a_count_over_sets(seed):
    random = np.random.default_rng(seed)
    true, rung = (
        np.sort(random.choice(np.arange(0, 200, 2), 12, replace=False)).reshape(-1, 2) for _ in "ab"
    )
    events, alarms = ([set(range(a, b + 1)) for a, b in spans] for spans in (true, rung))
    labels = np.isin(np.arange(200), list(set.union(*events)))
    scored = outcome(labels, labels, times=np.arange(200) / 5, events=[alarm(*s) for s in rung])
    figures = figures_of([scored])
    delays = [min(heard) - min(e) for e in events if (heard := e & set.union(*alarms))]
    false = sum(all(not a & e for e in events) for a in alarms)
    assert figures["events_found"] == pytest.approx(len(delays) / 6)
    assert figures["alarm_delay"] == pytest.approx(np.mean(delays) / 5)
    assert figures["false_alarms_per_hour"] == pytest.approx(false / (~labels).sum() * 5 * 3600)
