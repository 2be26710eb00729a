"""Draw a stored result's report and figures."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from vadframe.dataset import Dataset
from vadframe.engine.runtime import Runtime
from vadframe.errors import UserError, suggest
from vadframe.experiments.names import folder_names
from vadframe.experiments.results import Comparison
from vadframe.experiments.store import load_result
from vadframe.files import atomic_path, check_writable
from vadframe.reporting.figures import paper_style
from vadframe.reporting.moments import Moment
from vadframe.reporting.page import render_page
from vadframe.reporting.sections import Section
from vadframe.reporting.sources import find_footage
from vadframe.reporting.study import COLOURS, Entry, Study, rows_to_draw

PAGE = "report.html"
EARLIER_PAGE = "report-earlier.html"
FIGURES = "figures"


def report(
    folder: str | Path,
    *,
    frames: Iterable[str] = (),
    methods: Iterable[str] = (),
    data: Iterable[str | Path] = (),
    runtime: Runtime | None = None,
    datasets: Mapping[str, Dataset] | None = None,
) -> Path:
    """Write report.html and figures/ into the folder of a finished result. Returns the page's path.

    `frames`, each as "CLIP:N", get heat maps of their own. `methods` names the rows to draw in
    detail. `data` says where data sets that have moved are now, and `datasets` hands over, by name,
    those that are already open. Nothing is fitted, and no figure changes.
    """
    folder = Path(folder)
    comparison = load_result(folder).as_comparison()
    check_writable(folder)
    studies = _studies(comparison, _several(methods))
    asked = [*dict.fromkeys(_several(frames))]
    chosen = [_find_frame(text, studies) for text in asked]
    places = [Path(place) for place in _several(data)]
    with nullcontext(runtime) if runtime else Runtime() as runtime, paper_style():
        for study in studies:
            study.dataset = (datasets or {}).get(study.name)
        find_footage(studies, places, runtime)
        for text, found in zip(asked, chosen, strict=True):
            if not any(study.dataset for study in found):
                raise UserError(f"{text} cannot be drawn without its footage: give --data.")
        stems = folder_names(study.name for study in studies)
        parts = []
        for study in studies:
            section = Section(
                study, folder / FIGURES / stems[study.name], 1 / len(studies), runtime
            )
            parts.append(section.draw([found[study] for found in chosen if study in found]))
    if any(study.gaps for study in studies):
        _keep_earlier(folder)
    with atomic_path(folder / PAGE) as partial:
        partial.write_bytes(render_page(comparison, parts))
    return folder / PAGE


def _several(values: Iterable[str | Path]) -> list[str]:
    return [str(values)] if isinstance(values, str | Path) else [str(value) for value in values]


def _studies(comparison: Comparison, wanted: Sequence[str]) -> list[Study]:
    known = {row.method for row in comparison.rows if row.runs}
    for name in wanted:
        if name not in known:
            raise UserError(f"The result has no finished row '{name}'. {suggest(name, known)}")
    if len(set(wanted)) > len(COLOURS):
        raise UserError(f"At most {len(COLOURS)} methods can be drawn side by side.")
    groups = comparison.by_data()
    drawn = {name: rows_to_draw(rows, wanted) for name, rows in groups.items()}
    # A method keeps its colour on every data set, while there are colours enough.
    names = [*dict.fromkeys(row.method for rows in drawn.values() for row in rows)]
    studies = []
    for name, rows in drawn.items():
        order = names if len(names) <= len(COLOURS) else [row.method for row in rows]
        if entries := [Entry(row, COLOURS[order.index(row.method)]) for row in rows]:
            studies.append(Study(name, groups[name], entries))
    return studies


def _find_frame(text: str, studies: Sequence[Study]) -> dict[Study, Moment]:
    """The moment that "CLIP:N" names, in every data set that has it."""
    clip, colon, digits = text.rpartition(":")
    if not colon or not digits.strip().isdecimal():
        raise UserError(f"'{text}' is not a frame. Write CLIP:N, with N counted from 0.")
    lengths = {study: len(study.clips[clip].scores) for study in studies if clip in study.clips}
    if not lengths:
        names = {name for study in studies for name in study.clips}
        raise UserError(f"The result has no clip '{clip}'. {suggest(clip, names)}")
    frame = int(digits)
    if frame >= (longest := max(lengths.values())):
        raise UserError(f"{clip} has no frame {frame}: its frames are 0 to {longest - 1}.")
    return {study: Moment(clip, frame) for study, length in lengths.items() if frame < length}


def _keep_earlier(folder: Path) -> None:
    """The page that is about to be replaced may hold pictures that cannot be made again."""
    if (folder / PAGE).exists() and not (folder / EARLIER_PAGE).exists():
        with atomic_path(folder / EARLIER_PAGE) as partial:
            shutil.copyfile(folder / PAGE, partial)
        logging.getLogger("vadframe").warning("The earlier report is kept as %s.", EARLIER_PAGE)
