"""What earlier versions stored opens whole. These fixtures are never regenerated."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import vadframe
from vadframe import model_file
from vadframe.experiments import store
from vadframe.registry import registered
from vadframe.testing.neighbours import DarkSpots

HERE = Path(__file__).parent
MODELS = sorted(HERE.glob("models-*/*.vad"))
RESULTS = sorted(HERE.glob("result-*"))


def test_the_current_formats_have_fixtures():
    assert HERE / f"models-{model_file.FORMAT}" in {path.parent for path in MODELS}
    assert HERE / f"result-{store.FORMAT}" in RESULTS


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_gives_its_scores(path):
    if path.stem == "accurate":
        pytest.importorskip("transformers")
    with registered(DarkSpots, "dark_spots"):
        scores = vadframe.load(path).score(np.load(HERE / "clip.npz")["frames"]).scores
    # Another kind of CPU rounds differently.
    np.testing.assert_allclose(scores, np.loadtxt(path.with_suffix(".txt")), rtol=0.01, atol=0.01)


@pytest.mark.parametrize("folder", RESULTS, ids=lambda path: path.name)
def test_a_stored_result_opens_and_redraws_without_its_footage(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "result")
    comparison = vadframe.load_result(copy)
    assert [row.method for row in comparison.rows] == ["aad-plus", "realtime"]
    for (run,) in (row.runs for row in comparison.rows):
        with (run.folder / "scores.csv").open(newline="") as file:
            scores = [float(row["score"]) for row in csv.DictReader(file)]
        labels = np.concatenate([clip.labels for clip in run.clips])
        np.testing.assert_array_equal(np.concatenate([clip.scores for clip in run.clips]), scores)
        assert run.metrics["frame_auc"] == pytest.approx(roc_auc_score(labels, scores))
        assert run.method().threshold == run.clips[0].threshold
    assert "realtime" in vadframe.report(copy).read_text("utf-8")
