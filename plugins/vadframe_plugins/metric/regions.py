"""RBDC and TBDC, from Ramachandra and Jones, "Street Scene" (WACV 2020)."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from vadframe import Outcome, Stage
from vadframe.arrays import Floats, Ints
from vadframe_plugins.metric.tally import Figures, Tally, area, ratio

REGIONS_PER_FOUND = 10
"""A track is found once a tenth of its regions are."""


class Steps(NamedTuple):
    """How a count changes as the threshold falls to each level."""

    frames: Ints
    levels: Floats
    amounts: Ints


class Detections(NamedTuple):
    """One clip at every threshold."""

    frames: Ints
    false: Steps
    targets: dict[str, Ints]
    """The frame of each true region ("rbdc") and the first frame of each track ("tbdc")."""
    found: dict[str, Steps]
    linked: bool
    """Whether the tracks were made from masks."""


class Regions(Stage):
    """The area under the found rate against false regions per frame, from 0 to 1.

    Components merge as the threshold falls, so neither count only grows. The curve's height at x
    is the best found rate of any threshold that makes at most x false regions per frame.
    """

    def summarise(self, outcome: Outcome) -> Detections | None:
        truth, kept = outcome.truth, outcome.truth.evaluated
        if outcome.maps is None or (truth.masks is None and truth.tracks is None) or not kept.any():
            return None
        # numba and OpenCV are slow to import, and frame labels alone need neither.
        from vadframe_plugins.metric.sweep import detection_steps
        from vadframe_plugins.metric.true_regions import from_masks, from_tracks

        maps = iter(outcome.maps)
        first = next(maps)
        if truth.tracks is not None:
            places = from_tracks(truth.tracks, len(kept), first.shape)
        elif truth.masks is not None:
            places = from_masks(truth.masks())
        false, found, region_frames = [], [], []
        tracks: list[int] = []
        for frame, (heat, place) in enumerate(zip(chain([first], maps), places, strict=True)):
            if kept[frame]:
                levels, what, amounts = detection_steps(heat, place)
                own = what > 0
                false.append(
                    (np.full(len(what), frame, np.int32)[~own], levels[~own], amounts[~own])
                )
                found.append((len(tracks) + what[own] - 1, levels[own], amounts[own]))
                region_frames += [frame] * len(place.tracks)
                tracks += place.tracks.tolist()

        frame_of = np.array(region_frames, np.int64)
        _, first_region, track_of = np.unique(tracks, return_index=True, return_inverse=True)
        region, levels, amounts = map(np.concatenate, zip(*found, strict=True))
        starts = frame_of[first_region]
        return Detections(
            np.flatnonzero(kept),
            Steps(*map(np.concatenate, zip(*false, strict=True))),
            {"rbdc": frame_of, "tbdc": starts},
            {
                "rbdc": Steps(frame_of[region], levels, amounts),
                "tbdc": _track_steps(
                    track_of[region], levels, amounts, np.bincount(track_of), starts
                ),
            },
            linked=truth.tracks is None,
        )

    def combine(self, summaries: Sequence[Detections | None]) -> Figures:
        if reason := _why_not(summaries):
            return {"rbdc": reason, "tbdc": reason}
        curves = _curves([clip for clip in summaries if clip], Tally())
        return {key: float(_area(*curve)[0]) for key, curve in curves.items()}

    def resample(
        self, summaries: Sequence[Detections | None], units: Sequence[Ints], counts: Floats
    ) -> dict[str, Floats]:
        if _why_not(summaries):
            return {}
        tally = Tally([unit for unit, clip in zip(units, summaries, strict=True) if clip], counts)
        curves = _curves([clip for clip in summaries if clip], tally)
        return {key: _area(*curve) for key, curve in curves.items()}

    def curves(self, summaries: Sequence[Detections | None]) -> dict[str, tuple[Floats, Floats]]:
        if _why_not(summaries):
            return {}
        curves = _curves([clip for clip in summaries if clip], Tally())
        return {
            key: (np.append(np.repeat(x[0], 2)[1:], 1.0), np.repeat(y[0], 2))
            for key, (x, y) in curves.items()
        }

    def notes(self, summaries: Sequence[Detections | None]) -> list[str]:
        clips = [clip for clip in summaries if clip]
        notes = []
        if tracks := sum(len(clip.targets["tbdc"]) for clip in clips if clip.linked):
            notes.append(
                f"The data set has no tracks: TBDC uses {tracks} made by linking the masks' "
                "components over time."
            )
        if 0 < len(clips) < len(summaries):
            notes.append(
                f"Pixel and region figures cover the {len(clips)} of {len(summaries)} test clips "
                "whose labels give places."
            )
        return notes


def _why_not(summaries: Sequence[Detections | None]) -> str | None:
    if not any(summaries):
        return "It needs heat maps, and pixel masks or tracks."
    if not any(len(clip.targets["rbdc"]) for clip in summaries if clip):
        return "No evaluated frame has a true region."
    return None


def _track_steps(track: Ints, levels: Floats, amounts: Ints, lengths: Ints, starts: Ints) -> Steps:
    """The steps of regions being found, as steps of their tracks being found."""
    order = np.lexsort((-levels, track))
    track, levels, amounts = track[order], levels[order], amounts[order]
    running = amounts.cumsum()
    after = running - (running - amounts)[np.searchsorted(track, track)]
    was, now = (count * REGIONS_PER_FOUND >= lengths[track] for count in (after - amounts, after))
    changed = was != now
    return Steps(starts[track[changed]], levels[changed], np.where(now[changed], 1, -1))


def _curves(clips: Sequence[Detections], tally: Tally) -> dict[str, tuple[Floats, Floats]]:
    """Rising false regions per frame, up to 1, and the best found rate so far: (draws, levels)."""
    frames = [clip.frames for clip in clips]
    false = list(zip(*(clip.false for clip in clips), strict=True))
    found = {
        key: list(zip(*(clip.found[key] for clip in clips), strict=True)) for key in clips[0].found
    }
    levels = Tally().levels(np.concatenate([[np.inf], *false[1], *found["rbdc"][1]]))
    # Most thresholds make far too many false regions to matter, in any draw.
    overall = Tally().reaching(levels, *false)[0] / sum(map(len, frames))
    levels = tally.levels(levels[overall <= (1 if tally.units is None else 3)])

    rate = ratio(tally.reaching(levels, *false), tally.total(frames)[:, None])
    order = np.argsort(rate, axis=1, kind="stable")
    x = np.take_along_axis(rate, order, axis=1)
    curves = {}
    for key, steps in found.items():
        targets = tally.total([clip.targets[key] for clip in clips])
        y = np.take_along_axis(ratio(tally.reaching(levels, *steps), targets[:, None]), order, 1)
        curves[key] = np.minimum(x, 1), np.maximum.accumulate(y, axis=1)
    return curves


def _area(x: Floats, y: Floats) -> Floats:
    return area(np.diff(x, append=1), y)
