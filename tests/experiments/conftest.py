import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from experiments import toys

from vadframe import registry
from vadframe.street import write_dataset

WITH_TOYS = f"""
import sys
sys.path.append({str(Path(__file__).parents[1])!r})
from experiments import toys
from vadframe.cli.main import main
toys.register()
main()
"""


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage") / "street"
    events = ["vehicle", None, "runner", "vehicle", "runner"]
    write_dataset(folder, train=2, train_seconds=2, events=events, test_seconds=3, width=72)
    return folder


@pytest.fixture
def own_street(street, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(street, tmp_path / "copy" / "street")


@pytest.fixture(autouse=True)
def _toys(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    monkeypatch.setenv("VADFRAME_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "toy.yaml").write_text(json.dumps(toys.RECIPE))
    toys.register()
    toys.forget()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "out"


@pytest.fixture
def command():
    """Starts the command line, with the toy components, as a process of its own."""
    started = []

    def start(*arguments, **keywords):
        words = [sys.executable, "-c", WITH_TOYS, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(words, **pipes, **keywords))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
