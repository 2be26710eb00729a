"""What each model learned, as its own stages draw it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from vadframe.arrays import Bytes
from vadframe.reporting.study import Entry, Study

if TYPE_CHECKING:
    from vadframe.method import Method

SCENES = 3
"""Of a data set with many cameras, the first few are drawn."""


class Lesson(NamedTuple):
    entry: Entry
    stage: str
    caption: str
    figure: Figure
    picture: Bytes


def lessons(study: Study) -> Iterator[Lesson]:
    first_clips = {scored.scene: name for name, scored in reversed(study.clips.items())}
    scenes = [*dict.fromkeys(scored.scene for scored in study.clips.values())]
    for scene in scenes[:SCENES]:
        for entry in study.entries:
            method = study.method(entry, scene)
            for label, stage in method.stages() if method else ():
                if method and hasattr(stage, "draw"):
                    name = label if len(scenes) == 1 else f"{label}, {scene}"
                    # A plugin's drawing code may fail in any way.
                    with study.attempting(f"{entry.name} could not draw its {name}", Exception):
                        ground = _ground(study, method, first_clips[scene])
                        yield Lesson(entry, name, *_drawn(stage, ground))


def _ground(study: Study, method: Method, clip: str) -> Bytes:
    if clip in study.footage:
        return method.preview(study.footage[clip])
    return np.full((method.view.height, method.view.width), 128, np.uint8)


def _drawn(stage: Any, ground: Bytes) -> tuple[str, Figure, Bytes]:
    height, width = ground.shape
    inches = 4.6 / max(width, height)
    figure = Figure(
        (width * inches, height * inches),
        dpi=170,
        layout=ConstrainedLayoutEngine(h_pad=0.01, w_pad=0.01),
    )
    axes = figure.add_subplot()
    axes.imshow(ground, cmap="gray", vmin=0, vmax=255)
    axes.set_axis_off()
    caption = stage.draw(axes)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    canvas: Any = FigureCanvasAgg(figure)  # Its methods have no types.
    canvas.draw()
    figure.set_layout_engine(None)
    return str(caption or ""), figure, np.array(canvas.buffer_rgba())[..., :3]
