"""ShanghaiTech Campus: clips named CAMERA_NUMBER, and a model for each camera."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vadframe import Clip, Dataset, Stage, Truth, UserError
from vadframe.arrays import Bools
from vadframe_plugins.dataset.labels import check_count, read_flags, read_npy
from vadframe_plugins.dataset.splits import by_camera, clips_in, refuse_leaks


class ShanghaiTech(Stage):
    def recognises(self, folder: Path) -> bool:
        return (folder / "testing/test_frame_mask").is_dir()

    def load(self, folder: Path, fps: float | None) -> Dataset:
        videos, frames = folder / "training/videos", folder / "training/frames"
        train = clips_in(frames if frames.is_dir() and not videos.is_dir() else videos, fps)
        test = clips_in(folder / "testing/frames", fps or train[0].fps)
        refuse_leaks(train, test)
        scenes = by_camera(train, test)
        if scenes is None:
            raise UserError(f"{folder}: every clip's name must give its camera, as in 01_0014.")
        truth = {clip.name: _read_truth(clip, folder / "testing") for clip in test}
        return Dataset(folder.name, folder, "shanghaitech", scenes, truth)


def _read_truth(clip: Clip, testing: Path) -> Truth:
    flags, masks = (testing / f"test_{kind}_mask/{clip.name}.npy" for kind in ("frame", "pixel"))
    labels = read_flags(flags)
    check_count(clip, len(labels), "labels", flags)
    if not masks.parent.is_dir():
        return Truth(labels)
    shape = read_npy(masks).shape
    if len(shape) != 3:
        raise UserError(f"{masks} must have shape (frames, height, width), not {shape}.")
    check_count(clip, shape[0], "masks", masks)
    return Truth(labels, masks=partial(_read_masks, masks))


def _read_masks(path: Path) -> Iterator[Bools]:
    return (mask > 0 for mask in read_npy(path))
