"""Read label and score tables as people and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from vadframe.arrays import Floats
from vadframe.errors import UserError, suggest
from vadframe.tables import as_typed

MAX_BYTES = 2**30
_DELIMITERS = ",;\t"
_TITLE_ROWS = 100
_EXTENSION = re.compile(r"\.(?:[a-z][a-z0-9]{1,4}|3gp)$")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, without its empty rows."""

    path: Path
    columns: dict[str, list[str]]
    """Cells without surrounding spaces. An optional column that the file lacks has empty cells."""
    lines: list[int]
    """Each row's line in the file."""
    delimiter: str

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Cells in the order in which the columns were asked for."""
        return zip(*self.columns.values(), strict=True)

    def error(self, row: int, message: str) -> UserError:
        return UserError(f"{self.path}, line {self.lines[row]}: {message}")

    @contextmanager
    def at(self, row: int) -> Iterator[None]:
        """Adds the file and line to a `UserError` raised inside."""
        try:
            yield
        except UserError as error:
            raise self.error(row, str(error)) from None

    def numbers(self, column: str) -> Floats:
        """A column with decimal points or decimal commas. An empty cell is NaN."""
        cells = self.columns[column]
        if commas := [row for row, cell in enumerate(cells) if "," in cell]:
            may_be_thousands = all(_THOUSANDS.fullmatch(cells[row]) for row in commas)
            if any("." in cell for cell in cells) or (may_be_thousands and self.delimiter != ";"):
                raise self.error(
                    commas[0],
                    f"the comma in {column} '{cells[commas[0]]}' may or may not be a decimal mark. "
                    "Use one decimal mark in the column, and no thousands separator.",
                )
        numbers = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                numbers[row] = float(cell.replace(",", ".").replace("−", "-") or "nan")
            except ValueError:
                raise self.error(row, f"{column} {cell!r} is not a number.") from None
        return numbers


def read_table(
    path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()
) -> Table:
    """Read these columns, named in lower case, from UTF-8 text with commas, semicolons or tabs.

    The header is the first row that has the required names, in any order and letter case. Rows
    above it are a title, and other columns are passed over.
    """
    path = Path(path)
    text = _read_text(path)
    try:
        delimiter, header, records = _find_header(text, required, path)
        table = Table(path, {name: [] for name in (*required, *optional)}, [], delimiter)
        if twice := [name for name in table.columns if header.count(name) > 1]:
            raise UserError(f"{path} has two columns named '{twice[0]}'.")
        places = [(header.index(n), cells) for n, cells in table.columns.items() if n in header]
        for line, record in records:
            if not "".join(record).strip():
                continue
            table.lines.append(line)
            if "".join(record[len(header) :]).strip():
                raise table.error(
                    -1,
                    f"this row has {len(record)} cells, and the header {len(header)}. "
                    f"A cell that holds {delimiter!r} needs double quotes around it.",
                )
            for place, cells in places:
                cells.append(as_typed(record[place].strip()) if place < len(record) else "")
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV: {error}.") from None
    for name in table.columns.keys() - header:
        table.columns[name] = [""] * len(table.lines)
    return table


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit for a table, 1 GiB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _find_header(
    text: str, required: Sequence[str], path: Path
) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    nearest: list[str] = []
    for delimiter in _DELIMITERS:
        records = _records(text, delimiter)
        for _, record in islice(records, _TITLE_ROWS):
            header = [cell.strip().casefold() for cell in record]
            if set(required) <= set(header):
                return delimiter, header, records
            nearest = max(nearest, header, key=lambda names: len(set(required) & set(names)))
    lacking = ", ".join(name for name in required if name not in nearest)
    found = f" Its header has {', '.join(nearest[:12])}, but not {lacking}." if nearest else ""
    raise UserError(f"{path} needs a header row with the columns {', '.join(required)}.{found}")


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=delimiter, skipinitialspace=True)
    line, last_line = 1, text.count("\n") + 1
    for record in reader:
        if record and reader.line_num > last_line:  # It swallowed the empty line added above.
            raise csv.Error(f"a double quote on line {line} is never closed")
        yield line, record
        line = reader.line_num + 1


def match_clip(typed: str, names: Collection[str]) -> str:
    """The one name that was meant, or a `UserError`.

    Letter case, an extension, leading folders and leading zeros may differ, and a bare number
    stands for the clip with that number: `01` for `Test001`. The closest kind of match decides.
    """
    if typed in names:
        return typed
    forms = [_folded(typed), _EXTENSION.sub("", _folded(typed))]
    by_numbers = _by_numbers(tuple(names))
    for alike in _LIKENESSES:
        for form in forms:
            matches = [n for n in by_numbers.get(_numbers(form), []) if alike(form, _folded(n))]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise UserError(f"clip {typed!r} could be {' or '.join(map(repr, matches[:5]))}.")
    hint = suggest(typed, names)
    raise UserError(f"there is no clip {typed!r}. {hint if len(hint) < 300 else ''}".strip())


@lru_cache(4)
def _by_numbers(names: tuple[str, ...]) -> dict[tuple[str, ...], list[str]]:
    """Names that match have the same numbers, so a thousand clips need not all be compared."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        groups.setdefault(_numbers(_folded(name)), []).append(name)
    return groups


def _numbers(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[0-9]+", _unpadded(name).rpartition("/")[2]))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split())


def _unpadded(name: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", name)


def _same_tail(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or other.endswith(f"/{one}")


def _same_number(typed: str, name: str) -> bool:
    if name.isdigit():
        return _unpadded(typed).removeprefix("test") == _unpadded(name)
    return _numbers(name) == (_unpadded(typed),)


_LIKENESSES: tuple[Callable[[str, str], bool], ...] = (
    str.__eq__,
    _same_tail,
    lambda typed, name: _same_tail(_unpadded(typed), _unpadded(name)),
    _same_number,
)
