"""One data set's part of the report: its figures are written, and what the page needs is kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vadframe.experiments.names import folder_names
from vadframe.reporting import facts
from vadframe.reporting.charts import charts, contact_sheet, joined_timeline
from vadframe.reporting.figures import save
from vadframe.reporting.gallery import Strips, illustrate
from vadframe.reporting.learned import lessons
from vadframe.reporting.moments import Group, Moment, notable
from vadframe.reporting.pictures import data_uri, jpeg_uri
from vadframe.reporting.study import Study
from vadframe.reporting.timelines import timelines

if TYPE_CHECKING:
    from vadframe.engine.runtime import Runtime

# A whole report's allowance. With the timelines', it keeps the page under 20 MB.
TILE_BYTES = 3_500_000
LESSON_BYTES = 1_200_000


@dataclass(frozen=True)
class Section:
    study: Study
    prefix: Path
    """Its figures are named `prefix-KEY.pdf`."""
    share: float
    """Its part of the report's allowance."""
    runtime: Runtime

    def draw(self, chosen: Sequence[Moment]) -> dict[str, Any]:
        study = self.study
        groups = notable(study)
        strips = illustrate(study, [*chosen, *(m for g in groups for m in g.moments)], self.runtime)
        for group in groups:
            self._sheet(group.key, group.moments, strips, ("pdf",))
        for moment in chosen:
            self._sheet(self.key_of(moment), [moment], strips, ("pdf", "png"))
        if chosen:
            groups.insert(0, Group("chosen", "Chosen frames", "", chosen))
        save(joined_timeline(study), self.stem("timeline"))
        return {
            "study": study,
            "frames": sum(len(scored.scores) for scored in study.clips.values()),
            "charts": [
                {"title": title, "src": data_uri("image/svg+xml", save(figure, self.stem(key)))}
                for key, title, figure in charts(study)
            ],
            "figures": facts.every_figure(study),
            "groups": groups,
            "strips": self._embedded(strips, groups),
            "lessons": self._lessons(),
            "timelines": timelines(study, self.share, self.runtime),
            "making": [facts.making(entry) for entry in study.entries],
        }

    def stem(self, key: str) -> Path:
        return self.prefix.with_name(f"{self.prefix.name}-{key}")

    def key_of(self, moment: Moment) -> str:
        return f"{folder_names(self.study.clips)[moment.clip]}-frame-{moment.frame}"

    def _sheet(
        self, key: str, moments: Sequence[Moment], strips: Strips, suffixes: tuple[str, ...]
    ) -> None:
        named = [(f"{m.clip}, frame {m.frame}", strips[m.clip, m.frame]) for m in moments]
        if figure := contact_sheet(named):
            save(figure, self.stem(key), suffixes)

    def _embedded(self, strips: Strips, groups: Sequence[Group]) -> dict[Any, Any]:
        """Each tile beside its picture as the page holds it."""
        count = sum(len(group.moments) for group in groups) * (len(self.study.entries) + 1)
        limit = int(TILE_BYTES * self.share / max(count, 1))
        return {
            moment: [(t, None if t.picture is None else jpeg_uri(t.picture, limit)) for t in tiles]
            for moment, tiles in strips.items()
        }

    def _lessons(self) -> list[tuple[Any, str]]:
        found = [*lessons(self.study)]
        names = [f"{lesson.entry.name}-{lesson.stage}" for lesson in found]
        for lesson, name in zip(found, names, strict=True):
            with self.study.attempting(f"The figure of {name} cannot be saved", ValueError):
                save(lesson.figure, self.stem(f"learned-{folder_names(names)[name]}"))
        limit = int(LESSON_BYTES * self.share / max(len(found), 1))
        return [(lesson, jpeg_uri(lesson.picture, limit, 90)) for lesson in found]
