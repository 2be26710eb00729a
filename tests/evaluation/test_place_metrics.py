import gc
import pickle
import weakref
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from evaluation.cases import dataset_of, figures_of, placed_outcome, summaries_of
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from vadframe import Outcome, Truth, UserError
from vadframe.evaluation import combine, curves, summaries, summarise


def outcome(maps, masks, name="a", ignored=None):
    truth = Truth(masks.any(axis=(1, 2)), ignored, masks.__iter__)
    return Outcome(name, maps.max(axis=(1, 2)), truth, maps=maps)


def blank(frames):
    return np.zeros((frames, 20, 40), np.float32), np.zeros((frames, 20, 40), bool)


def brute_force(maps, tracks):
    """RBDC and TBDC by labelling every frame afresh at every threshold."""
    points = [(0, 0, 0)]
    for threshold in np.unique(maps[np.isfinite(maps)]):
        false, by_track = 0, defaultdict(list)
        for frame, heat in enumerate(maps):
            components, count = ndimage.label(heat >= threshold, np.ones((3, 3)))
            detections = components == np.arange(1, count + 1)[:, None, None]
            matched = np.zeros(count, bool)
            for _, track, x0, y0, x1, y1 in tracks[tracks[:, 0] == frame]:
                region = np.zeros(heat.shape, bool)
                region[y0:y1, x0:x1] = True
                iou = (detections & region).sum(axis=(1, 2)) / (detections | region).sum(
                    axis=(1, 2)
                )
                by_track[track].append((iou >= 0.1).any())
                matched |= iou >= 0.1
            false += (~matched).sum()
        regions = np.concatenate(list(by_track.values())).mean()
        whole = np.mean([np.mean(found) >= 0.1 for found in by_track.values()])
        points.append((false, regions, whole))
    # False regions per frame come in steps of one over the number of frames.
    heights = [np.max([p[1:] for p in points if p[0] <= x], axis=0) for x in range(len(maps))]
    return np.mean(heights, axis=0)


@pytest.mark.parametrize("seed", range(12))
def test_rbdc_and_tbdc_equal_brute_force(seed):
    case, tracks = placed_outcome(seed, cell=1 + seed % 3, boxes=seed % 2)
    figures = figures_of([case])
    assert [figures["rbdc"], figures["tbdc"]] == pytest.approx(brute_force(case.maps, tracks))


def test_regions_worked_case():
    maps, masks = blank(4)
    masks[:2, :5, :4] = masks[3, 10:15, 10:14] = True
    maps[0, 0, :2] = 9  # 2 of 20 pixels: IoU is exactly 0.1.
    maps[1, 0, 0] = 8  # 1 of 20 is too few, so this detection is false.
    maps[2, 0, 0] = maps[2, 1, 1] = 7  # Touching corners: one false detection.
    maps[3, 10:15, 10:14] = 6
    case = [outcome(maps, masks)]
    figures = figures_of(case)
    # Up to 2/4 false regions a frame, one region of three and one track of two are found.
    assert figures["rbdc"] == pytest.approx(0.5 * 1 / 3 + 0.5 * 2 / 3)
    assert figures["tbdc"] == pytest.approx(0.5 * 1 / 2 + 0.5 * 1)
    assert "TBDC uses 2 made by linking" in figures["notes"][0]
    curve = curves(dataset_of(case), summaries_of(case))["tbdc"]
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(0.75)


@pytest.mark.parametrize(("frames", "tbdc"), [(10, 1), (11, 0)])
def test_a_track_needs_a_tenth_of_its_regions(frames, tbdc):
    maps, masks = blank(frames)
    masks[:, :4, :4] = maps[0, :4, :4] = True
    assert figures_of([outcome(maps, masks)])["tbdc"] == tbdc


def test_a_perfect_map_scores_one_and_a_flat_one_nothing():
    flat, masks = blank(5)
    masks[1:, 3:8, 3:8] = True
    perfect = figures_of([outcome(masks.astype(np.float32), masks)])
    assert perfect["rbdc"] == perfect["tbdc"] == perfect["pixel_auc"] == 1
    assert figures_of([outcome(flat, masks)])["rbdc"] == 0


@pytest.mark.parametrize(("covered", "auc"), [(6, 1), (5, 0)])
def test_an_anomalous_frame_needs_forty_percent_of_its_pixels(covered, auc):
    maps, masks = blank(2)
    masks[0, 0, :15] = True
    maps[0, 0, :covered], maps[0, 9], maps[1, 5, 5] = 2, 3, 1
    assert figures_of([outcome(maps, masks)])["pixel_auc"] == auc


@pytest.mark.parametrize("seed", range(6))
def test_pixel_auc_equals_trying_every_threshold(seed):
    case, _ = placed_outcome(seed)
    scores = []
    for heat, mask in zip(case.maps, case.truth.masks(), strict=True):
        passed = [
            level
            for level in np.unique(heat)
            if not mask.any() or Fraction((heat[mask] >= level).sum(), mask.sum()) >= Fraction(2, 5)
        ]
        scores.append(max(*passed, -99))
    assert figures_of([case])["pixel_auc"] == pytest.approx(
        roc_auc_score(case.truth.labels, scores)
    )


def test_ignored_frames_and_clips_without_masks_change_nothing():
    case, _ = placed_outcome(3)
    masks = np.array(list(case.truth.masks()))
    longer = [np.concatenate([part, part[::-1, ::-1]]) for part in (case.maps, masks)]
    padded = outcome(*longer, ignored=np.arange(24) >= 12)
    unmasked = Outcome("b", np.arange(3.0), Truth(np.array([False, True, True])))
    plain, mixed = figures_of([case]), figures_of([unmasked, padded])
    for key in ("pixel_auc", "pixel_eer", "rbdc", "tbdc"):
        assert mixed[key] == pytest.approx(plain[key])
    assert any("1 of 2 test clips" in note for note in mixed["notes"])


@pytest.mark.parametrize(("budget", "passes"), [(2**28, 1), (100, 2)])
def test_maps_and_masks_are_made_once_if_they_fit(monkeypatch, budget, passes):
    case, _ = placed_outcome(0)
    expected, made = figures_of([case]), []

    class Maps:
        def __iter__(self):
            made.append("maps")
            return iter(case.maps)

    def masks():
        made.append("masks")
        return case.truth.masks()

    monkeypatch.setattr(summaries, "REMEMBERED_BYTES", budget)
    summary = summarise(replace(case, maps=Maps(), truth=replace(case.truth, masks=masks)))
    assert made.count("maps") == made.count("masks") == passes
    assert combine(dataset_of([case]), {"a": pickle.loads(pickle.dumps(summary))}) == expected


def test_masks_of_another_size_are_refused():
    maps, masks = blank(2)
    with pytest.raises(UserError, match="differ in size, 40 × 10 and 40 × 20"):
        summarise(outcome(maps, masks[:, :10]))


def test_a_clips_maps_are_freed_as_soon_as_it_is_summarised():
    painted = []

    def paint():
        for _ in range(3):
            heat = np.ones((4, 4), np.float32)
            painted.append(weakref.ref(heat))
            yield heat

    truth = Truth(np.ones(3, bool), masks=lambda: iter(np.ones((3, 4, 4), bool)))
    gc.disable()
    try:
        summarise(Outcome("clip", np.ones(3), truth, maps=paint()))
        assert [heat() for heat in painted] == [None] * 3
    finally:
        gc.enable()
