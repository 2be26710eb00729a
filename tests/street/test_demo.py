import shutil
from functools import partial

import pytest

import vadframe
from vadframe.street import demo, write_dataset


@pytest.fixture
def small_demo(monkeypatch):
    """The demo's own steps on less and smaller footage, without the slow flow."""
    small = {"train": 3, "train_seconds": 3, "events": ["off_path"], "test_seconds": 3, "width": 96}
    monkeypatch.setattr(demo, "write_dataset", partial(write_dataset, **small))
    monkeypatch.setattr(demo, "RECIPES", demo.RECIPES[-1:])


@pytest.mark.usefixtures("small_demo")
def test_the_demo_runs_again_but_spares_another_result(cli, tmp_path):
    first = cli("demo", "--out", tmp_path)
    assert first.code == 0
    assert first.out.rstrip().endswith(str(tmp_path / "report.html"))
    assert vadframe.load_result(tmp_path).rows[0].metrics["frame_auc"] > 0.8

    (tmp_path / "report.html").unlink()
    assert cli("demo", "--out", tmp_path, "--set", "scorer.k=7").code == 0
    assert vadframe.load_result(tmp_path).rows[0].runs[0].method().recipe.scorer.params.k == 7
    assert (tmp_path / "report.html").exists()

    mine = shutil.copytree(tmp_path / demo.SCENE, tmp_path / "mine")
    vadframe.compare("aad-plus", mine, tmp_path / "out", report=False, pixel_metrics=False)
    refused = cli("demo", "--out", tmp_path / "out")
    assert (refused.code, "not the demo's" in refused.err) == (2, True)
    assert vadframe.load_result(tmp_path / "out").rows[0].data == "mine"
    assert not (tmp_path / "out" / demo.SCENE).exists()
