"""Users' names as distinct labels, and as file names that stay inside their folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from vadframe.errors import UserError

_LONGEST = 60
"""In characters, which take up to four of a file name's 255 bytes each."""
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def distinct(names: Iterable[str], pattern: str = "{} ({})") -> list[str]:
    """The names, with a number on each that repeats an earlier one in any letter case."""
    names = list(names)
    given, taken = {name.casefold() for name in names}, set()
    chosen, numbers = [], dict.fromkeys(given, 1)
    for name in names:
        label, folded = name, name.casefold()
        while label.casefold() in taken or (label != name and label.casefold() in given):
            numbers[folded] += 1
            label = pattern.format(name, numbers[folded])
        taken.add(label.casefold())
        chosen.append(label)
    return chosen


def folder_names(names: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """For each name, one that is safe and unique on any file system, and is not `reserved`."""
    names, reserved = list(dict.fromkeys(names)), list(reserved)
    safe = distinct([*reserved, *map(_safe, names)], "{}-{}")
    return dict(zip(names, safe[len(reserved) :], strict=True))


def _safe(name: str) -> str:
    plain = re.sub(r"[^\w.=+-]+", "_", name).replace("=_", "=")
    plain = plain[:_LONGEST].strip("._-=+") or "unnamed"
    return f"_{plain}" if _WINDOWS_DEVICE.match(plain) else plain


def inside(folder: Path, name: str) -> Path:
    """The path that a record names, refused if it leads out of the record's folder."""
    path = folder / name
    if folder.resolve() not in path.resolve().parents:
        raise UserError(f"The result in {folder} names a file outside it: {name}")
    return path
