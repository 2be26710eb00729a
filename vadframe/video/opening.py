"""Open footage, whatever holds it."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np

from vadframe.arrays import Array
from vadframe.errors import UserError
from vadframe.video.clip import Clip
from vadframe.video.listing import IMAGE_SUFFIXES, Paths, list_sources, plain_name
from vadframe.video.stills import ArrayStore, FolderStore
from vadframe.video.stored import Box, Store, StoredClip

Footage = Clip | Array | str | os.PathLike[str]


def open_clip(
    source: Footage, *, fps: float | None = None, name: str | None = None, crop: Box | None = None
) -> Clip:
    """A video, a folder of frames, or an array (T, H, W) or RGB (T, H, W, 3), as a clip.

    `fps` is the rate of footage that has none of its own. `crop` is x0, y0, x1, y1 in the
    source's pixels, and the clip is then only that part. A clip is returned as it is.
    """
    if isinstance(source, Clip):
        return source
    if fps is not None and not 0 < fps < math.inf:
        raise UserError(f"The frame rate must be above 0, not {fps}.")
    fps = None if fps is None else float(fps)
    if isinstance(source, np.ndarray):
        return StoredClip(ArrayStore(source, fps), name or "array", crop)
    if not isinstance(source, str | os.PathLike):
        raise UserError(
            f"Footage is a path or a NumPy array of frames, not a {type(source).__name__}."
        )
    path = Path(source)
    try:
        return StoredClip(_open_store(path, fps), name or plain_name(path), crop)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def find_clips(folder_or_paths: Paths, *, fps: float | None = None) -> list[Clip]:
    """Every video and folder of frames at or below these paths, in natural order."""
    return [open_clip(path, fps=fps, name=name) for name, path in list_sources(folder_or_paths)]


def _open_store(path: Path, fps: float | None) -> Store:
    if path.is_dir():
        return FolderStore(path, fps)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if not path.is_file():
        raise UserError(f"{path} is not a file or a folder. Use `watch` for a live source.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise UserError(f"{path} is one image. Give the folder that holds the frames.")
    from vadframe.video.files import VideoStore  # PyAV is slow to import

    return VideoStore(path, fps)
