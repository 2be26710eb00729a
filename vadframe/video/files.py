"""Video files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import av
import numpy as np

from vadframe.arrays import Array
from vadframe.errors import UserError
from vadframe.video import decoding
from vadframe.video.clip import Frame, View
from vadframe.video.pictures import check_same_shape
from vadframe.video.stored import Store
from vadframe.video.timeline import Timeline, packets_of, read_timeline

RATE_PACKETS = 250
"""How many packets are read on opening, to measure the frame rate."""


class VideoStore(Store):
    def __init__(self, path: Path, fps: float | None) -> None:
        self._label, self._path = str(path), path.absolute()
        with self._opened() as stream:
            self._stated_count = stream.frames
            start = read_timeline(stream, RATE_PACKETS)
        self.fps = start.fps
        if len(start.numbers) < RATE_PACKETS:
            self._timeline = start
        with self._opened() as stream:
            image = next(_decoded(stream, packets_of(stream)), None)
        if image is None:
            raise UserError(f"{path} has no frame that can be decoded.")
        self._turns, self.deep = decoding.quarter_turns(image), decoding.is_deep(image)
        self.width, self.height = decoding.upright_size(image, self._turns)

    def __len__(self) -> int:
        return len(self._timeline.times)

    def read(self, start: int, stop: int, notes: list[str]) -> Iterator[Frame]:
        times = self._timeline.times
        for number, image in self._images(start, stop):
            render = _damaged if image is None else partial(decoding.render, image, self._turns)
            yield Frame(number, float(times[number]), render)

    def pixels(self, number: int) -> Array | None:
        [(_, image)] = self._images(number, number + 1)
        return None if image is None else decoding.deep_pixels(image, self._turns)

    def content(self) -> Iterator[bytes]:
        with self._path.open("rb", buffering=0) as file:
            yield from iter(partial(file.read, 2**18), b"")

    @cached_property
    def _timeline(self) -> Timeline:
        with self._opened() as stream:
            return read_timeline(stream)

    def _images(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame | None]]:
        """Each of these frames once, in order, with None for one that the decoder did not give."""
        wanted = start
        if start < stop:
            for number, image in self._numbered(start):
                yield from ((lost, None) for lost in range(wanted, min(number, stop)))
                if wanted <= number < stop:
                    size = decoding.upright_size(image, self._turns)
                    check_same_shape(
                        f"{self._label}: frame {number}", size, (self.width, self.height)
                    )
                    yield number, None if image.is_corrupt else image
                wanted = max(wanted, number + 1)
                if wanted >= stop:
                    return
        yield from ((lost, None) for lost in range(wanted, stop))

    def _numbered(self, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames that decode, from the key frame before `start`."""
        line = self._timeline
        with self._opened() as stream:
            # In AVI a frame may be shown this many places earlier than its packet comes.
            slack = stream.codec_context.reorder_depth if line.in_decoding_order else 0
            keys = line.keys[(line.numbers[line.keys] <= start)]
            first = int(keys[-2 if slack else -1]) if len(keys) > 1 else 0

            def tagged() -> Iterator[av.Packet[av.VideoStream]]:
                packets = islice(packets_of(stream), first, None)
                for packet, number in zip(packets, line.numbers[first:], strict=False):
                    packet.pts = int(number)  # The decoder hands it on to the frame.
                    yield packet

            number = -1
            for image in _decoded(stream, tagged()):
                if image.pts is not None and image.pts >= 0:
                    least = image.pts - (0 if image.key_frame else slack)
                    number = max(number + 1, least) if slack else least
                    yield number, image

    @contextmanager
    def _opened(self) -> Iterator[av.VideoStream]:
        try:
            # Without "file:", a name such as 10:00.mp4 is taken for a protocol.
            container = av.open(
                f"file:{self._path}", options=decoding.SAFE_OPTIONS, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise UserError(f"{self._label} {self._why_unreadable()}.") from error
        with container:
            stream = decoding.video_stream(container, self._label)
            stream.codec_context.thread_count = 1
            yield stream

    def _why_unreadable(self) -> str:
        with self._path.open("rb") as file:
            head = file.read(8)
        if not head:
            return "is empty"
        if head[4:] == b"ftyp":
            return (
                "has lost its index (the moov atom), which an MP4 or MOV gets last: the recording "
                "or the copy did not finish. Copy it again, or rebuild it with a tool like untrunc"
            )
        return "is not a video in a format that vadframe reads"


def _decoded(
    stream: av.VideoStream, packets: Iterator[av.Packet[av.VideoStream]]
) -> Iterator[av.VideoFrame]:
    for packet in packets:
        yield from decoding.decode(stream, packet)
    yield from decoding.decode(stream, None)


def _damaged(view: View) -> None:
    return None
