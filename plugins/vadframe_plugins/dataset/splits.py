"""Finding training and test clips, and grouping them into scenes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from vadframe import Clip, Scene, UserError, find_clips, open_clip


def clips_in(folder: Path, fps: float | None) -> list[Clip]:
    if not folder.is_dir():
        raise UserError(f"The data set lacks the folder {folder}.")
    return find_clips(folder, fps=fps)


def numbered_clips(folder: Path, fps: float | None) -> list[Clip]:
    """Train/Train001, Train/Train002 and so on, or the same for Test."""
    paths = sorted(folder.glob(f"{folder.name}[0-9][0-9][0-9]/"))
    if not paths:
        raise UserError(f"The data set has no clips such as {folder / folder.name}001.")
    return [open_clip(path, fps=fps) for path in paths]


def in_both(train: Sequence[Clip], test: Sequence[Clip]) -> Iterator[str]:
    """A sentence for each test clip that has the content of a training clip."""
    alike = defaultdict(list)  # Hashing reads the footage, so only clips of one size are compared.
    for clip in train:
        alike[clip.width, clip.height, clip.expected_count()].append(clip)
    digests: dict[str, Clip] = {}
    for clip in test:
        size = clip.width, clip.height, clip.expected_count()
        if size in alike:
            digests.update((other.digest(), other) for other in alike[size])
            alike[size] = []
            if twin := digests.get(clip.digest()):
                yield f"Test clip '{clip.name}' is also training clip '{twin.name}'."


def refuse_leaks(train: Sequence[Clip], test: Sequence[Clip]) -> None:
    if leak := next(in_both(train, test), None):
        raise UserError(f"{leak} Remove the test clips from the training folder.")


def by_camera(train: Sequence[Clip], test: Sequence[Clip]) -> list[Scene] | None:
    """A scene for each camera with test clips, if all clips are named CAMERA_NUMBER."""
    if not all(re.fullmatch(r"\d\d_\d+", clip.name) for clip in (*train, *test)):
        return None
    scenes = [
        Scene(camera, *([c for c in split if c.name[:2] == camera] for split in (train, test)))
        for camera in sorted({clip.name[:2] for clip in test})
    ]
    for scene in scenes:
        if not scene.train:
            raise UserError(f"Camera {scene.name} has test clips, but no training clips.")
    return scenes
