"""The manual's commands and examples, run as a reader would on stand-ins for the real data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from vadframe import catalogue, registry
from vadframe.recipe import load_recipe, parse_value
from vadframe.street import Street, write_dataset

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(
    r'^```(sh|python|yaml)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL
)
# Installs go to a folder of the test's own, from the packages at hand.
PIP = """pip() {
    [ "$2" = -e ] || return 0
    python -m pip install --no-index --no-deps --no-build-isolation --prefix "$PREFIX" -e "$3"
}
"""


def write_ucsd(folder):
    labels = []
    for split, count in (("Train", 2), ("Test", 2)):
        for nth in range(1, count + 1):
            events = {"vehicle": 0.3} if split == "Test" else {}
            street = Street(nth + 10 * len(events), 1.2, events, width=120, grey=True)
            (clip := folder / split / f"{split}{nth:03}").mkdir(parents=True)
            for number, frame in enumerate(street.frames, start=1):
                cv2.imwrite(str(clip / f"{number:03}.tif"), frame)
            labels += ["TestVideoFile{end+1}.gt_frame = [6:12];\n"] * len(events)
    (folder / "Test" / f"{folder.name}.m").write_text("".join(labels))


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    for name in ("UCSDped1", "UCSDped2"):
        write_ucsd(folder / name)
    lobby = folder / "lobby"
    write_dataset(lobby, train=2, train_seconds=2, events=["vehicle"], test_seconds=3)
    shutil.copy(lobby / "train/walkers_1.mp4", folder / "normal.mp4")
    shutil.copy(lobby / "test/1_vehicle.mp4", folder / "today.mp4")
    cv2.imwrite(
        str(folder / "mask.png"), np.pad(np.full((20, 60), 255, np.uint8), ((0, 220), (0, 300)))
    )
    rows = [f"Test00{clip},{frame},{frame / 12}\n" for clip in (1, 2) for frame in range(12)]
    (folder / "scores.csv").write_text("".join(["clip,frame,score\n", *rows]))
    return folder


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=name_of
)
def test_the_examples_run(page, stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work"))
    monkeypatch.setattr(registry, "_registered", {})
    shutil.copytree(ROOT / "examples", "examples")
    prefix = tmp_path / "prefix"
    site = prefix / "lib" / f"python{sys.version_info[0]}.{sys.version_info[1]}" / "site-packages"
    site.mkdir(parents=True)
    (site / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PREFIX": str(prefix), "PYTHONPATH": str(site)}
    namespace = {"__name__": "__main__"}
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        assert not re.search(r"data fetch|://", code), "Fence what needs a network as console."
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, name_of(page), "exec"), namespace)
        elif language == "yaml":
            load_recipe(parse_value(code))
        else:
            command = ["bash", "-euc", PIP + code]
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_component_reference_is_current():
    built_in = [entry for entry in catalogue.everything() if entry.distribution == "vadframe"]
    assert (ROOT / "docs/components.md").read_text("utf-8") == catalogue.reference(built_in) + "\n"
