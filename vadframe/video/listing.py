"""Find and name footage on disk, without opening it."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vadframe.errors import UserError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp", ".jp2")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".mpg"),
    *(".mpeg", ".wmv", ".asf", ".flv", ".ogv", ".mxf", ".nut", ".y4m", ".dav", ".mjpeg", ".mjpg"),
    *(".h264", ".264", ".h265", ".265", ".hevc"),
)
_LITTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
_SPLIT = re.compile(r"(train|test)(ing)?(_videos)?", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]+)")

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Source(NamedTuple):
    """A clip that is not open yet: `open_clip(source.path, name=source.name)`."""

    name: str
    path: Path


def list_sources(paths: Paths) -> list[Source]:
    """The videos and frame folders at or below these paths, each once, with distinct names.

    A path that yields nothing is listed as it is, so that opening it says what is wrong.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    found: dict[str, Path] = {}
    for path in given:
        for each in (_walk(path, frozenset()) if path.is_dir() else []) or [path]:
            found.setdefault(os.path.abspath(each), each)  # noqa: PTH100
    names = _distinct_names([Path(absolute) for absolute in found])
    return [Source(*pair) for pair in zip(names, found.values(), strict=True)]


def refuse_data_sets(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Fitting on a whole data set would learn its anomalies, and its masks, as normal."""
    for path in map(Path, paths):
        inner = path.glob("*/") if path.is_dir() else ()
        splits = {
            found[1].lower(): each for each in inner if (found := _SPLIT.fullmatch(each.name))
        }
        if len(splits) == 2:
            raise UserError(
                f"{path} holds test footage too, which must not be learned as normal. "
                f"Give {splits['train']}."
            )


def plain_name(path: Path) -> str:
    """A folder's name, or a file's without its extension."""
    return Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, whatever the letter case."""
    parts: list[str | int] = list(_DIGITS.split(name.casefold()))
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def frame_names(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The frames among a folder's files, in order, and the images that are not frames.

    Where most images are numbered in one way, the rest (mask.png, "007 copy.png") are not frames.
    """
    images = [n for n in names if n.lower().endswith(IMAGE_SUFFIXES) and not n.startswith(_LITTER)]
    if not images:
        return [], []
    images.sort(key=natural_key)
    patterns = [_DIGITS.sub("0", name.rpartition(".")[0]).casefold() for name in images]
    usual, count = Counter(patterns).most_common(1)[0]
    if count < 0.75 * len(images):
        return images, []
    frames: list[str] = []
    strays: list[str] = []
    for name, pattern in zip(images, patterns, strict=True):
        (frames if pattern == usual else strays).append(name)
    return frames, strays


def _walk(folder: Path, above: frozenset[Path]) -> list[Path]:
    real = folder.resolve()
    if real in above:
        return []
    try:
        with os.scandir(folder) as scan:
            is_folder = {e.name: e.is_dir() for e in scan if not e.name.startswith(_LITTER)}
    except OSError:
        return [folder]
    # Results are often written beside the footage, and their pictures are not more of it.
    is_folder = {n: is_dir for n, is_dir in is_folder.items() if not n.endswith(".overlay.mp4")}
    if "report.html" in is_folder:
        is_folder.pop("figures", None)
    inner = [n for n, is_dir in is_folder.items() if is_dir or n.lower().endswith(VIDEO_SUFFIXES)]
    found: list[Path] = []
    for name in sorted(inner, key=natural_key):
        if not is_folder[name]:
            found.append(folder / name)
        elif not (name.endswith("_gt") and name.removesuffix("_gt") in is_folder):  # UCSD's masks
            found += _walk(folder / name, above | {real})
    # A thumbnail for each clip, and a mask or two, do not make their folder a clip.
    images = sum(name.lower().endswith(IMAGE_SUFFIXES) for name in is_folder)
    return [folder, *found] if images > (len(found) + 2 if found else 0) else found


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Plain names; then, where they clash, relative paths; then those with their extensions."""
    names = [plain_name(path) for path in paths]
    for keep_suffix in (False, True):
        counts = Counter(names)
        clashing = [nth for nth, name in enumerate(names) if counts[name] > 1]
        if not clashing:
            return names
        root = os.path.commonpath([path.parent for path in paths])
        for nth in clashing:
            path = paths[nth]
            last = path.name if keep_suffix else plain_name(path)
            names[nth] = (path.parent.relative_to(root) / last).as_posix()
    if clashes := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"Two clips would be named '{clashes[0]}'. Rename one.")
    return names
