"""Each frame's true regions, from a data set's tracks or else from its masks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vadframe.arrays import Bools, Ints

_NOTHING = np.zeros(0, np.int64)


class TrueRegions(NamedTuple):
    """One frame's regions as lists of pixels, since boxes may overlap."""

    y: Ints = _NOTHING
    x: Ints = _NOTHING
    region: Ints = _NOTHING
    """Which region each pixel belongs to, from 0."""
    tracks: Ints = _NOTHING
    """For each region, its track."""


def from_tracks(rows: Ints, frames: int, shape: tuple[int, ...]) -> Iterator[TrueRegions]:
    """Rows are frame, track, x0, y0, x1, y1. What lies outside the frame is cut off."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")].astype(np.int64)
    rows[:, 2:] = np.clip(rows[:, 2:], 0, [shape[1], shape[0]] * 2)
    rows = rows[(rows[:, 4:] > rows[:, 2:4]).all(axis=1)]
    for boxes in np.split(rows, np.searchsorted(rows[:, 0], np.arange(1, frames))):
        pixels = [
            np.mgrid[y0:y1, x0:x1, nth : nth + 1].reshape(3, -1)
            for nth, (x0, y0, x1, y1) in enumerate(boxes[:, 2:])
        ]
        y, x, region = np.hstack(pixels) if pixels else [_NOTHING] * 3
        yield TrueRegions(y, x, region, boxes[:, 1])


def from_masks(masks: Iterable[Bools]) -> Iterator[TrueRegions]:
    """A mask's 8-connected components.

    Each continues the track of the previous frame's component that it overlaps most, or starts one.
    """
    previous, previous_tracks, started = None, _NOTHING, 0
    for mask in masks:
        if not mask.any():
            previous = None
            yield TrueRegions()
            continue
        count, components = cv2.connectedComponents(mask.astype(np.uint8), connectivity=8)
        y, x = np.divmod(np.flatnonzero(mask), mask.shape[1])
        region = components[y, x].astype(np.int64) - 1
        tracks = started + np.arange(count - 1)
        started += count - 1
        if previous is not None:
            before = previous[y, x].astype(np.int64)
            overlaps = cross_table(region, before, count - 1, len(previous_tracks) + 1)
            shared = overlaps[:, 1:]
            tracks = np.where(shared.any(axis=1), previous_tracks[shared.argmax(axis=1)], tracks)
        previous, previous_tracks = components, tracks
        yield TrueRegions(y, x, region, tracks)


def cross_table(row: Ints, column: Ints, rows: int, columns: int) -> Ints:
    """(rows, columns): how often each pair occurs."""
    return np.bincount(row * columns + column, minlength=rows * columns).reshape(rows, columns)
