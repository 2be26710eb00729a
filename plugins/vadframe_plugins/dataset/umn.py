"""The University of Minnesota's crowd panic video: eleven clips of three scenes in one file."""

from pathlib import Path

import numpy as np

from vadframe import Dataset, Scene, Stage, Truth, open_clip
from vadframe_plugins.dataset.labels import check_count, labels_from_spans

FILE = "Crowd-Activity-All.avi"
FRAMES = 7739
CAPTION_ROWS = 32
"""A caption burnt into these gives the label away."""
TRAINING_FRAMES = 400
SCENES = {"scene1": range(2), "scene2": range(2, 8), "scene3": range(8, 11)}

# Frames of the whole file, counted from 1.
CUTS = (1, 626, 1454, 2003, 2687, 3456, 4035, 4930, 5597, 6255, 6932, FRAMES + 1)
EVENT_STARTS = (480, 1300, 1765, 2570, 3190, 3915, 4775, 5390, 6155, 6835, 7655)
EVENT_ENDS = (614, 1439, 1985, 2684, 3428, 4017, 4928, 5595, 6234, 6912, 7739)

NOTE = (
    "UMN has no official labels: these follow a published list. The caption is cropped, each scene "
    f"is trained on its first normal frames (up to {TRAINING_FRAMES}), and those are not evaluated."
)


class Umn(Stage):
    def recognises(self, folder: Path) -> bool:
        return (folder / FILE).is_file()

    def load(self, folder: Path, fps: float | None) -> Dataset:
        path = folder / FILE
        whole = open_clip(path)
        check_count(whole, FRAMES, "frames", "the original, to which the labels refer,")
        video = open_clip(path, crop=(0, CAPTION_ROWS, whole.width, whole.height))
        labels = labels_from_spans(whole, zip(EVENT_STARTS, EVENT_ENDS, strict=True), path)
        training = np.zeros(FRAMES, bool)
        scenes, truth = [], {}
        for name, clips in SCENES.items():
            start = CUTS[clips[0]] - 1
            stop = min(start + TRAINING_FRAMES, EVENT_STARTS[clips[0]] - 1)
            training[start:stop] = True
            test = []
            for nth in clips:
                part = slice(CUTS[nth] - 1, CUTS[nth + 1] - 1)
                test.append(video.span(part.start, part.stop, f"{nth + 1:02d}"))
                truth[test[-1].name] = Truth(labels[part], ignored=training[part])
            scenes.append(Scene(name, [video.span(start, stop, f"{name}-normal")], test))
        return Dataset(folder.name, folder, "umn", scenes, truth, [NOTE], average_scenes=True)
