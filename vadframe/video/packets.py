"""List a video's packets, and the signs that some are missing. Nothing is decoded."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from vadframe.arrays import Bools, Ints

MISSING = np.iinfo(np.int64).min
"""Stands for a timestamp or a position that a packet lacks."""

# These formats hold packets end to end, and FFmpeg skips silently over a part that it cannot parse.
_PACKED = ("matroska,webm", "avi", "flv")
_LONGEST_HEADER = 64
_AVI_CHUNK_HEADER = 8
_TS_UNITS = (188, 192, 204)


@dataclass(frozen=True)
class Packets:
    """One entry for each packet of the video track, in decoding order."""

    stamps: Ints
    """When it is shown, in the track's time base. AVI knows only when it is decoded."""
    decoding_stamps: Ints
    positions: Ints
    is_key: Bools
    is_hidden: Bools
    """Needed for decoding, but cut by the container's edit list."""
    is_corrupt: Bools
    follows_hole: Bools
    """Whether bytes before it belong to no packet."""
    truncated: bool


def container_of(stream: av.VideoStream) -> InputContainer:
    assert isinstance(stream.container, InputContainer)
    return stream.container


def demux(
    stream: av.VideoStream, *, every_track: bool = False
) -> Iterator[av.Packet[av.VideoStream]]:
    """The packets, as far as the file can be read."""
    container = container_of(stream)
    with suppress(av.FFmpegError):
        for packet in container.demux(list(container.streams) if every_track else stream):
            if packet.size:
                yield cast("av.Packet[av.VideoStream]", packet)


def list_packets(stream: av.VideoStream, limit: int | None = None) -> Packets:
    kind = stream.container.format.name
    packed = kind in _PACKED
    # AVI's timestamps count the packets read, so they slip after a hole. Its index does not.
    index = stream.index_entries if kind == "avi" else ()
    indexed = {entry.pos + _AVI_CHUNK_HEADER: entry.timestamp for entry in index}
    table = array("q")
    last_packets = {}
    count, read_up_to, hole = 0, None, False
    for packet in demux(stream, every_track=packed):
        last_packets[packet.stream_index] = packet
        position = packet.pos
        if packed and position is not None:
            read_up_to = position if read_up_to is None else read_up_to
            hole |= position - read_up_to > _LONGEST_HEADER
            read_up_to = max(read_up_to, position) + packet.size
        if packet.stream_index != stream.index:
            continue
        stamp = indexed.get(position or 0, packet.dts) if kind == "avi" else packet.pts
        table.extend([MISSING if n is None else n for n in (stamp, packet.dts, position)])
        table.extend((packet.is_keyframe, packet.is_discard, packet.is_corrupt, hole))
        count, hole = count + 1, False
        if count == limit:
            break
    columns = np.array(table, np.int64).reshape(-1, 7).T
    stamps, decoding_stamps, positions = columns[:3].copy()
    is_key, is_hidden, is_corrupt, follows_hole = columns[3:].astype(bool)
    end = max(
        (float((p.pts or 0) + (p.duration or 0)) * p.time_base for p in last_packets.values()),
        default=0,
    )
    if kind == "mpegts" and all((container_of(stream).size or 0) % unit for unit in _TS_UNITS):
        is_corrupt[-1:] = True
    truncated = count > 0 and bool(is_corrupt[-1] or _promises_more(stream, stamps, end))
    return Packets(
        stamps, decoding_stamps, positions, is_key, is_hidden, is_corrupt, follows_hole, truncated
    )


def _promises_more(stream: av.VideoStream, stamps: Ints, end: float) -> bool:
    """Whether the container expects more than was read. `end` is its longest track's, in s."""
    container = container_of(stream)
    step = np.ptp(stamps) / max(len(stamps) - 1, 1)
    match container.format.name.split(",")[0]:
        case "mov":
            return len(stream.index_entries) > len(stamps)
        case "avi":
            return bool(stream.frames > stamps.max() + max(1.5 * step, 2))
        case "matroska" | "flv":
            end = max(end, float((stamps.max() + step) * (stream.time_base or 0)))
            return (container.duration or 0) / av.time_base > end + 0.5
    return False
