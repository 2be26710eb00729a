"""The style that every figure shares, and its files."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from vadframe.files import atomic_path

COLUMN, PAGE = 3.4, 7.0
"""Inches, in a two-column paper."""
DPI = 200

_STYLE = {
    "text.parse_math": False,  # A name with dollars in it is not a formula.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "vadframe",
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@contextmanager
def paper_style() -> Iterator[None]:
    """Figures are made and saved inside this, whatever the user's own matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # SVG still has the text.
        yield


def wrapped(name: str, width: int) -> str:
    """A user's name, in at most three lines and without the control codes that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in name)
    return "\n".join(textwrap.wrap(text, width, max_lines=3, placeholder="…"))


def save(figure: Figure, stem: Path, suffixes: tuple[str, ...] = ("pdf", "svg")) -> bytes:
    """Write a file in each format, and return the content of the last."""
    for suffix in suffixes:
        content = BytesIO()
        figure.savefig(content, format=suffix, dpi=DPI, metadata=_UNDATED[suffix])
        figure.set_layout_engine(None)  # Laid out once, for every format.
        with atomic_path(stem.with_name(f"{stem.name}.{suffix}"), durable=False) as partial:
            partial.write_bytes(content.getvalue())
    return content.getvalue()
