import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from experiments import toys
from experiments.checks import contents, labels_of, read_csv, scores_of
from sklearn.metrics import average_precision_score, roc_auc_score

import vadframe
from vadframe import Scene, UserError
from vadframe.street import write_dataset
from vadframe.video.writing import write_video


def test_a_run_scores_as_fit_and_score_do_and_writes_nothing(street, tmp_path):
    before = set(tmp_path.iterdir())
    run = vadframe.run(toys.recipe(noise=1), street, seed=3, cache=False)
    assert set(tmp_path.iterdir()) == before

    method = vadframe.fit(toys.recipe(noise=1), sorted(street.glob("train/*")), seed=3)
    expected = [method.score(path).scores for path in sorted(street.glob("test/*"))]
    np.testing.assert_array_equal(scores_of(run), np.concatenate(expected))
    assert run.metrics["frame_auc"] == pytest.approx(roc_auc_score(labels_of(run), scores_of(run)))
    low, high = run.intervals["frame_auc"]
    assert low < run.metrics["frame_auc"] < high


def test_the_folder_holds_the_documented_files(street, out):
    run = vadframe.run("toy.yaml", street, out, seed=2, report=False)
    rows = read_csv(out / "scores.csv")
    assert [int(row["frame"]) for row in rows] == list(range(30)) * 5
    written = [float(row["score"]) for row in rows]
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics == run.metrics
    assert metrics["frame_ap"] == pytest.approx(average_precision_score(labels_of(run), written))
    assert metrics["rbdc"] is None
    assert len(read_csv(out / "events.csv")) == sum(len(clip.events) for clip in run.clips) > 0

    record = json.loads((out / "run.json").read_text())
    assert record["recipe"]["model"] == {"use": "toy_model", "tag": 0, "noise": 0.0}
    assert record["seed"] == 2
    assert len(set(record["data"]["test"].values())) == 5
    assert sorted(contents(out)) == record["files"]
    again = vadframe.load(out / "model.vad").score(street / "test" / "1_vehicle.mp4")
    np.testing.assert_array_equal(again.scores, run.clips[0].scores)


def test_a_stored_run_equals_the_one_in_memory(street, out):
    fresh = vadframe.run("toy.yaml", street)
    vadframe.run("toy.yaml", street, out, report=False)
    stored = vadframe.load_result(out.rename(out.with_name("moved")))
    assert (stored.metrics, stored.curves) == (fresh.metrics, fresh.curves)
    for ours, theirs in zip(stored.clips, fresh.clips, strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))
    assert stored.method().threshold == fresh.clips[0].threshold


def test_speed_counts_cached_stages_at_their_first_cost(street):
    first, second = (vadframe.run("toy.yaml", street) for _ in range(2))
    cold, warm = (run.record["timings"]["score"] for run in (first, second))
    assert (cold["flow"]["cached"], warm["flow"]["cached"]) == (False, True)
    assert warm["flow"]["uncached_seconds"] == pytest.approx(cold["flow"]["seconds"])
    assert second.speed == pytest.approx(150 / sum(s["uncached_seconds"] for s in warm.values()))


def test_labels_change_no_score_threshold_or_event(own_street):
    honest = vadframe.run("toy.yaml", own_street, cache=False)
    (own_street / "labels.csv").write_text("clip,start,end\n2_normal,0,20\n1_vehicle,0,3\n")
    misled = vadframe.run("toy.yaml", own_street, cache=False)
    (own_street / "labels.csv").unlink()
    blind = vadframe.run("toy.yaml", own_street, cache=False)
    for other in (misled, blind):
        np.testing.assert_array_equal(scores_of(other), scores_of(honest))
        for ours, theirs in zip(other.clips, honest.clips, strict=True):
            assert (ours.threshold, ours.events) == (theirs.threshold, theirs.events)
    assert misled.metrics["frame_auc"] < honest.metrics["frame_auc"]
    assert blind.metrics["frame_auc"] is None
    assert "no labels" in str(blind)


def test_each_scene_gets_its_own_model(street, out):
    whole = vadframe.open_dataset(street)
    train, test = whole.scenes[0].train, whole.scenes[0].test
    scenes = [Scene("../a", train[:1], test[:3]), Scene("b", train[1:], test[3:])]
    run = vadframe.run("toy.yaml", replace(whole, scenes=scenes), out, report=False)
    assert sorted(path.name for path in out.glob("*.vad")) == ["model-a.vad", "model-b.vad"]
    alone = vadframe.fit("toy.yaml", train[1:])
    np.testing.assert_array_equal(run.clips[4].scores, alone.score(test[4]).scores)
    assert run.method("b").threshold == alone.threshold != run.method("../a").threshold
    assert "street: b" in str(run)


def test_masks_give_pixel_figures_unless_they_are_turned_off(tmp_path):
    folder = tmp_path / "masked"
    sizes = {"train": 1, "train_seconds": 2, "test_seconds": 2, "width": 72}
    write_dataset(folder, events=["vehicle"], masks=True, **sizes)
    full, quick = (vadframe.run("toy.yaml", folder, pixel_metrics=on) for on in (True, False))
    assert full.metrics["rbdc"] > 0
    assert quick.metrics["rbdc"] is None
    assert quick.metrics["frame_auc"] == full.metrics["frame_auc"]


def unreadable_video(folder):
    (folder / "test" / "6_bad.mp4").write_bytes(b"not a video" * 100)


def other_shape(folder):
    with write_video(folder / "test" / "6_square.mp4", 10) as add:
        add(np.zeros((64, 64), np.uint8))


@pytest.mark.parametrize(
    ("spoil", "overrides", "message"),
    [
        (unreadable_video, [], "6_bad"),
        (other_shape, [], "6_square"),
        (shutil.rmtree, [], "does not exist"),
        (lambda _: None, ["model.noice=1"], "noise"),
        (lambda _: None, ["input.crop=[0, 0, 900, 900]"], "crop"),
    ],
)
def test_a_mistake_is_found_before_any_work_and_leaves_nothing(
    own_street, out, spoil, overrides, message
):
    spoil(own_street)
    with pytest.raises(UserError, match=message):
        vadframe.run("toy.yaml", own_street, out, set=overrides)
    assert not out.parent.exists()
    assert not toys.logged("flow")


def test_a_failure_in_the_middle_leaves_nothing(street, out):
    toys.order("surprise", "fail")
    with pytest.raises(UserError, match="told to fail"):
        vadframe.run("toy.yaml", street, out)
    assert not out.parent.exists()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", lambda text: text.replace(b'"format": 1', b'"format": 99'), "newer"),
        ("run.json", lambda text: text.replace(b': "model.vad"', b': "../x.vad"'), "outside"),
        ("run.json", lambda text: text.replace(b'"kind": "run"', b'"kind": "score"'), "evaluate"),
        ("run.json", lambda text: text[:100], "damaged"),
        ("details/clips.npz", lambda text: text[:100], "damaged"),
    ],
)
def test_a_result_that_cannot_be_used_says_why(street, out, name, change, message):
    vadframe.run("toy.yaml", street, out, report=False)
    (out / name).write_bytes(change((out / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        vadframe.load_result(out)


def test_the_command_prints_the_table_and_draws_the_report(street, out, cli):
    printed = cli("run", "toy.yaml", street, "--out", out).out
    figure = f"{vadframe.load_result(out).metrics['frame_auc']:.3f}"
    assert printed.splitlines()[1].split()[:3] == ["street", "toy", figure]
    assert figure in (out / "report.html").read_text(encoding="utf-8")
