"""The street as an ordinary data set in the folder layout."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vadframe.arrays import Bools
from vadframe.street.scene import Street
from vadframe.video.writing import write_video


def write_dataset(
    folder: str | Path,
    *,
    train: int = 6,
    train_seconds: float = 8.0,
    events: Sequence[str | None] = ("vehicle", "runner", "off_path", None),
    test_seconds: float = 10.0,
    width: int = 360,
    fps: float = 10.0,
    masks: bool = False,
) -> dict[str, Street]:
    """Write train/, test/, labels.csv and, if asked, masks/. Returns the test clips by name.

    Each of `events` gets a test clip, a quarter of the way into which it begins. None gives a
    normal clip.
    """
    folder = Path(folder)
    normal = {
        f"walkers_{nth + 1}": Street(nth, train_seconds, width=width, fps=fps)
        for nth in range(train)
    }
    tests = {}
    for nth, event in enumerate(events):
        name = f"{nth + 1}_{event or 'normal'}"
        starts = {event: test_seconds / 4} if event else {}
        tests[name] = Street(1000 + nth, test_seconds, starts, width, fps)
    for split, clips in (("train", normal), ("test", tests)):
        (folder / split).mkdir(parents=True, exist_ok=True)
        for name, clip in clips.items():
            with write_video(folder / split / f"{name}.mp4", fps, crf=16) as add:
                for frame in clip:
                    add(frame)
    if masks:
        for name, clip in tests.items():
            _write_masks(folder / "masks" / name, clip.masks)
    rows = [f"{name},{a},{b}\n" for name, clip in tests.items() for a, b in clip.spans.values()]
    (folder / "labels.csv").write_text("".join(["clip,start,end\n", *rows]), encoding="utf-8")
    return tests


def _write_masks(folder: Path, masks: Bools) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, mask in enumerate(masks):
        _, png = cv2.imencode(".png", mask * np.uint8(255), [cv2.IMWRITE_PNG_BILEVEL, 1])
        (folder / f"{number:04}.png").write_bytes(png.tobytes())
