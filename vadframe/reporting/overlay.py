"""Footage with its heat map, events and scores drawn on it."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from vadframe.arrays import Bytes, Floats
from vadframe.reporting.heat import Scale, draw_box, paint_heat
from vadframe.result import Result
from vadframe.video.clip import Clip, View
from vadframe.video.writing import write_video

_ALARM = (226, 40, 36)


def write_overlay(
    clip: Clip, result: Result, path: str | Path, advance: Callable[[int], None] = lambda _: None
) -> None:
    """Write H.264 of the clip's size, with a frame for each of its frames, one at a time.

    During an event, the strangest place is boxed and the reason is shown. A strip along the bottom
    has the whole clip's scores, and the current frame's place among them. `advance` moves a
    progress bar.
    """
    scale = Scale.of(result.scores, result.threshold)
    view = View(clip.width, clip.height, colour=True, levels=clip.levels())
    strip = _score_strip(scale.level(result.scores), clip.width, max(2, clip.height // 16))
    events = iter(result.events)
    event = next(events, None)
    latest = np.zeros((clip.height, clip.width, 3), np.uint8)
    with write_video(path, clip.fps, preset="superfast") as add:
        for frame, heat in zip(filter(None, clip.frames([])), result.maps, strict=False):
            if (rendered := frame.render(view)) and rendered.rgb is not None:
                latest = rendered.rgb
            picture, at = latest.copy(), frame.number
            paint_heat(picture, heat, float(result.scores[at]), scale)
            while event and event.end < at:
                event = next(events, None)
            if event and event.start <= at:
                draw_box(picture, result.boxes[at], (255, 255, 255))
                label = _label(event.why or "alarm", clip.width, clip.height)
                picture[: len(label), : label.shape[1]] = label
            _show_strip(picture, strip, at / len(result.scores))
            add(picture, float(result.times[at]))
            advance(1)


def _score_strip(levels: Floats, width: int, height: int) -> Bytes:
    """A bar for each column of pixels, red above the threshold."""
    peaks = np.maximum.reduceat(levels, np.arange(width) * len(levels) // width)
    filled = peaks >= np.linspace(1, 0, height)[:, None]
    colours = np.where(peaks[:, None] > 0.5, _ALARM, (205, 210, 220))
    return np.asarray(filled[..., None] * colours, np.uint8)


def _show_strip(picture: Bytes, strip: Bytes, progress: float) -> None:
    bottom = picture[-len(strip) :]
    cv2.addWeighted(bottom, 0.3, strip[: len(bottom)], 0.75, 0, bottom)
    column = int(progress * picture.shape[1])
    bottom[:, column : column + max(1, picture.shape[1] // 480)] = 255


@lru_cache(maxsize=2)
def _label(text: str, width: int, height: int) -> Bytes:
    """White on red, wrapped to the frame. OpenCV's own fonts have no σ."""
    size = max(10, min(width, height) // 28)
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
    across, down = max(8, int(width / size / 0.6)), max(1, height // (6 * size))
    lines = textwrap.fill(text, across, max_lines=down, placeholder="…")
    label = Image.new("RGB", (width, height), _ALARM)
    pen, corner = ImageDraw.Draw(label), (size // 2, size // 4)
    pen.multiline_text(corner, lines, "white", font)
    *_, right, bottom = pen.multiline_textbbox(corner, lines, font)
    return np.array(label)[: int(bottom) + size // 3, : int(right) + size // 2]
