"""Write H.264 that browsers play."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from vadframe.arrays import Bytes
from vadframe.errors import UserError
from vadframe.files import atomic_path
from vadframe.video.clip import ASSUMED_FPS
from vadframe.video.decoding import converter

_TICK = Fraction(1, 90_000)
_THREADS = 4  # Fixed, because x264 writes other bytes on another count.


@contextmanager
def write_video(
    path: str | Path, fps: float | None = None, *, crf: int = 23, preset: str = "veryfast"
) -> Iterator[Callable[..., None]]:
    """Gives `add(frame, time=None)`, for uint8 frames (H, W) or RGB (H, W, 3) of one size.

    `time` is in seconds; without it, frames are 1 / `fps` apart. An odd width or height gains a
    copy of the last column or row. The MP4 appears at `path` only when it is complete.
    """
    with (
        atomic_path(Path(path)) as partial,
        av.open(f"file:{partial}", "w", "mp4", {"movflags": "+faststart"}) as container,
    ):
        encoder = _Encoder(container, fps or ASSUMED_FPS, {"crf": str(crf), "preset": preset})
        yield encoder.add
        if encoder.last_tick < 0:
            raise UserError(f"{path} was not written: there are no frames.")
        container.mux(encoder.stream.encode(None))


def for_encoding(frame: Bytes) -> av.VideoFrame:
    """What `add` makes of a frame first. It takes the result too, so other threads can do this."""
    rgb = cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB) if frame.ndim == 2 else frame
    height, width = rgb.shape[:2]
    if (width | height) & 1:
        rgb = cv2.copyMakeBorder(rgb, 0, height & 1, 0, width & 1, cv2.BORDER_REPLICATE)
    return converter().reformat(
        av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(rgb, np.uint8), "rgb24"),
        format="yuv420p",
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        threads=1,
    )


class _Encoder:
    def __init__(self, container: OutputContainer, fps: float, options: dict[str, str]) -> None:
        self.container, self.step, self.last_tick = container, 1 / fps, -1
        self.count = 0
        rate = Fraction(fps).limit_denominator(1001)
        self.stream = container.add_stream("libx264", rate, options, time_base=_TICK)
        codec = self.stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", _THREADS
        # Untagged, a browser guesses the colours from the frame size.
        codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
        codec.colorspace, codec.color_primaries = Colorspace.ITU709, ColorPrimaries.BT709
        codec.color_trc = ColorTrc.IEC61966_2_1

    def add(self, frame: Bytes | av.VideoFrame, time: float | None = None) -> None:
        image = frame if isinstance(frame, av.VideoFrame) else for_encoding(frame)
        if not self.count:
            codec = self.stream.codec_context
            codec.height, codec.width = image.height, image.width
        seconds = self.count * self.step if time is None else time
        self.last_tick = max(round(seconds / _TICK), self.last_tick + 1)
        image.pts, image.time_base = self.last_tick, _TICK
        self.count += 1
        self.container.mux(self.stream.encode(image))
