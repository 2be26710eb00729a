"""CUHK Avenue, from Lu, Shi and Jia, "Abnormal event detection at 150 FPS in MATLAB"."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from vadframe import Dataset, Scene, Stage, Truth, UserError
from vadframe.arrays import Bools
from vadframe_plugins.dataset.labels import check_count, read_cells
from vadframe_plugins.dataset.splits import clips_in

MASKS = "ground_truth_demo/testing_label_mask"
NOTE = (
    "Labels are the frames with a true pixel in ground_truth_demo. Avenue's other label set, "
    "frame_labels_avenue.npy, gives other figures."
)


class Avenue(Stage):
    def recognises(self, folder: Path) -> bool:
        return (folder / "testing_videos").is_dir()

    def load(self, folder: Path, fps: float | None) -> Dataset:
        train, test = (clips_in(folder / f"{s}_videos", fps) for s in ("training", "testing"))
        # The two archives are often unpacked side by side.
        masks = next((p / MASKS for p in (folder, folder.parent) if (p / MASKS).is_dir()), None)
        if masks is None:
            raise UserError(f"{folder} lacks its labels. Unpack ground_truth_demo.zip into it.")
        truth = {}
        for clip in test:
            path = masks / f"{clip.name.lstrip('0')}_label.mat"
            labels = np.array([mask.any() for mask in read_cells(path, "volLabel")], bool)
            check_count(clip, len(labels), "masks", path)
            truth[clip.name] = Truth(labels, masks=partial(_read_masks, path))
        scenes = [Scene(folder.name, train, test)]
        return Dataset(folder.name, folder, "avenue", scenes, truth, [NOTE])


def _read_masks(path: Path) -> Iterator[Bools]:
    return (mask > 0 for mask in read_cells(path, "volLabel"))
