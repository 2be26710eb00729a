"""Each clip's scores, truth and thumbnails, as the JSON that the page's script draws."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from vadframe.arrays import Bools, Floats
from vadframe.engine.windows import batches
from vadframe.reporting.moments import spans
from vadframe.reporting.pictures import jpeg_uri, read_frames, shortcuts, view_of
from vadframe.reporting.study import Entry, Study
from vadframe.video.clip import Clip, View

if TYPE_CHECKING:
    from vadframe.engine.runtime import Runtime

# A whole report's allowance, shared among its data sets.
THUMBNAIL_BYTES = 7_000_000
POINTS = 200_000
CLIPS = 2_000
EVENTS = 4_000

_CLIP_POINTS, _CLIP_THUMBNAILS = 2_000, 300
_THUMBNAIL_WIDTH, _THUMBNAILS_A_TASK = 400, 40
_BYTES_A_PIXEL = 0.19


def timelines(study: Study, share: float, runtime: Runtime) -> list[dict[str, Any]]:
    """`share` is this data set's part of the allowance. Of too many clips, the highest are kept."""
    peaks = {
        name: np.max([e.scale(name).level(e.clips[name].scores) for e in study.entries], axis=0)
        for name in study.clips
    }
    kept = set(sorted(peaks, key=lambda name: -peaks[name].max())[: ceil(CLIPS * share)])
    names = [name for name in peaks if name in kept]
    lengths = [len(peaks[name]) for name in names]
    points = _shares(lengths, POINTS * share / (len(study.entries) + 1), _CLIP_POINTS)
    events = _shares(lengths, EVENTS * share / len(study.entries), _CLIP_THUMBNAILS)
    lines = [_timeline(study, *each) for each in zip(names, points, events, strict=True)]
    if not study.footage:
        return lines

    view = _thumbnail_view(study.footage[names[0]])
    affordable = THUMBNAIL_BYTES * share / (view.width * view.height * _BYTES_A_PIXEL)
    counts = _shares(lengths, affordable, _CLIP_THUMBNAILS)
    limit = int(THUMBNAIL_BYTES * share / sum(counts))

    def thumbnails(work: tuple[int, list[int]]) -> list[dict[str, Any]]:
        pictures = _thumbnails(study, study.footage[names[work[0]]], work[1], limit)
        advance(len(work[1]))
        return pictures

    chosen = [
        peak_frames(peaks[name], count, _worth_decoding(study, name, peaks[name]))
        for name, count in zip(names, counts, strict=True)
    ]
    work = [
        (nth, part)
        for nth, frames in enumerate(chosen)
        for part in batches(frames, _THUMBNAILS_A_TASK)
    ]
    with runtime.progress(f"Thumbnails of {study.name}", sum(map(len, chosen))) as advance:
        for (nth, _), pictures in zip(work, runtime.map(thumbnails, work), strict=True):
            lines[nth]["pictures"] += pictures
    return lines


def peak_frames(levels: Floats, count: int, allowed: Bools) -> list[int]:
    """The highest allowed frame in each of `count` equal stretches, so a spike has its picture."""
    stretches = (part[allowed[part]] for part in np.array_split(np.arange(len(levels)), count))
    return [int(frames[levels[frames].argmax()]) for frames in stretches if len(frames)]


def _worth_decoding(study: Study, name: str, levels: Floats) -> Bools:
    """Any frame, but in a slow video a quiet and normal one only if it is quick to reach."""
    if not len(quick := shortcuts(study.footage[name])):
        return np.ones(len(levels), bool)
    labels = study.clips[name].labels
    worth: Bools = (levels > 0.5) | (False if labels is None else labels)
    worth[[*quick, levels.argmax()]] = True
    return worth


def highest_of_each(values: Floats, step: int) -> Floats:
    """One point for every `step` frames, which keeps the spikes."""
    return np.maximum.reduceat(values, np.arange(0, len(values), step))


def _shares(lengths: Sequence[int], total: float, most: int) -> list[int]:
    """A total shared by length: at least one each, and no more than one a frame or than `most`."""
    rate = min(1, total / sum(lengths))
    return [min(max(int(length * rate), 1), most) for length in lengths]


def _timeline(study: Study, name: str, points: int, events: int) -> dict[str, Any]:
    scored = study.clips[name]
    step = ceil(len(scored.scores) / points)
    return {
        "name": name,
        "typed": shlex.quote(name),
        "frames": len(scored.scores),
        "step": step,
        "times": scored.times[::step].astype(float).round(2).tolist() if scored.fps else None,
        "labelled": scored.labels is not None,
        "truth": [[span.start, span.stop] for span in spans(scored.labels)],
        "ignored": [[span.start, span.stop] for span in spans(scored.ignored)],
        "notes": [*dict.fromkeys(note for e in study.entries for note in e.clips[name].notes)],
        "lanes": [_lane(entry, name, step, events) for entry in study.entries],
        "pictures": [],
    }


def _lane(entry: Entry, name: str, step: int, events: int) -> dict[str, Any]:
    scored = entry.clips[name]
    scores = highest_of_each(scored.scores, step)
    heights = entry.scale(name).level(scores) * 100
    strongest = sorted(scored.events, key=lambda event: -event.peak_score)[:events]
    lane = {
        "scores": [float(f"{score:.4g}") for score in scores.tolist()],
        "events": [[each.start, each.end + 1, each.why, each.peak_frame] for each in strongest],
        "threshold": scored.threshold,
    }
    if scored.threshold is not None:  # The page tells an alarm by a height over 50.
        heights = np.where(scores > scored.threshold, np.maximum(heights, 51), heights.clip(0, 50))
    return lane | {"heights": heights.round().astype(int).tolist()}


def _thumbnail_view(clip: Clip) -> View:
    return view_of(clip, min(max(clip.width, clip.height), _THUMBNAIL_WIDTH))


def _thumbnails(study: Study, clip: Clip, frames: list[int], limit: int) -> list[dict[str, Any]]:
    """Each with every method's peak box, in thousandths of the frame."""
    boxes = [entry.clips[clip.name].boxes for entry in study.entries]
    scale = 1000 / np.array([clip.width, clip.height] * 2)
    pictures = []
    with study.attempting(f"{clip.name} cannot be shown"):
        for at, pixels in read_frames(clip, frames, _thumbnail_view(clip)):
            places = [None if b is None else (b[at] * scale).astype(int).tolist() for b in boxes]
            pictures.append({"frame": at, "src": jpeg_uri(pixels, limit, 66), "boxes": places})
    return pictures
