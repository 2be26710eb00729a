"""Footage with its heat map, events and scores drawn on it."""

from __future__ import annotations

import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from vadframe.arrays import Bytes, Floats
from vadframe.engine.maps import Maps
from vadframe.engine.runtime import Runtime
from vadframe.reporting.heat import MAP_WIDTH, Scale, draw_box, paint_heat
from vadframe.result import Result
from vadframe.video.clip import Clip, View
from vadframe.video.writing import for_encoding, write_video

_ALARM = (226, 40, 36)


def write_overlay(clip: Clip, result: Result, path: str | Path, runtime: Runtime) -> None:
    """Write H.264 of the clip's size, with a frame for each of its frames, one at a time.

    During an event, the strangest place is boxed and the reason is shown. A strip along the bottom
    has the whole clip's scores, and the current frame's place among them.
    """
    scale = Scale.of(result.scores, result.threshold)
    strip = _score_strip(scale.level(result.scores), clip.width, max(2, clip.height // 16))
    starts = [event.start for event in result.events]
    maps = result.maps.at_least(MAP_WIDTH) if isinstance(result.maps, Maps) else result.maps

    def drawn(work: tuple[int, tuple[Bytes, Floats]]) -> VideoFrame:
        at, (footage, heat) = work
        picture = footage.copy()
        paint_heat(picture, heat, float(result.scores[at]), scale)
        begun = bisect_right(starts, at)
        if begun and at <= (event := result.events[begun - 1]).end:
            draw_box(picture, result.boxes[at], (255, 255, 255))
            label = _label(event.why or "alarm", clip.width, clip.height)
            picture[: len(label), : label.shape[1]] = label
        _show_strip(picture, strip, at / len(result.scores))
        return for_encoding(picture)

    work = enumerate(zip(_in_colour(clip, runtime), maps, strict=False))
    with (
        write_video(path, clip.fps, preset="superfast") as add,
        runtime.progress(f"drawing {clip.name}", len(result.scores)) as advance,
    ):
        for image, time in zip(runtime.stream(drawn, work), result.times, strict=False):
            add(image, float(time))
            advance(1)


def _in_colour(clip: Clip, runtime: Runtime) -> Iterator[Bytes]:
    """Every frame. A damaged one repeats the one before."""
    view = View(clip.width, clip.height, colour=True, levels=clip.levels())
    frames = filter(None, clip.with_threads(runtime.available_threads).frames([]))
    latest = np.zeros((clip.height, clip.width, 3), np.uint8)
    for picture in runtime.stream(lambda frame: frame.render(view), frames):
        if picture and picture.rgb is not None:
            latest = picture.rgb
        yield latest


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
