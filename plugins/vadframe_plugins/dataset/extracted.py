"""Frames extracted into training/frames and testing/frames, as most research code has them."""

from pathlib import Path

import numpy as np

from vadframe import Clip, Dataset, Scene, Stage, Truth, UserError
from vadframe.arrays import Bools
from vadframe_plugins.dataset.labels import labels_by_clip, read_cells, read_flags
from vadframe_plugins.dataset.splits import by_camera, clips_in, refuse_leaks

KNOWN_FPS = {"ped1": 10.0, "ped2": 10.0, "avenue": 25.0}


class Extracted(Stage):
    def recognises(self, folder: Path) -> bool:
        testing = folder / "testing"
        return (testing / "frames").is_dir() and not (testing / "test_frame_mask").is_dir()

    def load(self, folder: Path, fps: float | None) -> Dataset:
        sources = _label_files(folder)
        name = sources[0].stem.removeprefix("frame_labels_") if sources else folder.name
        fps = fps or KNOWN_FPS.get(name.casefold())
        train, test = (
            clips_in(folder / split / "frames", fps) for split in ("training", "testing")
        )
        refuse_leaks(train, test)
        scenes = by_camera(train, test) or [Scene(folder.name, train, test)]
        if not sources:
            note = f"No labels were found: add {name}.mat or frame_labels_{name}.npy."
            return Dataset(folder.name, folder, "extracted", scenes, {}, [note])

        labels, *others = (_read_labels(source, test) for source in sources)
        joined = np.concatenate(labels)
        for source, other in zip(sources[1:], others, strict=True):
            if differing := np.count_nonzero(np.concatenate(other) != joined):
                raise UserError(
                    f"{sources[0]} and {source} differ on {differing} frames. Keep only one there."
                )
        truth = {clip.name: Truth(flags) for clip, flags in zip(test, labels, strict=True)}
        note = f"Labels are from {sources[0].name}: {joined.sum():,} of {len(joined):,} frames."
        return Dataset(folder.name, folder, "extracted", scenes, truth, [note])


def _label_files(folder: Path) -> list[Path]:
    """Those in the folder, or else the one named after it in the folder above."""
    inside = [*sorted(folder.glob("[!.]*.mat")), *sorted(folder.glob("frame_labels_*.npy"))]
    beside = folder.parent / f"frame_labels_{folder.name}.npy"
    return inside or ([beside] if beside.is_file() else [])


def _read_labels(path: Path, clips: list[Clip]) -> list[Bools]:
    if path.suffix == ".mat":
        cells = read_cells(path, "gt")
        if any(c.size and (c.ndim != 2 or len(c) != 2 or c.dtype.kind not in "iuf") for c in cells):
            raise UserError(f"{path}: 'gt' must hold a 2 × K array of starts and ends a clip.")
        spans = [[(int(first), int(last)) for first, last in c.T.reshape(-1, 2)] for c in cells]
        return labels_by_clip(clips, spans, path)
    flags, ends = read_flags(path), np.cumsum([clip.count() for clip in clips])
    if len(flags) != ends[-1]:
        raise UserError(
            f"The test clips have {ends[-1]} frames, but {path} has {len(flags)} labels."
        )
    return np.split(flags, ends[:-1])
