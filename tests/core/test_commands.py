import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml

import vadframe


@pytest.fixture
def recipe(mixture, tmp_path):
    path = tmp_path / "quick.yaml"
    path.write_text(yaml.safe_dump(mixture))
    return path


@pytest.fixture
def model(cli, recipe, street, tmp_path):
    assert cli("fit", recipe, street / "train", "--out", tmp_path / "street.vad").code == 0
    return tmp_path / "street.vad"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_score_writes_what_python_gives(cli, model, street, tmp_path):
    video = shutil.copy(street / "test/1_vehicle.mp4", tmp_path / "=1+1.mp4")
    done = cli("score", model, video, "--out", tmp_path / "out", "--video")
    result = vadframe.load(model).score(video)
    rows, events = rows_of(tmp_path / "out/scores.csv"), rows_of(tmp_path / "out/events.csv")
    assert done.code == 0
    assert list(rows[0])[:4] == ["clip", "frame", "time", "score"]
    assert {row["clip"] for row in rows} == {"'=1+1"}
    np.testing.assert_array_equal([float(row["score"]) for row in rows], result.scores)
    assert events
    assert [(int(e["start"]), e["why"]) for e in events] == [
        (e.start, e.why) for e in result.events
    ]
    (overlay,) = (tmp_path / "out").glob("*.mp4")
    assert vadframe.open_clip(overlay).count() == len(rows)


def test_score_goes_on_past_an_unreadable_video(cli, model, street, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    done = cli("score", model, tmp_path / "broken.mp4", street / "test", "--out", tmp_path / "out")
    assert done.code == 1
    assert "broken.mp4" in done.err
    assert len({row["clip"] for row in rows_of(tmp_path / "out/scores.csv")}) == 2
    assert list(json.loads((tmp_path / "out/run.json").read_text())["unreadable"]) == ["broken"]


def test_finished_results_need_force(cli, recipe, model, street, tmp_path):
    fit = ("fit", recipe, street / "train", "--out", model)
    score = ("score", model, street / "test", "--out", tmp_path / "out")
    assert cli(*score).code == 0
    for command in (fit, score):
        refused = cli(*command)
        assert (refused.code, "--force" in refused.err) == (2, True)
        assert cli(*command, "--force").code == 0
    assert cli(*fit[:-1], recipe, "--force").code == 2


@pytest.mark.parametrize(
    ("recipe_name", "video", "message"),
    [
        ("thesis-d3", "good.mp4", "Did you mean"),
        ("quick.yaml", "missing.mp4", "missing.mp4 does not exist"),
        ("quick.yaml", "broken.mp4", "broken.mp4"),
    ],
)
def test_a_mistake_gets_one_message_and_no_output(
    cli, recipe, street, tmp_path, monkeypatch, recipe_name, video, message
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(street / "test/1_vehicle.mp4", "good.mp4")
    (tmp_path / "broken.mp4").write_text("not a video")
    done = cli("fit", recipe_name, "good.mp4", video, "--out", "new/model.vad")
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
    assert not (tmp_path / "new").exists()


def test_fit_refuses_to_learn_a_data_sets_test_footage(cli, recipe, street, tmp_path):
    done = cli("fit", recipe, street, "--out", tmp_path / "m.vad")
    assert (done.code, f"Give {street / 'train'}." in done.err) == (2, True)
    assert not (tmp_path / "m.vad").exists()


def test_debug_gives_a_plugins_traceback(cli, recipe, street, tmp_path):
    @vadframe.register
    class Clumsy:
        def surprise(self, rows):
            return 1 / 0

    command = (
        "fit",
        recipe,
        street / "train",
        "--set",
        "model=clumsy",
        "--out",
        tmp_path / "m.vad",
    )
    assert "model 'clumsy' (from local) failed on clip 'walkers_" in cli(*command).err
    with pytest.raises(vadframe.PluginError) as raised:
        cli(*command, "--debug")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_looking_up_components(cli):
    assert "components: " in cli("plugins", "global_gmm").out
    assert "Did you mean 'welford'" in cli("plugins", "wellford").err
    assert "top_k (scorer)" in cli("plugins", "scorer").out
    assert "thesis-d1" in cli("recipes").out
    assert cli("recipes", "--set", "flow=dis").code == 2
    assert yaml.safe_load(cli("recipes", "aad-motion").out)["flow"]["lag"] == 2


def test_output_survives_an_encoding_that_lacks_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert rb"Tom\xe9" in subprocess.check_output([sys.executable, "-m", "vadframe", "recipes"])


def test_listing_imports_no_numerical_library():
    script = (
        "import atexit, sys; from vadframe.cli.main import main; sys.argv[1:] = ['plugins'];"
        "heavy = {'numpy', 'numba', 'torch', 'sklearn', 'cv2', 'av'};"
        "atexit.register(lambda: print(sorted(heavy & sys.modules.keys()))); main()"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "faster_rcnn" in output
    assert output.endswith("[]\n")
