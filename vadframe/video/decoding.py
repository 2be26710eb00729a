"""PyAV's side of reading, shared by files and live sources."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from vadframe.arrays import Array
from vadframe.errors import UserError
from vadframe.video import yuv
from vadframe.video.clip import Picture, View
from vadframe.video.pictures import MAX_PIXELS, check_size, picture_of

# Left to itself, FFmpeg follows playlists to other files and hosts, and shows text as a video.
CONTAINERS = "mov,avi,matroska,mpegts,mpeg,asf,flv,ogg,mxf,nut,yuv4mpegpipe,dhav,gif,mpjpeg"
BARE_STREAMS = "h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe"
SAFE_OPTIONS = {"format_whitelist": f"{CONTAINERS},{BARE_STREAMS}", "max_pixels": str(MAX_PIXELS)}

Packet: TypeAlias = "av.Packet[av.VideoStream]"

_per_thread = threading.local()


def video_stream(container: InputContainer, label: str) -> av.VideoStream:
    """The main video track, wherever it comes among sound and cover art."""
    stream = container.streams.best("video")
    if (
        not isinstance(stream, av.VideoStream)
        or stream.disposition.attached_pic in stream.disposition
    ):
        raise UserError(f"{label} has no video track.")
    if (codec := stream.codec_context) is None:
        raise UserError(f"{label} uses a video codec that FFmpeg cannot decode.")
    if codec.width:
        check_size(label, codec.width, codec.height)
    codec.options, codec.thread_count = {"max_pixels": str(MAX_PIXELS)}, 1
    if codec.name == "mjpeg":  # It would pass off half a picture as whole.
        codec.options["err_detect"] = "explode"
    return stream


def stated_rates(stream: av.VideoStream) -> list[float]:
    return [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]


def decode(stream: av.VideoStream, packet: Packet | None) -> Sequence[av.VideoFrame | None]:
    """The frames that are ready after this packet, or after the last. A bad packet gives None."""
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return [None]


def quarter_turns(image: av.VideoFrame) -> int:
    """How far to turn a frame anticlockwise to stand it upright, which PyAV leaves to us."""
    return round(image.rotation / 90) % 4


def upright_size(image: av.VideoFrame, turns: int) -> tuple[int, int]:
    return (image.height, image.width) if turns % 2 else (image.width, image.height)


def is_deep(image: av.VideoFrame) -> bool:
    """Deep grey is a sensor's raw range. Deep colour, such as 10-bit H.265, is a plain picture."""
    return image.format.name.startswith("gray") and image.format.components[0].bits > 8


def deep_pixels(image: av.VideoFrame, turns: int) -> Array:
    return np.rot90(_converted(image, "gray16le"), turns)


def renderer(image: av.VideoFrame | None, turns: int) -> Callable[[View], Picture | None]:
    if image is None:
        return lambda view: None
    return partial(_render, image, turns)


def _render(image: av.VideoFrame, turns: int, view: View) -> Picture:
    """Scale first and turn afterwards, when there are few pixels left."""
    for _ in range(turns):
        x0, y0, x1, y1 = view.crop
        view = replace(view, width=view.height, height=view.width, crop=(1 - y1, x0, 1 - y0, x1))
    if image.format.name in yuv.LAYOUTS:
        picture = yuv.picture_from_planes(image, view)
    elif image.format.name.startswith("gray"):
        picture = picture_of(_converted(image, "gray16le" if is_deep(image) else "gray"), view)
    else:
        picture = picture_of(_converted(image, "rgb24"), view)
    if not turns:
        return picture
    return Picture(*(np.rot90(part, turns).copy() for part in picture if part is not None))


def converter() -> VideoReformatter:
    """This thread's: one is slow to set up, and not safe to share."""
    if not hasattr(_per_thread, "converter"):
        _per_thread.converter = VideoReformatter()
    own: VideoReformatter = _per_thread.converter
    return own


def _converted(image: av.VideoFrame, layout: str) -> Array:
    return converter().reformat(image, format=layout, threads=1).to_ndarray()
