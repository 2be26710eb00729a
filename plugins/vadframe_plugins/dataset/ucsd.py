"""UCSD Ped1 and Ped2, from Mahadevan et al., "Anomaly detection in crowded scenes"."""

import re
from pathlib import Path

from vadframe import Dataset, Scene, Stage, Truth, UserError
from vadframe_plugins.dataset.labels import labels_by_clip, mask_images
from vadframe_plugins.dataset.splits import numbered_clips

FPS = 10.0


class Ucsd(Stage):
    def recognises(self, folder: Path) -> bool:
        return any(folder.glob("Test/UCSDped*.m")) or any(folder.glob("Test/Test001/001.tif"))

    def load(self, folder: Path, fps: float | None) -> Dataset:
        train, test = (numbered_clips(folder / split, fps or FPS) for split in ("Train", "Test"))
        sources = list(folder.glob("Test/UCSDped*.m"))
        if len(sources) != 1:
            raise UserError(
                f"{folder / 'Test'} must hold one file of labels, UCSDped1.m or UCSDped2.m, "
                f"but it has {len(sources)}."
            )
        labels = labels_by_clip(test, _read_spans(sources[0]), sources[0])
        truth = {
            clip.name: Truth(flags, masks=mask_images(clip, folder / "Test" / f"{clip.name}_gt"))
            for clip, flags in zip(test, labels, strict=True)
        }
        return Dataset(folder.name, folder, "ucsd", [Scene(folder.name, train, test)], truth)


def _read_spans(path: Path) -> list[list[tuple[int, int]]]:
    """A line a clip, such as `TestVideoFile{end+1}.gt_frame = [5:90, 140:200];`."""
    clips = []
    for listed in re.findall(r"^[^%\n]*gt_frame\s*=(.*)", path.read_text("latin-1"), re.MULTILINE):
        spans = listed.partition("%")[0]
        if not re.fullmatch(r"\s*\[[\s,]*(?:\d+(?:\s*:\s*\d+)?(?!\d)[\s,]*)*\][\s;]*", spans):
            raise UserError(f"{path}: '{spans.strip()}' is not a list such as [5:90, 140:200].")
        pairs = re.findall(r"(\d+)(?:\s*:\s*(\d+))?", spans)
        clips.append([(int(first), int(last or first)) for first, last in pairs])
    return clips
