"""Street Scene, from Ramachandra and Jones (WACV 2020)."""

from pathlib import Path

import numpy as np

from vadframe import Clip, Dataset, Scene, Stage, Truth, UserError
from vadframe_plugins.dataset.labels import check_count, numbered_images
from vadframe_plugins.dataset.splits import numbered_clips

FPS = 15.0


class StreetScene(Stage):
    def recognises(self, folder: Path) -> bool:
        return any(folder.glob("Test/Test001/Test001_gt.txt"))

    def load(self, folder: Path, fps: float | None) -> Dataset:
        train, test = (numbered_clips(folder / split, fps or FPS) for split in ("Train", "Test"))
        truth = {clip.name: _read_truth(clip, folder / "Test" / clip.name) for clip in test}
        scenes = [Scene(folder.name, train, test)]
        return Dataset(folder.name, folder, "street_scene", scenes, truth)


def _read_truth(clip: Clip, folder: Path) -> Truth:
    path = folder / f"{clip.name}_gt.txt"
    numbers = {image.name: nth for nth, image in enumerate(numbered_images(folder))}
    check_count(clip, len(numbers), "numbered images", folder)
    rows = []
    for line, text in enumerate(path.read_text("latin-1").splitlines(), start=1):
        if not text.strip():
            continue
        name, *values = text.split()
        if name not in numbers:
            raise UserError(f"{path}, line {line}: clip '{clip.name}' has no frame {name}.")
        try:
            track, x, y, width, height = map(float, values)
            x0, y0 = round(x - width / 2), round(y - height / 2)
            rows.append([numbers[name], int(track), x0, y0, x0 + round(width), y0 + round(height)])
        except (ValueError, OverflowError):
            raise UserError(
                f"{path}, line {line}: expected 'filename track x_centre y_centre width height'."
            ) from None
    tracks = np.array(rows, np.int64).reshape(-1, 6)
    return Truth(np.isin(np.arange(clip.count()), tracks[:, 0]), tracks=tracks)
