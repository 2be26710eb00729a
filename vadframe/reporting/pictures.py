"""Frames out of footage, and into a page."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from vadframe.arrays import Bytes, Ints
from vadframe.video.clip import Clip, View

_WORTH_SEEKING = 100
"""Frames closer together than this are read in one pass."""
_SLOW_PIXELS = 2_000_000_000
"""A video with more takes several seconds to decode: it is 1,000 frames of 1080p."""
_RAREST_SHORTCUTS = 600
"""With key frames further apart, pictures beside them alone would leave long gaps."""


def view_of(clip: Clip, width: int, tallest: int | None = None) -> View:
    """The whole frame in colour, as large as fits."""
    scale = min(width / clip.width, (tallest or width) / clip.height)
    size = (max(1, round(side * scale)) for side in (clip.width, clip.height))
    return View(next(size), next(size), colour=True, levels=clip.levels())


def shortcuts(clip: Clip) -> Ints:
    """In a video that is slow to read through, the frames that cost next to nothing, in order."""
    count = clip.count()
    if clip.width * clip.height * count <= _SLOW_PIXELS:
        return np.empty(0, np.int64)
    frames = np.unique(clip.key_frames()) + 1  # A key frame is itself judged by those before it.
    regular = np.diff([0, *frames, count]).max() <= _RAREST_SHORTCUTS
    return frames[frames < count] if regular else frames[:0]


def read_frames(clip: Clip, numbers: Iterable[int], view: View) -> Iterator[tuple[int, Bytes]]:
    """These frames as RGB, in order, without any that are damaged."""
    wanted = set(numbers)
    ordered = np.array(sorted(wanted))
    passed = np.searchsorted(shortcuts(clip), ordered, "right")
    seeks = (np.diff(ordered) > _WORTH_SEEKING) | (np.diff(passed) > 0)
    for near in np.split(ordered, np.flatnonzero(seeks) + 1):
        start = int(near[0])
        for frame in filter(None, clip.span(start, int(near[-1]) + 1).frames([])):
            if start + frame.number in wanted and (picture := frame.render(view)):
                assert picture.rgb is not None
                yield start + frame.number, picture.rgb.copy()


def jpeg_uri(picture: Bytes, limit: int, quality: int = 85) -> str:
    """An RGB picture as a data URI, made coarser and then smaller until it fits `limit` bytes."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    while True:
        options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        jpeg = cv2.imencode(".jpg", pixels, options)[1]
        if len(jpeg) <= limit or min(pixels.shape[:2]) < 32:
            return data_uri("image/jpeg", jpeg.tobytes())
        if quality > 45:
            quality -= 12
        else:
            shrink = 0.95 * (limit / len(jpeg)) ** 0.5
            size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
