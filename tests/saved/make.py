"""Add the fixtures of the current formats that are missing. Existing ones are never rewritten."""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import vadframe
from vadframe import model_file
from vadframe.experiments import store
from vadframe.registry import registered
from vadframe.street import Street, write_dataset
from vadframe.testing.neighbours import DarkSpots

HERE = Path(__file__).parent
WIDTH, FPS = 96, 10
SMALL = {"input.width": WIDTH}
# Robust flow amplifies the rounding of each kind of CPU, which stored scores could not survive.
THESIS = SMALL | {"flow": "horn_schunck"}
MODELS = {
    "thesis-d1": THESIS | {"model.components": 6},
    "thesis-d2": THESIS | {"model.components": 6},
    "thesis-perspective": THESIS | {"model.components": 6},
    "thesis-local": THESIS,
    "aad-motion": SMALL,
    "aad-plus": SMALL,
    "aad": SMALL | {"detector": "dark_spots"},
    "realtime": SMALL,
    "accurate": SMALL | {"branches.appearance.model.of.examples": 100},
}


def add_models(folder):
    folder.mkdir(exist_ok=True)
    # The clip is stored, so that the scores do not depend on how the street is drawn later.
    if not (clip := HERE / "clip.npz").exists():
        street = Street(9, 2, {"vehicle": -1}, WIDTH, FPS, grey=True)
        np.savez_compressed(clip, frames=street.frames)
    normal = [Street(seed, 6, width=WIDTH, fps=FPS, grey=True).frames for seed in range(5)]
    for name, overrides in MODELS.items():
        if not (path := folder / f"{name}.vad").exists():
            with registered(DarkSpots, "dark_spots"):
                method = vadframe.fit(name, normal, set=overrides, fps=FPS)
                method.save(path)
            scores = method.score(np.load(clip)["frames"]).scores
            np.savetxt(path.with_suffix(".txt"), scores, "%.8g")


def add_result(folder):
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_dataset(Path("street"), train=2, train_seconds=3, test_seconds=4, width=WIDTH)
        vadframe.compare(["aad-plus", "realtime"], "street", "result", set=SMALL, report=False)
        place = json.dumps(str(Path.cwd()) + os.sep).strip('"')
        for record in Path("result").rglob("*.json"):
            record.write_text(record.read_text("utf-8").replace(place, ""), "utf-8")
        shutil.copytree("result", folder)


if __name__ == "__main__":
    add_models(HERE / f"models-{model_file.FORMAT}")
    if not (result := HERE / f"result-{store.FORMAT}").exists():
        add_result(result)
