"""Add the fixtures of the current format that are missing. Existing ones are never rewritten."""

from pathlib import Path

import numpy as np

import vadframe
from vadframe.model_file import FORMAT
from vadframe.street import Street

HERE = Path(__file__).parent
WIDTH, FPS = 96, 10
SMALL = {"input.width": WIDTH}
# Between them, these use every built-in that has fitted state.
MODELS = {
    "thesis-d1": SMALL | {"model.components": 6},
    "thesis-d2": SMALL | {"model.components": 6},
    "thesis-perspective": SMALL | {"model.components": 6},
    "thesis-local": SMALL,
    "aad-motion": SMALL,
    "aad-plus": SMALL,
    "realtime": SMALL,
}


def clip():
    """Stored, so that the scores do not depend on how the street is drawn later."""
    path = HERE / "clip.npz"
    if not path.exists():
        street = Street(9, 2, {"vehicle": -1}, WIDTH, FPS, grey=True)
        np.savez_compressed(path, frames=street.frames)
    return np.load(path)["frames"]


def main():
    normal = [Street(seed, 8, width=WIDTH, fps=FPS, grey=True).frames for seed in range(5)]
    (folder := HERE / f"format-{FORMAT}").mkdir(exist_ok=True)
    for name, overrides in MODELS.items():
        if not (path := folder / f"{name}.vad").exists():
            method = vadframe.fit(name, normal, set=overrides, fps=FPS)
            method.save(path)
            np.savetxt(path.with_suffix(".txt"), method.score(clip()).scores, "%.8g")


if __name__ == "__main__":
    main()
