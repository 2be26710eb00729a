import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from experiments import toys
from experiments.checks import labels_of, read_csv, scores_of
from sklearn.metrics import roc_auc_score

import vadframe
from vadframe import UserError


def test_seeds_are_averaged_and_each_has_its_folder(street, out):
    result = vadframe.compare(toys.recipe(noise=30), street, out, seed=4, seeds=3, report=False)
    alone = [vadframe.run(toys.recipe(noise=30), street, seed=seed) for seed in (4, 5, 6)]
    figures = [run.metrics["frame_auc"] for run in alone]
    assert len(set(figures)) == 3
    assert result.metrics["street"]["toy"]["frame_auc"] == pytest.approx(np.mean(figures))
    assert f"{np.mean(figures):.3f} ± {np.std(figures, ddof=1):.3f}" in str(result)
    assert vadframe.load_result(out / "seed-5").metrics == alone[1].metrics
    assert json.loads((out / "metrics.json").read_text()) == result.rows[0].metrics


def test_a_real_gap_is_clear_and_a_small_one_is_noise(street):
    methods = [toys.recipe("good"), toys.recipe("bad", noise=1000), toys.recipe("near", noise=0.3)]
    good, bad, near = (result := vadframe.compare(methods, street)).rows
    gap = bad.differences["frame_auc"]
    assert gap.value == pytest.approx(bad.metrics["frame_auc"] - good.metrics["frame_auc"])
    assert gap.low < gap.value < gap.high < 0
    assert not near.differences["frame_auc"].clear
    assert [cells[-1] for cells in result.table().rows] == ["", "", "within noise"]
    # Pairing cancels what the clips have in common.
    paired = near.differences["frame_auc"]
    assert paired.high - paired.low < np.ptp(near.intervals["frame_auc"])


def test_too_little_footage_for_an_interval_is_said(own_street):
    (own_street / "test" / "2_normal.mp4").unlink()
    assert "too little test footage for intervals" in str(vadframe.run("toy.yaml", own_street))


def test_the_same_names_stay_distinct(street, own_street, out):
    (own_street / "labels.csv").write_text("clip,start,end\n2_normal,0,20\n")
    Path("other").mkdir()
    Path("other/toy.yaml").write_text("extends: ../toy.yaml\nmodel: {noise: 30}")
    methods = ["toy.yaml", "other/toy.yaml", toys.recipe("TOY.YAML", noise=9)]
    result = vadframe.compare(methods, [street, own_street, street], out, report=False)
    assert [row.data for row in result.rows[::3]] == [f"{street.parent.name}/street", "copy/street"]
    assert [row.method for row in result.rows[:3]] == ["toy.yaml", "other/toy.yaml", "TOY.YAML (2)"]
    stored = [json.loads(path.read_text()) for path in out.glob("*/*/metrics.json")]
    assert len({metrics["frame_auc"] for metrics in stored}) == 6


@pytest.mark.parametrize("name", ["../../up", "/abs", "..", "table.csv", "NUL", "é" * 300, "a\0b"])
def test_no_name_leads_out_of_the_folder(street, out, name):
    data = replace(vadframe.open_dataset(street), name=name)
    [row] = vadframe.compare(toys.recipe(name), data, out, report=False).rows
    assert (row.method, row.data) == (name, name)
    assert row.runs[0].folder.resolve().parents[1] == out
    assert list(out.parent.iterdir()) == [out]


def test_finished_runs_are_compared_without_fitting_or_footage(own_street, out):
    first = vadframe.run("toy.yaml", own_street, "a", report=False)
    second = vadframe.compare(
        toys.recipe("noisy", noise=30), own_street, "b", seeds=2, report=False
    )
    direct = vadframe.compare(["toy.yaml", toys.recipe("noisy", noise=30)], own_street, seeds=2)
    shutil.rmtree(own_street)
    toys.forget()
    joined = vadframe.compare(["a", "b"], out=out, report=False, cache=False)
    assert [row.metrics for row in joined.rows] == [first.metrics, second.rows[0].metrics]
    gaps = (result.rows[1].differences["frame_auc"] for result in (joined, direct))
    np.testing.assert_allclose(*gaps)
    assert not toys.logged("fit")


def test_a_row_is_added_to_a_comparison_in_place(street, out):
    vadframe.compare(["toy.yaml"], street, out, report=False)
    toys.forget()
    methods = [out, toys.recipe("new", tag=1)]
    result = vadframe.compare(methods, out=out, force=True, report=False, cache=False)
    assert [row["method"] for row in read_csv(out / "table.csv")] == ["toy", "new"]
    assert set(toys.logged("fit")) == {"1"}
    assert result.rows[0].runs[0].method().recipe.name == "toy"


def test_a_run_on_other_labels_is_not_compared(street, own_street):
    (own_street / "labels.csv").write_text("clip,start,end\n2_normal,0,20\n")
    other = vadframe.run("toy.yaml", own_street)
    with pytest.raises(UserError, match="other test footage, labels"):
        vadframe.compare([other, "toy.yaml"], street)


def test_evaluating_our_own_scores_gives_our_own_figures(street, out):
    run = vadframe.run("toy.yaml", street, "mine", report=False)
    evaluated = vadframe.evaluate("mine/scores.csv", street, out, report=False)
    assert evaluated.name == "mine"
    for key in ("frame_auc", "frame_eer", "frame_ap", "macro_auc"):
        assert evaluated.metrics[key] == run.metrics[key]
    assert evaluated.intervals["frame_auc"] == run.intervals["frame_auc"]
    assert evaluated.metrics["events_found"] is None
    np.testing.assert_allclose(evaluated.clips[0].times, run.clips[0].times)


def test_published_scores_need_padding_and_inversion_spelt_out(street, out):
    run = vadframe.run("toy.yaml", street)
    Path("psnr").mkdir()
    for clip in run.clips:
        np.save(f"psnr/{clip.clip}.npy", -clip.scores[4:])
    with pytest.raises(UserError, match="1_vehicle"):
        vadframe.compare(["toy.yaml", "psnr"], street, out)
    assert not out.exists()

    result = vadframe.compare(["toy.yaml", "psnr"], street, pad="start", invert=True)
    padded = np.concatenate([np.pad(clip.scores[4:], (4, 0), "edge") for clip in run.clips])
    [outside] = result.rows[1].runs
    np.testing.assert_array_equal(scores_of(outside), padded)
    assert outside.metrics["frame_auc"] == pytest.approx(roc_auc_score(labels_of(run), padded))
    assert (outside.record["scores"]["pad"], outside.record["scores"]["invert"]) == ("start", True)
    assert "psnr on street: The scores were inverted." in str(result)


def test_outside_scores_join_only_the_data_set_that_they_fit(street, own_street):
    vadframe.run("toy.yaml", street, "mine", report=False)
    shutil.copy(own_street / "test" / "2_normal.mp4", own_street / "test" / "6_more.mp4")
    result = vadframe.compare(["toy.yaml", "mine/scores.csv"], [own_street, street])
    assert [row.method for row in result.rows] == ["toy", "toy", "mine"]


@pytest.mark.parametrize(
    ("methods", "keywords", "message"),
    [
        (["toy.yaml", "aad-moton"], {}, "aad-motion"),
        (["toy.yaml", "gone.csv"], {}, "gone.csv"),
        (["toy.yaml", "."], {}, "no finished result"),
        (["toy.yaml"], {"invert": True}, "--invert"),
        (["toy.yaml"], {"seeds": 0}, "seeds"),
        (["toy.yaml"], {"data": []}, "--data"),
        ([], {}, "nothing to compare"),
    ],
)
def test_every_method_is_checked_before_the_first_runs(street, out, methods, keywords, message):
    with pytest.raises(UserError, match=message):
        vadframe.compare(methods, out=out, **{"data": street, **keywords})
    assert not toys.logged("flow")
    assert not out.exists()
