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
        layouts = usable("dataset")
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
    for pattern in ("", "[!._]*/", "[!._]*/[!._]*/"):
        paths = sorted(folder.glob(pattern)) if pattern else [folder]
        if found := [p for p in paths if os.access(p, os.R_OK) and _recognising(p, layouts)]:
            return found
    return []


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
    for above in folder.parents[:2]:
        if os.access(above, os.R_OK) and _recognising(above, layouts):
            return f"It is a part of one: give {above}."
    return (
        "Your own needs the folders train/ and test/, and labels.csv to be evaluated. "
        f"Known layouts: {', '.join(layouts)}."
    )
