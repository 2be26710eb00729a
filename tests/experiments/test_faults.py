"""What is in the output folder after things go wrong."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from experiments import toys
from experiments.checks import contents, wait_for

import vadframe
from vadframe import UserError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def test_a_finished_result_is_replaced_only_with_force(street, out):
    vadframe.compare(["toy.yaml", toys.recipe("second", tag=1)], street, out, report=False)
    mine = {"notes.txt": b"mine", "street/second/plot.png": b"mine too"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    before = contents(out)
    with pytest.raises(UserError, match="--force"):
        vadframe.run("toy.yaml", street, out)
    toys.order("surprise", "fail")
    with pytest.raises(UserError, match="told to fail"):
        vadframe.run("toy.yaml", street, out, force=True)
    assert contents(out) == before

    (out / "report.html").write_text("drawn later, and now out of date")
    run = vadframe.run("toy.yaml", street, out, force=True, report=False)
    assert {k: v for k, v in contents(out).items() if k not in run.record["files"]} == mine
    assert not (out / "street" / "toy").exists()


@pytest.mark.parametrize("name", ["scores.csv", "run.json", "report.html", "details", "table.md/x"])
def test_a_users_file_of_one_of_our_names_is_never_replaced(street, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("{}")
    with pytest.raises(UserError, match="in the way"):
        vadframe.run("toy.yaml", street, out, force=True)
    assert contents(out) == {name: b"{}"}
    assert not toys.logged("flow")


def test_a_file_in_place_of_the_folder_is_refused(street):
    with pytest.raises(UserError, match=r"toy\.yaml"):
        vadframe.run("toy.yaml", street, "toy.yaml", force=True)
    assert json.loads(Path("toy.yaml").read_text()) == toys.RECIPE


def test_a_strangers_record_cannot_have_files_outside_removed(street, out):
    record = vadframe.run("toy.yaml", street, out, report=False).record
    (precious := out.parent / "precious").write_text("kept")
    (out / "run.json").write_text(json.dumps(record | {"files": [*record["files"], "../precious"]}))
    toys.forget()
    with pytest.raises(UserError, match="outside"):
        vadframe.run(toys.recipe(tag=1), street, out, force=True, report=False)
    assert precious.read_text() == "kept"
    assert not toys.logged("fit")


def test_a_kill_at_any_step_of_replacing_leaves_no_mixture(street, out, tmp_path, monkeypatch):
    """The folder is copied before each change to it: each copy is what a kill would have left."""
    vadframe.run("toy.yaml", street, "mine", report=False)

    def evaluate(folder, **keywords):
        return vadframe.evaluate("mine/scores.csv", street, folder, report=False, **keywords)

    old, moments = evaluate(out).metrics, []

    def after_copying(change):
        def copy_first(*paths, **keywords):
            if out in Path(paths[-1]).parents and "scratch" not in Path(paths[-1]).parts:
                moments.append(shutil.copytree(out, tmp_path / f"moment{len(moments)}"))
            return change(*paths, **keywords)

        return copy_first

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, after_copying(getattr(os, name)))
        new = evaluate(out, invert=True, force=True).metrics

    states = []
    for folder in moments:
        if finished := (folder / "run.json").exists():
            left = vadframe.load_result(folder)
            assert left.metrics == (new if left.record["scores"]["invert"] else old)
            states.append("new" if left.metrics == new else "old")
        else:
            states.append("moving")
        assert evaluate(folder, invert=True, force=finished).metrics == new
        assert contents(folder).keys() == contents(out).keys()
    assert list(dict.fromkeys(states)) == ["old", "moving", "new"]


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_an_interrupted_sweep_resumes(street, out, cli, command, name, status):
    words = ["sweep", "toy.yaml", "--data", street, "--grid", "model.tag=[1, 2, 3]", "--out", out]
    words += ["--jobs", 1, "--no-cache", "--no-report"]
    toys.order("fit2", name)
    # A shell's background jobs inherit an ignored Ctrl-C.
    first = command(*words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    _, messages = first.communicate()
    assert first.returncode == status
    assert "Traceback" not in messages
    assert not list(out.glob("[!.]*"))

    toys.forget()
    second = cli(*words)
    assert "1 of 3 runs were already finished" in second.err
    assert set(toys.logged("fit")) == {"2", "3"}
    assert not list(out.glob(".*"))
    whole = vadframe.sweep("toy.yaml", street, {"model.tag": [1, 2, 3]})
    assert vadframe.load_result(out).metrics == whole.metrics


def other_labels(data):
    (data / "labels.csv").write_text("clip,start,end\n2_normal,0,20\n")


def other_footage(data):
    shutil.copy(data / "train" / "walkers_1.mp4", data / "train" / "walkers_2.mp4")


def other_code(_):
    vadframe.register(type("Edited", (toys.ToyEnergy,), {"edited": True}), "toy_energy")


@pytest.mark.parametrize(
    ("change", "keywords", "reused"),
    [
        (lambda _: None, {}, True),
        (lambda _: None, {"seed": 1}, False),
        (lambda _: None, {"set": ["scorer.smooth=3"]}, False),
        (other_labels, {}, False),
        (other_footage, {}, False),
        (other_code, {}, False),
    ],
)
def test_finished_runs_are_reused_only_if_nothing_changed(
    own_street, out, change, keywords, reused
):
    def compare(**keywords):
        methods = [toys.recipe(tag=1), toys.recipe(tag=2)]
        vadframe.compare(methods, own_street, out, cache=False, report=False, **keywords)

    toys.order("fit2", "fail")
    with pytest.raises(UserError, match="told to fail"):
        compare()
    change(own_street)
    toys.forget()
    compare(**keywords)
    assert set(toys.logged("fit")) == ({"2"} if reused else {"1", "2"})


@posix
def test_a_full_disk_keeps_the_earlier_result(street, out, command):
    import resource

    vadframe.run("toy.yaml", street, out, report=False)
    before = contents(out)
    process = command(
        *("run", "toy.yaml", street, "--out", out, "--force", "--no-report", "--seed", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    _, messages = process.communicate()
    assert process.returncode == 2
    assert "File too large" in messages
    assert "Traceback" not in messages
    assert contents(out) == before


def test_two_commands_at_once_share_a_cache_but_not_a_folder(street, out, command):
    waiting = toys.order("fit0", "wait")
    first = command("run", "toy.yaml", street, "--out", out, "--no-report")
    wait_for(waiting.exists)
    with pytest.raises(UserError, match="Another command is writing"):
        vadframe.run("toy.yaml", street, out, force=True)
    waiting.unlink()
    beside = vadframe.run("toy.yaml", street, "beside", report=False)
    first.communicate()
    assert first.returncode == 0
    assert (out / "scores.csv").read_bytes() == (beside.folder / "scores.csv").read_bytes()
