"""A user's own footage: train/, test/, and optionally labels.csv and masks/."""

from pathlib import Path

from vadframe import Clip, Dataset, Scene, Stage, Truth, UserError, find_clips
from vadframe.arrays import Bools, runs_of
from vadframe_plugins.dataset.labels import mask_images
from vadframe_plugins.dataset.marks import Marks, read_marks
from vadframe_plugins.dataset.splits import in_both


class Folder(Stage):
    fallback = True

    def recognises(self, folder: Path) -> bool:
        return not _parts(folder).keys().isdisjoint({"train", "test", "labels.csv"})

    def load(self, folder: Path, fps: float | None) -> Dataset:
        parts = _parts(folder)
        if "test" not in parts:
            raise UserError(f"{folder} has no test/ folder. Put the footage to be scored there.")
        train = find_clips(parts["train"], fps=fps) if "train" in parts else []
        test = find_clips(parts["test"], fps=fps)
        notes = [f"{leak} Its figures mean little." for leak in in_both(train, test)]
        truth = {}
        if "labels.csv" in parts:
            marks = read_marks(parts["labels.csv"], train, test)
            whole = [part for clip in train for part in _training_parts(clip, marks.get(clip))]
            cut = [part for clip in test for part in _runs(clip, marks[clip].for_fitting)]
            train = whole + cut
            for clip in test:
                masks = mask_images(clip, parts["masks"] / clip.name) if "masks" in parts else None
                left_out = marks[clip].ignore | marks[clip].train
                truth[clip.name] = Truth(
                    marks[clip].anomaly, left_out if left_out.any() else None, masks
                )
        elif unread := sorted(name for name in parts if name.startswith(("label", "events"))):
            raise UserError(
                f"{parts[unread[0]]} is not read. Save the labels as {folder / 'labels.csv'}, "
                "or move it away to go on without labels."
            )
        if not train:
            raise UserError(
                f"{folder} has no normal footage to learn from. Put some in train/, "
                "or give a span the kind 'train' in labels.csv."
            )
        scenes = [Scene(folder.name, train, test)]
        return Dataset(folder.name, folder, "folder", scenes, truth, notes)


def _parts(folder: Path) -> dict[str, Path]:
    return {path.name.casefold(): path for path in sorted(folder.iterdir())}


def _training_parts(clip: Clip, marks: Marks | None) -> list[Clip]:
    if marks is None:
        return [clip]
    return _runs(clip, marks.for_fitting if marks.train.any() else ~marks.ignore)


def _runs(clip: Clip, chosen: Bools) -> list[Clip]:
    """A clip for each run of chosen frames, so that no motion is computed across a gap."""
    return [
        clip.span(start, stop, f"{clip.name} {start}-{stop - 1}") for start, stop in runs_of(chosen)
    ]
