import shutil

import cv2
import numpy as np
import pytest
from experiments import toys
from experiments.checks import read_csv, scores_of

import vadframe
from vadframe import UserError
from vadframe.engine import replay
from vadframe.experiments.grid import read_grid
from vadframe.video import stills
from vadframe.video.clip import View


@pytest.mark.parametrize("cache", [True, False])
def test_each_upstream_stage_is_computed_once(street, tmp_path, cache):
    grid = ["partition.size=[[8, 8, 1], [12, 12, 1]]", "model.tag=[1, 2]", "alarm.merge=[1, 2]"]
    result = vadframe.sweep("toy.yaml", street, grid, jobs=3, cache=cache)
    assert len(result.rows) == 8
    flows, features = toys.logged("flow"), toys.logged("features")
    assert len(flows) == len(set(flows)) > 0
    assert len(features) == len(set(features)) == 2 * len(flows)
    # Four distinct models, each fitted once for calibration and once on everything.
    assert len(toys.logged("fit")) == 4 * 2
    assert (tmp_path / "cache").exists() == cache

    row = result.rows[-1]
    assert row.settings == {"partition.size": [12, 12, 1], "model.tag": 2, "alarm.merge": 2}
    alone = vadframe.run("toy.yaml", street, set=row.settings, cache=False, jobs=1)
    np.testing.assert_array_equal(scores_of(row.runs[0]), scores_of(alone))


def test_the_best_row_is_marked_as_chosen_on_test_labels(street, out):
    result = vadframe.sweep("toy.yaml", street, {"model.noise": [1000, 0, 300]}, out, report=False)
    assert [row.best for row in result.rows] == [False, True, False]
    assert result.rows[0].baseline == "model.noise=0"
    assert "chosen on test labels" in read_csv(out / "table.csv")[1]["note"]
    assert "chosen on test labels" in str(vadframe.compare([out]))


def test_a_failed_setting_loses_nothing_and_is_retried_alone(street, out, cli):
    toys.order("fit2", "fail")
    words = ["sweep", "toy.yaml", "--data", street, "--grid", "model.tag=[1, 2, 3]", "--out", out]
    first = cli(*words, "--no-report", "--no-cache")
    assert first.code == 1
    assert "told to fail" in first.out
    assert [bool(row["frame_auc"]) for row in read_csv(out / "table.csv")] == [True, False, True]

    toys.forget()
    assert cli(*words, "--no-report", "--no-cache", "--force").code == 0
    assert set(toys.logged("fit")) == {"2"}
    assert all(row.runs for row in vadframe.load_result(out).rows)


def test_a_sweep_in_which_everything_fails_is_an_error(street, out):
    toys.order("fit1", "fail")
    with pytest.raises(UserError, match=r"Every setting failed.*told to fail"):
        vadframe.sweep("toy.yaml", street, {"model.tag": [1]}, out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["model.tag=[1, x]"], "tag"),
        (["model.tags=[1]"], "Did you mean 'tag'"),
        (["model.tag=1"], "list of values"),
        (["model.tag=1,2"], "list of values"),
        (["model.tag=[]"], "no values"),
        (["model.tag"], "KEY="),
        (["model.tag=[1"], "model.tag"),
        (["model.tag=[1]", "model.tag=[2]"], "twice"),
        ([], "needs a grid"),
        ({"model.tag": range(10**12)}, "limit"),
        ({f"key{nth}": range(10) for nth in range(30)}, "limit"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(street, out, grid, message):
    with pytest.raises(UserError, match=message):
        vadframe.sweep("toy.yaml", street, grid, out)
    assert not toys.logged("flow")
    assert not out.exists()


def test_grid_values_may_be_any_python_sequence():
    grid = {"a": np.array([1, 2, 2]), "b": [(3, np.int64(4))], "c": (x for x in ["d1", None])}
    assert read_grid(grid) == {"a": [1, 2], "b": [[3, 4]], "c": ["d1", None]}
    assert read_grid("a=[1e-3, [d1, d2], {use: x}]") == {"a": [0.001, ["d1", "d2"], {"use": "x"}]}


@pytest.fixture
def flawed(street, tmp_path):
    """Folders of images, with repeated and damaged frames, and a gap that ends a segment."""
    shutil.copytree(street, root := tmp_path / "flawed")
    for video in list(root.glob("*/*.mp4")):
        clip = vadframe.open_clip(video)
        frames = [frame.render(View(clip.width, clip.height)).grey for frame in clip.frames([])]
        frames[3] = frames[2]
        (folder := video.with_suffix("")).mkdir()
        for number, frame in enumerate(frames):
            damaged = number in (5, len(frames) - 1) or (len(frames) > 25 and 9 < number < 24)
            encoded = cv2.imencode(".png", frame)[1].tobytes()
            (folder / f"{number}.png").write_bytes(encoded[: 40 if damaged else None])
        video.unlink()
    return vadframe.open_dataset(root, fps=10)


@pytest.mark.parametrize("recipe", ["realtime", "aad-motion"])
@pytest.mark.parametrize("grid", [{"scorer.smooth": [1, 2, 3]}, {"flow.lag": [3, 2, 1]}])
def test_later_settings_read_no_frame_again_and_get_the_same_results(
    flawed, monkeypatch, recipe, grid
):
    reads, read_image = [], stills.read_image
    monkeypatch.setattr(stills, "read_image", lambda path: reads.append(path) or read_image(path))
    last = {key: values[-1] for key, values in grid.items()}
    alone = vadframe.run(recipe, flawed, set=last, cache=False, jobs=1)
    needed = len(reads)
    swept = vadframe.sweep(recipe, flawed, grid, cache=False, jobs=1).rows[-1].runs[0]

    assert len(reads) - needed <= needed
    for ours, theirs in zip(swept.clips, alone.clips, strict=True):
        for name in ("scores", "times", "boxes", "threshold"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
        assert ours.events == theirs.events
    assert swept.record["notes"] == alone.record["notes"]
    assert sum("damaged" in note for note in swept.record["notes"]) > len(swept.clips)
    read = swept.record["timings"]["score"]["read"]
    assert read["cached"]
    assert read["uncached_seconds"] > read["seconds"]


def test_shared_work_costs_every_setting_the_same(street):
    rows = vadframe.sweep("toy.yaml", street, {"model.tag": [1, 2]}, cache=False, jobs=1).rows
    first, second = (row.runs[0].record["timings"] for row in rows)
    for step in ("fit", "score"):
        assert second[step]["flow"]["uncached_seconds"] == pytest.approx(
            first[step]["flow"]["seconds"]
        )


def test_without_room_to_record_a_sweep_gets_the_same_results(street, monkeypatch):
    grid = {"partition.size": [[8, 8, 1], [12, 12, 1]], "model.tag": [1, 2]}
    recorded = vadframe.sweep("toy.yaml", street, grid, cache=False)
    monkeypatch.setattr(replay, "MAX_BYTES", 100_000)
    cramped = vadframe.sweep("toy.yaml", street, grid, cache=False)
    for one, other in zip(recorded.rows, cramped.rows, strict=True):
        np.testing.assert_array_equal(scores_of(one.runs[0]), scores_of(other.runs[0]))
