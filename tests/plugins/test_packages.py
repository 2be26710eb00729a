"""Outside packages, really built and installed: the scaffolds and the examples."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from vadframe import UserError
from vadframe.scaffold import write_plugin
from vadframe.street import write_dataset

STAGES = ("flow", "detector", "partition", "features", "model", "scorer", "dataset", "metric")
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for stage in STAGES:
        write_plugin(folder / f"my-{stage}", stage)
    events = ["vehicle", None]
    write_dataset(
        folder / "street", train=3, train_seconds=4, events=events, test_seconds=7, width=200
    )
    return folder


@pytest.fixture(scope="module")
def python(folder):
    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        command = [sys.executable, "-m", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
    run("pip", "install", *offline, "--target", "site", EXAMPLES, *folder.glob("my-*"))
    return run


def metrics_by_method(out):
    return {path.parent.name: json.loads(path.read_text()) for path in out.rglob("metrics.json")}


def test_each_scaffold_passes_its_own_tests(python, folder):
    assert " passed" in python("pytest", "-q", "-p", "no:cacheprovider", *folder.glob("my-*"))


def test_each_scaffolds_recipe_runs_by_name(python, folder):
    recipes = [f"my-{stage}" for stage in STAGES[1:6]]
    quick = (
        "--set",
        "flow=dis",
        "--set",
        "input.width=200",
        "--data",
        "street",
        "--out",
        "scaffolds",
    )
    python("vadframe", "compare", *recipes, *quick, "--no-report")
    metrics = metrics_by_method(folder / "scaffolds")
    assert metrics.keys() == set(recipes)
    assert metrics["my-features"]["frame_auc"] > 0.8
    assert metrics["my-features"]["my_metric"] > 0


def test_a_scaffold_is_listed_with_its_summary(python):
    assert "my-features (features): Mean speed." in python("vadframe", "plugins", "my-features")


def test_a_new_feature_is_under_30_lines(folder):
    sources = (folder / "my-features/src").rglob("*.py")
    assert sum(len(source.read_text().splitlines()) for source in sources) < 30


@pytest.mark.parametrize("name", ["d1", "thesis-d2", "numpy", "class", "9lives", "a b"])
def test_a_name_that_would_not_work_is_refused(tmp_path, name):
    with pytest.raises(UserError, match=name):
        write_plugin(tmp_path / name, "features")
    assert not any(tmp_path.iterdir())


def test_the_examples_find_the_vehicle(python, folder):
    names = ["directions", "objects", "adaptive", *(["autoencoder"] if find_spec("torch") else [])]
    recipes = [f"example-{name}" for name in names]
    python("vadframe", "compare", *recipes, "--data", "street", "--out", "examples", "--no-report")
    aucs = {name: m["frame_auc"] for name, m in metrics_by_method(folder / "examples").items()}
    assert aucs.keys() == set(recipes)
    assert min(aucs.values()) > 0.75, aucs


def test_the_examples_conform(python):
    assert " passed" in python(
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-c",
        EXAMPLES / "pyproject.toml",
        EXAMPLES / "tests",
    )
