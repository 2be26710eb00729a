"""What a report draws from: one data set's rows, and its footage and models if they are at hand."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vadframe.dataset import Dataset
from vadframe.errors import UserError
from vadframe.evaluation import has_places
from vadframe.experiments.results import HEADLINE, Row, Run, ScoredClip
from vadframe.reporting.heat import Scale
from vadframe.video.clip import Clip

if TYPE_CHECKING:
    from vadframe.method import Method

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#b4509b", "#b58900",
    "#5a4fcf", "#3aa5c9", "#8c564b", "#6b8e23", "#555555",
)  # fmt: skip
"""One for each method that is drawn. The first five are told apart with any colour vision."""
SWEEP_ROWS = 4


@dataclass(eq=False)
class Entry:
    """A row that is drawn in detail. Of several seeds, the first is."""

    row: Row
    colour: str
    methods: dict[str, Method] = field(default_factory=dict)
    """The fitted method of each scene for which it has been loaded."""

    @property
    def name(self) -> str:
        return self.row.method

    @property
    def run(self) -> Run:
        return self.row.runs[0]

    @cached_property
    def clips(self) -> dict[str, ScoredClip]:
        return {scored.clip: scored for scored in self.run.clips}

    def scale(self, clip: str) -> Scale:
        return self._scales[self.clips[clip].scene]

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        scenes: dict[str, list[ScoredClip]] = {}
        for scored in self.run.clips:
            scenes.setdefault(scored.scene, []).append(scored)
        return {
            scene: Scale.of(np.concatenate([each.scores for each in clips]), clips[0].threshold)
            for scene, clips in scenes.items()
        }


@dataclass(eq=False)
class Study:
    name: str
    rows: Sequence[Row]
    entries: Sequence[Entry]
    dataset: Dataset | None = None
    gaps: list[str] = field(default_factory=list)
    """What could not be drawn, and why."""

    @property
    def clips(self) -> dict[str, ScoredClip]:
        """For their labels and times, which every row shares."""
        return self.entries[0].clips

    @cached_property
    def footage(self) -> dict[str, Clip]:
        scenes = self.dataset.scenes if self.dataset else ()
        return {clip.name: clip for scene in scenes for clip in scene.test}

    @property
    def has_places(self) -> bool:
        """Whether the labels say where in a frame an event is."""
        return any(map(has_places, self.dataset.truth.values())) if self.dataset else False

    def method(self, entry: Entry, scene: str) -> Method | None:
        """None for scores from another tool, and for a model that cannot be loaded here."""
        if scene in entry.run.models and scene not in entry.methods:
            with self.attempting(f"The model of {entry.name} cannot be shown"):
                entry.methods[scene] = entry.run.method(scene)
        return entry.methods.get(scene)

    @contextmanager
    def attempting(self, otherwise: str, catch: type[Exception] = UserError) -> Iterator[None]:
        """A picture that cannot be made is explained, and takes nothing else with it."""
        try:
            yield
        except (catch, OSError) as error:
            self.note_gap(f"{otherwise}: {error}")

    def note_gap(self, gap: str) -> None:
        if gap not in self.gaps:
            self.gaps.append(gap)
            logging.getLogger("vadframe").warning("%s", gap)


def rows_to_draw(rows: Sequence[Row], wanted: Collection[str]) -> list[Row]:
    """Those asked for; otherwise all that can be told apart by colour, or a sweep's best few."""
    finished = [row for row in rows if row.runs and (row.method in wanted or not wanted)]
    ranked = sorted(finished, key=lambda row: -(row.metrics.get(HEADLINE) or 0))
    if rows[0].settings and not wanted:
        return ranked[:SWEEP_ROWS]
    return [row for row in finished if row in ranked[: len(COLOURS)]]
