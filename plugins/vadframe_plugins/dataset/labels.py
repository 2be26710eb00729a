"""Reading and checking the label files that several layouts share."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from vadframe import Clip, UserError
from vadframe.arrays import Array, Bools

_NUMBERED_IMAGE = re.compile(r"(?!\.).*?(\d+)\.(?:bmp|png|tiff?|jpe?g)", re.IGNORECASE)


def check_count(clip: Clip, count: int, what: str, source: Path | str) -> None:
    if clip.count() != count:
        raise UserError(
            f"Clip '{clip.name}' has {clip.count()} frames, but {source} has {count} {what}."
        )


def labels_from_spans(clip: Clip, spans: Iterable[tuple[int, int]], source: Path) -> Bools:
    """Spans count from 1 and include their end, as in MATLAB."""
    labels = np.zeros(clip.count(), bool)
    for first, last in spans:
        if not 1 <= first <= last <= len(labels):
            raise UserError(
                f"Clip '{clip.name}' has {len(labels)} frames, "
                f"but {source} labels frames {first} to {last} (counted from 1)."
            )
        labels[first - 1 : last] = True
    return labels


def labels_by_clip(
    clips: list[Clip], spans: list[list[tuple[int, int]]], source: Path
) -> list[Bools]:
    if len(spans) != len(clips):
        raise UserError(f"{source} labels {len(spans)} clips, but there are {len(clips)} to test.")
    return [labels_from_spans(*pair, source) for pair in zip(clips, spans, strict=True)]


def read_npy(path: Path) -> Array:
    """Mapped, not read, so that a clip's masks need not fit in memory."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, "r"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read as an array of numbers: {error}") from error


def read_flags(path: Path) -> Bools:
    """A label a frame, from an array (N,) or (1, N)."""
    array = read_npy(path)
    if array.size not in array.shape or not np.isin(array, (0, 1)).all():
        raise UserError(f"{path} must hold a 0 or 1 for each frame, in shape (N,) or (1, N).")
    return array.ravel() > 0


def read_cells(path: Path, key: str) -> list[Array]:
    """The matrices in a cell array of a MATLAB file."""
    from scipy.io import loadmat  # SciPy is slow to import

    try:
        cells = loadmat(str(path), variable_names=[key]).get(key)
    except Exception as error:  # SciPy raises half a dozen types for a damaged file.
        raise UserError(f"{path} cannot be read as a MATLAB file: {error}") from error
    if cells is None or cells.dtype != object:
        raise UserError(f"{path} has no cell array named '{key}'.")
    return list(cells.flat)


def numbered_images(folder: Path) -> list[Path]:
    """In the order of their numbers, without litter."""
    numbers = {path: _NUMBERED_IMAGE.fullmatch(path.name) for path in folder.absolute().iterdir()}
    return [path for _, path in sorted((int(n[1]), path) for path, n in numbers.items() if n)]


def mask_images(clip: Clip, folder: Path) -> Callable[[], Iterator[Bools]] | None:
    """The reader of a folder with an image a frame, if there is that folder."""
    if not folder.is_dir():
        return None
    paths = numbered_images(folder)
    check_count(clip, len(paths), "masks", folder)
    return partial(map, _read_mask, paths)


def _read_mask(path: Path) -> Bools:
    import cv2  # slow to import, and every layout is loaded to recognise a folder

    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR) if len(data) else None
    if image is None:
        raise UserError(f"The mask {path} cannot be decoded.")
    black = 127 if path.suffix.lower() in (".jpg", ".jpeg") else 0  # JPEG rings around edges.
    return np.asarray((image if image.ndim == 2 else image.max(axis=2)) > black)
