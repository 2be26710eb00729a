"""The report as one HTML file, from the template, style sheet and script in this folder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import vadframe
from vadframe.experiments.exports import Table
from vadframe.experiments.results import Comparison
from vadframe.reporting.facts import listed
from vadframe.reporting.heat import STOPS

_HERE = Path(__file__).parent


def render_page(comparison: Comparison, parts: Sequence[Mapping[str, Any]]) -> bytes:
    """`parts` is what `Section.draw` gave for each data set."""
    templates = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    studies = [part["study"] for part in parts]
    colours = {(s.name, entry.name): entry.colour for s in studies for entry in s.entries}
    page = templates.get_template("report.html.j2").render(
        title=_title(comparison),
        comparison=comparison,
        table=_main_table(comparison),
        colours=[  # A data set of several scenes adds a line for each.
            colour
            for row in comparison.rows
            for colour in (
                colours.get((row.data, row.method)),
                *(None for _ in row.metrics.get("scenes", ())),
            )
        ],
        parts=parts,
        heat=STOPS,
        version=vadframe.__version__,
        style=(_HERE / "report.css").read_text(encoding="utf-8"),
        script=(_HERE / "report.js").read_text(encoding="utf-8"),
    )
    return page.encode(errors="replace")


def _title(comparison: Comparison) -> str:
    methods = [*dict.fromkeys(row.method for row in comparison.rows)]
    subject = listed(methods, "methods")
    if settings := comparison.rows[0].settings:
        subject = f"Sweep of {listed([*settings], 'keys')}"
    return f"{subject} on {listed([*comparison.by_data()], 'data sets')}"


def _main_table(comparison: Comparison) -> Table:
    """Narrower than the exported one: a row's note goes under its AUC gap or its name."""
    table = comparison.table()
    rows, columns = [list(cells) for cells in table.rows], list(range(len(table.header)))
    if table.header[-1] == "Note":
        note = columns.pop()
        gap = table.header.index("AUC gap") if "AUC gap" in table.header else 1
        for cells in rows:
            cells[gap if cells[gap] else 1] += f"\n{cells[note]}" if cells[note] else ""
    if len({cells[0] for cells in rows}) == 1:  # The title names the data set.
        columns.pop(0)
    return replace(
        table,
        header=[table.header[column] for column in columns],
        rows=[[cells[column] for column in columns] for cells in rows],
        text_columns=[nth for nth, column in enumerate(columns) if column in table.text_columns],
    )
