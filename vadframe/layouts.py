"""Open a data set with the registered layout that recognises its folder."""

from __future__ import annotations

import os
from pathlib import Path

from vadframe.contracts import Layout
from vadframe.dataset import Dataset
from vadframe.errors import UserError, suggest
from vadframe.evaluation.usable import usable


def open_dataset(data: str | os.PathLike[str] | Dataset, fps: float | None = None) -> Dataset:
    """List a data set's clips and labels, checking that they agree.

    `fps` is the rate of folders of frames, in place of the layout's own.
    """
    if isinstance(data, Dataset):
        return data
    given = Path(data)
    folder = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps the name that it was given)
    try:
        if not folder.exists():
            raise UserError(f"{given} does not exist.{_near_miss(folder)}")
        layouts: dict[str, Layout] = usable("dataset")
        names = _recognising(folder, layouts) if folder.is_dir() else []
        if len(names) > 1:
            raise UserError(f"{given} fits several layouts: {', '.join(names)}. Keep one in it.")
        if not names:
            raise UserError(f"{given} is not a data set. {_advice(given, folder, layouts)}")
        return layouts[names[0]].load(folder, fps)
    except OSError as error:
        raise UserError(f"{error.filename or given} cannot be read: {error.strerror}.") from error


def datasets_in(folder: Path) -> list[Path]:
    """The folder if it is a data set, or else the data sets up to two levels below it."""
    layouts = usable("dataset")

    def search(path: Path, depth: int) -> list[Path]:
        if not os.access(path, os.R_OK):
            return []
        if _recognising(path, layouts):
            return [path]
        inner = sorted(path.glob("[!._]*/")) if depth else []
        return [found for each in inner for found in search(each, depth - 1)]

    return search(folder, 2)


def _recognising(folder: Path, layouts: dict[str, Layout]) -> list[str]:
    names = [name for name, layout in layouts.items() if layout.recognises(folder)]
    return [name for name in names if not getattr(layouts[name], "fallback", False)] or names


def _near_miss(path: Path) -> str:
    siblings = [each.name for each in path.parent.glob("[!.]*/")]
    hint = suggest(path.name, siblings)
    return f" {hint}" if hint.endswith("?") else ""


def _advice(given: Path, folder: Path, layouts: dict[str, Layout]) -> str:
    if folder.is_dir() and (below := datasets_in(given)):
        return f"Name one of those inside it: {', '.join(map(str, below[:8]))}."
    for part in (folder, folder.parent):
        is_split = part.is_file() or part.name.casefold().startswith(("train", "test"))
        if is_split and _recognising(part.parent, layouts):
            return f"It is a part of one: give {part.parent}."
    return (
        "Your own needs the folders train/ and test/, and labels.csv to be evaluated. "
        f"Known layouts: {', '.join(layouts)}."
    )
