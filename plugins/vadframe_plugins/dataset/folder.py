"""A user's own footage: train/, test/, and optionally labels.csv and masks/."""

import re
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from vadframe import Clip, Dataset, Scene, Stage, Truth, UserError, find_clips
from vadframe.arrays import Bools, runs_of
from vadframe_plugins.dataset.labels import mask_images
from vadframe_plugins.dataset.marks import Marks, read_marks
from vadframe_plugins.dataset.splits import in_both

_LIKE_LABELS = re.compile(r"(label.*|events)\.(csv|tsv|txt|xlsx?|ods)$")


class Folder(Stage):
    fallback = True

    def recognises(self, folder: Path) -> bool:
        return not _parts(folder).keys().isdisjoint({"train", "test", "labels.csv"})

    def load(self, folder: Path, fps: float | None) -> Dataset:
        parts = _parts(folder)
        if "test" not in parts:
            raise UserError(f"{folder} has no test/ folder. Put the footage to be scored there.")
        has_train = "train" in parts and any(parts["train"].glob("[!.]*"))
        train = find_clips(parts["train"], fps=fps) if has_train else []
        test = find_clips(parts["test"], fps=fps)
        notes = [f"{leak} Its figures mean little." for leak in in_both(train, test)]
        truth = {}
        if "labels.csv" in parts:
            marks = read_marks(parts["labels.csv"], train, test)
            whole = [part for clip in train for part in _training_parts(clip, marks.get(clip))]
            cut = [part for clip in test for part in _runs(clip, marks[clip].for_fitting)]
            train = whole + cut
            truth = {clip.name: _truth(clip, marks[clip], parts.get("masks")) for clip in test}
        elif unread := _misplaced_labels(parts):
            raise UserError(
                f"{unread[0]} is not read. Save the labels as {folder / 'labels.csv'}, "
                "or move it away to go on without labels."
            )
        scenes = [Scene(folder.name, train, test)]
        return Dataset(folder.name, folder, "folder", scenes, truth, notes)


def _parts(folder: Path) -> dict[str, Path]:
    return {path.name.casefold(): path for path in sorted(folder.iterdir())}


def _misplaced_labels(parts: dict[str, Path]) -> list[Path]:
    beside = [path for name, path in parts.items() if _LIKE_LABELS.match(name)]
    return beside + sorted(parts["test"].glob("[Ll]abels.*"))


def _truth(clip: Clip, marks: Marks, masks_folder: Path | None) -> Truth:
    masks = mask_images(clip, masks_folder / clip.name) if masks_folder else None
    if masks_folder and not masks and not marks.anomaly.any():
        # Nobody draws empty masks, yet a normal clip's false regions must count.
        masks = partial(repeat, np.zeros((clip.height, clip.width), bool), clip.count())
    left_out = marks.ignore | marks.train
    return Truth(marks.anomaly, left_out if left_out.any() else None, masks)


def _training_parts(clip: Clip, marks: Marks | None) -> list[Clip]:
    if marks is None:
        return [clip]
    return _runs(clip, marks.for_fitting if marks.train.any() else ~marks.ignore)


def _runs(clip: Clip, chosen: Bools) -> list[Clip]:
    """A clip for each run of chosen frames, so that no motion is computed across a gap."""
    return [
        clip.span(start, stop, f"{clip.name} {start}-{stop - 1}") for start, stop in runs_of(chosen)
    ]
