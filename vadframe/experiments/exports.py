"""A table as text, Markdown, LaTeX, HTML and CSV. In each, users' names stay text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "σ": r"$\sigma$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "−": "$-$",
    }
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = ()
    """Those aligned left. The others hold figures."""
    notes: Sequence[str] = ()
    records: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """The rows at full precision, with every figure: `pandas.DataFrame(table.records)`."""

    def text(self) -> str:
        lines = ["  ".join(cells).rstrip() for cells in self._aligned(one_line)]
        notes = ["", *map(one_line, self.notes)] if self.notes else []
        return "\n".join([*lines, *notes])

    def markdown(self) -> str:
        header, *rows = self._aligned(_markdown)
        rule = [
            self._by_side(nth, ":{}", "{}:").format("-" * max(len(title) - 1, 2))
            for nth, title in enumerate(header)
        ]
        lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
        return "\n".join([*lines, *(f"\n{_markdown(note)}" for note in self.notes)]) + "\n"

    def latex(self) -> str:
        """A `tabular` that needs no package, with the notes as comments for its caption."""
        header, *rows = (" & ".join(cells) + r" \\" for cells in self._aligned(_latex))
        sides = "".join(self._by_side(nth, "l", "r") for nth in range(len(self.header)))
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
        notes = [f"% {_latex(note)}" for note in self.notes]
        return "\n".join([*lines, r"\end{tabular}", *notes]) + "\n"

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            sides = (self._by_side(nth, "left", "right") for nth in range(len(cells)))
            # The class keeps a notebook from typesetting a name with dollars in it.
            opening = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align:{{}}">'
            marked = (f"{opening.format(next(sides))}{escape(cell)}</{tag}>" for cell in cells)
            return f"<tr>{''.join(marked)}</tr>"

        body = "".join(line("td", cells) for cells in self.rows)
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        return (
            f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>{notes}"
        )

    def save(self, folder: Path) -> None:
        """Write table.csv, table.md and table.tex."""
        from vadframe.tables import write_csv

        header = list(dict.fromkeys(key for record in self.records for key in record))
        rows = [[record.get(key) for key in header] for record in self.records]
        write_csv(folder / "table.csv", header, rows)
        (folder / "table.md").write_text(self.markdown(), encoding="utf-8")
        (folder / "table.tex").write_text(self.latex(), encoding="utf-8")

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()

    def _by_side(self, column: int, left: str, right: str) -> str:
        return left if column in self.text_columns else right

    def _aligned(self, quote: Callable[[str], str]) -> list[list[str]]:
        """The header and the rows, quoted and padded to their columns' widths."""
        lines = [[quote(cell) for cell in cells] for cells in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return [
            [
                f"{cell:{self._by_side(nth, '<', '>')}{widths[nth]}}"
                for nth, cell in enumerate(cells)
            ]
            for cells in lines
        ]


def one_line(text: str) -> str:
    """Without line breaks, or the control codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def _markdown(text: str) -> str:
    # A bracket alone makes no link, so intervals stay readable.
    text = re.sub(r"[\\`*_|~$]|(?<=\])[(\[:]|^[#=]", r"\\\g<0>", one_line(text))
    return escape(text, quote=False)


def _latex(text: str) -> str:
    text = re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))
    text = re.sub(r"(?<![^ \[])-(?=\d)", "$-$", text)
    # At the start of a row, these would be read as arguments of the line break before.
    return re.sub(r"^ *[\[*]", r"{\g<0>}", text)
