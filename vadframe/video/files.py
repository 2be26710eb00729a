"""Video files."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from vadframe.arrays import Array, Floats, Ints
from vadframe.errors import UserError
from vadframe.video import decoding
from vadframe.video.clip import Frame
from vadframe.video.damage import screened
from vadframe.video.packets import container_of, demux, list_packets
from vadframe.video.pictures import check_same_shape
from vadframe.video.stored import Store
from vadframe.video.timeline import Timeline, timeline_of

RATE_PACKETS = 250
"""How many packets are read on opening, to measure the frame rate."""
SEEK_PACKETS = 500
"""Reading past fewer packets than this is as quick as seeking."""
THREADED_PIXELS, THREADED_BYTES = 640 * 480, 3000
"""Smaller frames decode faster than they can be handed between threads."""
MOST_THREADS = 16


class VideoStore(Store):
    def __init__(self, path: Path, fps: float | None) -> None:
        """`fps` counts only for a bare stream that states no rate."""
        self._label, self._path = str(path), path.absolute()
        self._options = decoding.SAFE_OPTIONS | ({"framerate": str(fps)} if fps else {})
        with self._opened() as stream:
            beginning = _read_timeline(stream, RATE_PACKETS)
            self._reordered = stream.codec_context.reorder_depth > 0
        self.fps, self._bytes = beginning.fps, self._path.stat().st_size
        if len(beginning.numbers) < RATE_PACKETS:
            self._timeline = beginning
        with self._opened() as stream:
            image = next(_decoded(stream, demux(stream)), None)
        if image is None or not len(beginning.times):
            raise UserError(f"{path} has no frame that can be decoded.")
        self._turns, self.deep = decoding.quarter_turns(image), decoding.is_deep(image)
        self.width, self.height = decoding.upright_size(image, self._turns)

    def __len__(self) -> int:
        return len(self._timeline.times)

    def times(self) -> Floats:
        return self._timeline.times

    def key_frames(self) -> Ints:
        return self._timeline.numbers[self._timeline.packets.is_key]

    def read(self, start: int, stop: int, notes: list[str], threads: int) -> Iterator[Frame]:
        times = self.times()
        if self._timeline.packets.truncated and stop == len(times):
            notes.append(
                f"the file is truncated, or its header is wrong: it ends after {len(times)} "
                f"frames ({times[-1]:.1f} s)"
            )
        small = self.width * self.height <= THREADED_PIXELS
        quick = small and self._bytes <= THREADED_BYTES * len(times)
        flawed, threads = False, 1 if quick else min(threads, MOST_THREADS)
        for number, image, cut in self._images(start, stop, threads):
            if cut and not flawed:
                flawed = True
                notes.append(
                    f"a bad packet before frame {number} may leave flaws up to the next key frame"
                )
            yield Frame(number, float(times[number]), decoding.renderer(image, self._turns), cut)

    def pixels(self, number: int) -> Array | None:
        [(_, image, _)] = self._images(number, number + 1, 1)
        return None if image is None else decoding.deep_pixels(image, self._turns)

    def content(self) -> Iterator[bytes]:
        with self._path.open("rb", buffering=0) as file:
            yield from iter(partial(file.read, 2**18), b"")

    @cached_property
    def _timeline(self) -> Timeline:
        with self._opened() as stream:
            return _read_timeline(stream)

    def _images(
        self, start: int, stop: int, threads: int
    ) -> Iterator[tuple[int, av.VideoFrame | None, bool]]:
        """Each of these frames, or None if it is damaged, and whether it is a cut."""
        if start >= stop:
            return
        decoded = self._threaded_while_sound(start, threads)
        first_size = self.width, self.height
        for number, image, cut in screened(self._without_gaps(decoded, start)):
            if number >= start:
                if image:
                    size = decoding.upright_size(image, self._turns)
                    check_same_shape(f"{self._label}: frame {number}", size, first_size)
                yield number, image, cut
            if number + 1 >= stop:
                return

    def _without_gaps(
        self, numbered: Iterable[tuple[int, av.VideoFrame]], start: int
    ) -> Iterator[tuple[int, av.VideoFrame | None]]:
        """Every number once, with None for a frame that the decoder did not give."""
        wanted = None
        for number, image in chain(numbered, [(len(self), None)]):
            wanted = min(number, start) if wanted is None else wanted
            yield from ((lost, None) for lost in range(wanted, min(number, len(self))))
            if wanted <= number < len(self):
                yield number, image
            wanted = max(wanted, number + 1)

    def _threaded_while_sound(
        self, start: int, threads: int
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Threads conceal damage differently each time, so only one goes on past any."""
        last = None
        for number, image in self._numbered(start, threads) if threads > 1 else ():
            if image.is_corrupt or last not in (None, number - 1):
                break
            yield number, image
            last = number
        if last != len(self) - 1:
            yield from self._numbered(start if last is None else max(start, last + 1), 1)

    def _numbered(self, start: int, threads: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames that decode, with their numbers, from a little before `start`."""
        line = self._timeline
        keys = np.flatnonzero(line.packets.is_key & (np.maximum.accumulate(line.numbers) <= start))
        # The last key frame will do if it is a whole picture. Whether it ends a flaw stays unknown.
        order_is_known = not (line.in_decoding_order and self._reordered)
        if len(keys) > 1 and order_is_known and (key := line.numbers[keys[-1]]) < start:
            with closing(self._numbered_from(int(keys[-1]), threads)) as frames:
                for number, image in islice(frames, 1):
                    if number == key and image.pict_type == PictureType.I and not image.is_corrupt:
                        yield from chain([(number, image)], frames)
                        return
        # Two key frames back: a gradual refresh is whole, and AVI's order is known, only by then.
        yield from self._numbered_from(int(keys[-2]) if len(keys) > 1 else 0, threads)

    def _numbered_from(
        self, first: int, threads: int
    ) -> Generator[tuple[int, av.VideoFrame], None, None]:
        """The same, from this packet on."""
        line = self._timeline
        with self._opened_at(first) as (stream, packets):
            codec = stream.codec_context
            codec.thread_count, codec.thread_type = threads, "AUTO"
            # Without true timestamps, a frame may be shown this much earlier than its packet comes.
            slack = codec.reorder_depth if line.in_decoding_order else 0
            # Not every decoder notices that a truncated file's last packet is incomplete.
            whole = line.numbers[first : -1 if line.packets.is_corrupt[-1] else None]
            number = -1
            for image in _decoded(stream, map(_tagged, packets, whole)):
                if image.pts is not None and image.pts >= 0:
                    earliest = image.pts - (0 if image.key_frame else slack)
                    number = max(number + 1, earliest) if slack else earliest
                    yield number, image

    @contextmanager
    def _opened_at(self, first: int) -> Iterator[tuple[av.VideoStream, Iterator[decoding.Packet]]]:
        """The track, and its packets from this one on."""
        listed = self._timeline.packets
        position = int(listed.positions[first])
        if first > SEEK_PACKETS and listed.positions[first - 1] < position:
            with self._opened() as stream:
                # Seeking in MPEG-TS lands late, so aim early and look where it came down.
                with suppress(av.FFmpegError):
                    early = int(listed.stamps[first - SEEK_PACKETS // 2])
                    container_of(stream).seek(early, stream=stream)
                packets = dropwhile(lambda packet: (packet.pos or 0) < position, demux(stream))
                packet = next(packets, None)
                if packet is not None and packet.pos == position:
                    yield stream, chain([packet], packets)
                    return
        with self._opened() as stream:
            yield stream, islice(demux(stream), first, None)

    @contextmanager
    def _opened(self) -> Iterator[av.VideoStream]:
        try:
            # Without "file:", a name such as 10:00.mp4 is taken for a protocol.
            container = av.open(f"file:{self._path}", options=self._options)
        except av.FFmpegError as error:
            raise UserError(f"{self._label} {self._why_unreadable()}.") from error
        with container:
            yield decoding.video_stream(container, self._label)

    def _why_unreadable(self) -> str:
        try:
            with self._path.open("rb") as file:
                head = file.read(8)
        except OSError as error:
            return f"cannot be read: {error.strerror}"
        if not head:
            return "is empty"
        if head[4:] == b"ftyp":
            return (
                "has lost its index (the moov atom), which an MP4 or MOV gets last: the recording "
                "or the copy did not finish. Copy it again, or rebuild it with a tool like untrunc"
            )
        return "is not a video in a format that vadframe reads"


def _read_timeline(stream: av.VideoStream, limit: int | None = None) -> Timeline:
    tick = float(stream.time_base or 0)
    return timeline_of(list_packets(stream, limit), tick, decoding.stated_rates(stream))


def _tagged(packet: decoding.Packet, number: int) -> decoding.Packet:
    """The decoder hands a packet's timestamp on to its frame, so it can carry the number."""
    packet.pts = int(number)
    return packet


def _decoded(stream: av.VideoStream, packets: Iterable[decoding.Packet]) -> Iterator[av.VideoFrame]:
    for packet in chain(packets, [None]):
        yield from filter(None, decoding.decode(stream, packet))
