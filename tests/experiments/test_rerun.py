import shutil
from pathlib import Path

import pytest
from experiments import toys
from experiments.checks import contents

import vadframe
from vadframe import UserError


def test_a_run_repeats_from_its_record_alone_with_the_data_moved(own_street, out):
    vadframe.run("toy.yaml", own_street, out, set=["model.noise=30"], seed=7, report=False)
    Path("toy.yaml").unlink()
    moved = own_street.rename("elsewhere")
    with pytest.raises(UserError, match="--data"):
        vadframe.rerun(out)
    before = contents(out)
    toys.forget()
    repeated = vadframe.rerun(out, data=moved, cache=False)
    assert (repeated.same, repeated.changes) == (True, [])
    assert toys.logged("fit")
    assert contents(out) == before


def test_changed_footage_is_named_beside_what_it_changed(own_street, out, cli):
    vadframe.run("toy.yaml", own_street, out, report=False)
    shutil.copy(own_street / "test" / "2_normal.mp4", own_street / "test" / "3_runner.mp4")
    finished = cli("rerun", out)
    printed = finished.out
    assert finished.code == 1
    for what in ("data.test.3_runner", "scores in 1 of 5 clips, most at 3_runner", "frame_auc"):
        assert what in printed
    assert "data.test.2_normal" not in printed


def test_changed_code_is_named_even_if_the_results_hold(street, out):
    vadframe.run("toy.yaml", street, out, report=False)

    class Edited(toys.ToyEnergy):
        edited = True

    vadframe.register(Edited, "toy_energy")
    repeated = vadframe.rerun(out)
    assert repeated.same
    assert [change.what for change in repeated.changes] == ["components.features.toy_energy.source"]


def test_a_comparison_repeats_with_its_seeds_and_outside_scores(street, out):
    vadframe.run("toy.yaml", street, "mine", report=False)
    methods = [toys.recipe(noise=30), "mine/scores.csv"]
    first = vadframe.compare(methods, street, out, seed=2, seeds=2, invert=True, report=False)
    shutil.rmtree("mine")
    repeated = vadframe.rerun(out, "again", report=False)
    assert repeated.changes == []
    assert vadframe.load_result("again").metrics == first.metrics


def test_a_sweep_repeats_its_failed_settings_too(street, out):
    toys.order("fit2", "fail")
    vadframe.sweep("toy.yaml", street, {"model.tag": [1, 2]}, out, report=False)
    repeated = vadframe.rerun(out)
    assert [row.settings for row in repeated.result.rows] == [{"model.tag": 1}, {"model.tag": 2}]
    assert [(change.what, change.now) for change in repeated.changes] == [("outcome", "finished")]
