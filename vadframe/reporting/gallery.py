"""A moment as pictures: the frame with its truth, then each method's heat map over it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe.dataset import Truth
from vadframe.experiments.results import ScoredClip
from vadframe.reporting.heat import draw_box, paint_heat
from vadframe.reporting.moments import Moment, is_flagged
from vadframe.reporting.pictures import read_frames, view_of
from vadframe.reporting.study import Entry, Study
from vadframe.video.clip import Clip

if TYPE_CHECKING:
    from vadframe.engine.runtime import Runtime

TILE_WIDTH = 480
_TRUTH = (255, 50, 220)


@dataclass
class Tile:
    title: str
    verdict: str
    picture: Bytes | None = None
    colour: str | None = None
    flagged: bool = False
    why: str = ""


Strips = dict[tuple[str, int], list[Tile]]
"""By clip and frame."""


def illustrate(study: Study, moments: Iterable[Moment], runtime: Runtime) -> Strips:
    wanted: dict[str, set[int]] = {}
    for moment in moments:
        wanted.setdefault(moment.clip, set()).add(moment.frame)
    for entry in study.entries:  # Loaded before the threads start, and so once.
        for name in wanted:
            study.method(entry, study.clips[name].scene)
    strips: Strips = {}
    with runtime.progress(f"Heat maps of {study.name}", len(wanted)) as advance:
        parts = runtime.map(lambda name: _strips(study, name, wanted[name], runtime), [*wanted])
        for part in parts:
            strips |= part
            advance(1)
    return strips


def number(value: float) -> str:
    """About three digits, and no exponent for the sizes that scores usually have."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def _strips(study: Study, name: str, frames: set[int], runtime: Runtime) -> Strips:
    strips = {
        at: [
            Tile("Frame", _label(study.clips[name], at)),
            *(_verdict(entry, entry.clips[name], at) for entry in study.entries),
        ]
        for at in sorted(frames)
    }
    if study.dataset and (clip := study.footage.get(name)):
        with study.attempting(f"{name} cannot be shown"):
            pictures = dict(read_frames(clip, frames, view_of(clip, TILE_WIDTH)))
            for column, entry in enumerate(study.entries, 1):
                heats = _heat_maps(study, entry, clip, [*pictures], runtime)
                for at, heat in zip(pictures, heats, strict=False):
                    strips[at][column].picture = _heated(pictures[at], heat, entry, clip, at)
            for at, picture in pictures.items():
                strips[at][0].picture = picture
                if truth := study.dataset.truth.get(name):
                    _outline(picture, truth, at, picture.shape[1] / clip.width)
    return {(name, at): tiles for at, tiles in strips.items()}


def _label(scored: ScoredClip, frame: int) -> str:
    if scored.ignored is not None and scored.ignored[frame]:
        return "left out of evaluation"
    if scored.labels is None:
        return "not labelled"
    return "labelled anomalous" if scored.labels[frame] else "labelled normal"


def _verdict(entry: Entry, scored: ScoredClip, frame: int) -> Tile:
    verdict, flagged = f"score {number(scored.scores[frame])}", is_flagged(scored, frame)
    if scored.threshold is not None:
        verdict += f", threshold {number(scored.threshold)}"
    why = ""
    for event in scored.events:
        if flagged and event.why and event.start <= frame <= event.end:
            why = event.why if frame == event.peak_frame else f"at its peak: {event.why}"
    return Tile(entry.name, verdict, colour=entry.colour, flagged=flagged, why=why)


def _heat_maps(
    study: Study, entry: Entry, clip: Clip, frames: list[int], runtime: Runtime
) -> list[Floats]:
    if frames and (method := entry.methods.get(entry.clips[clip.name].scene)):
        with study.attempting(f"{entry.name} has no heat maps"):
            return list(method.maps(clip, runtime=runtime).at(frames))
    return []


def _heated(frame: Bytes, heat: Floats, entry: Entry, clip: Clip, at: int) -> Bytes:
    grey = cv2.convertScaleAbs(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), alpha=0.85)
    picture = np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)
    scored = entry.clips[clip.name]
    paint_heat(picture, heat, float(scored.scores[at]), entry.scale(clip.name))
    if scored.boxes is not None and is_flagged(scored, at):
        draw_box(picture, scored.boxes[at] * picture.shape[1] / clip.width, (255, 255, 255))
    return picture


def _outline(picture: Bytes, truth: Truth, frame: int, zoom: float) -> None:
    if not truth.labels[frame]:
        return
    if truth.masks:
        mask = next(islice(truth.masks(), frame, None)) * np.uint8(255)
        inside = cv2.resize(mask, picture.shape[1::-1]) > 100
        grown = cv2.dilate(inside.view(np.uint8), np.ones((5, 5), np.uint8))
        picture[grown > inside] = _TRUTH
    elif truth.tracks is not None:
        for box in truth.tracks[truth.tracks[:, 0] == frame, 2:]:
            draw_box(picture, box * zoom, _TRUTH)
