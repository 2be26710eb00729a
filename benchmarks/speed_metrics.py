"""Metrics and their intervals, on generated scores and maps of UCSD Ped1's size."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from harness import Row, side_by_side
from sklearn.metrics import average_precision_score, roc_auc_score

from vadframe import Dataset, Outcome, Scene, Truth, open_clip
from vadframe.arrays import Bools, Floats
from vadframe.evaluation import combine, resample, summarise
from vadframe.evaluation.uncertainty import DRAWS

FRAMES, CELL, THRESHOLDS = 200, 9, 50


def rows() -> Iterator[Row]:
    yield _intervals()
    yield _regions()


def _dataset(outcomes: list[Outcome]) -> Dataset:
    clips = [open_clip(np.zeros((1, 8, 8), np.uint8), name=each.clip) for each in outcomes]
    truth = {each.clip: each.truth for each in outcomes}
    return Dataset("generated", Path(), "none", [Scene("scene", [], clips)], truth)


def _intervals() -> Row:
    random = np.random.default_rng(0)
    labels = np.arange(FRAMES) > random.integers(FRAMES, size=(36, 1))
    scores = random.normal(size=labels.shape) + labels * random.uniform(0, 3, (36, 1))
    outcomes = [Outcome(str(nth), scores[nth], Truth(labels[nth])) for nth in range(36)]
    dataset, summaries = _dataset(outcomes), {each.clip: summarise(each) for each in outcomes}
    aucs = []

    def loop() -> None:
        for drawn in random.integers(36, size=(DRAWS, 36)):
            aucs.append(roc_auc_score(labels[drawn].ravel(), scores[drawn].ravel()))
            average_precision_score(labels[drawn].ravel(), scores[drawn].ravel())

    times = side_by_side(lambda: resample(dataset, summaries), loop, repeats=1)
    spread = resample(dataset, summaries)["frame_auc"].std()
    note = f"standard error of the AUC {spread:.4f} and {np.std(aucs):.4f}"
    return Row("intervals of all frame metrics", "scikit-learn, AUC and AP", *times, note=note)


def _regions() -> Row:
    masks = np.zeros((FRAMES, 162, 243), bool)
    for frame in range(40, FRAMES):
        masks[frame, 60:95, frame : frame + 24] = True
    cells = masks[:, ::CELL, ::CELL]
    heat = np.random.default_rng(0).normal(size=cells.shape) + 2.5 * cells
    maps = heat.astype(np.float32).repeat(CELL, axis=1).repeat(CELL, axis=2)
    truth = Truth(masks.any(axis=(1, 2)), masks=masks.__iter__)
    outcome, rbdc = Outcome("0", heat.max(axis=(1, 2)), truth, maps=maps), {}

    def ours() -> None:
        rbdc["ours"] = combine(_dataset([outcome]), {"0": summarise(outcome)})["rbdc"]

    def peer() -> None:
        rbdc["peer"] = _rbdc_by_labelling(maps, masks)

    ours()  # compiles
    times = side_by_side(ours, peer, repeats=1)
    note = f"RBDC {rbdc['ours']:.3f} and {rbdc['peer']:.3f}"
    return Row("all metrics, every threshold", f"OpenCV, RBDC at {THRESHOLDS}", *times, note=note)


def _rbdc_by_labelling(maps: Floats, masks: Bools) -> float:
    """For masks of one region."""
    false, found = np.zeros((2, THRESHOLDS))
    for heat, mask in zip(maps, masks, strict=True):
        for nth, threshold in enumerate(np.linspace(5.5, 2.5, THRESHOLDS)):
            above = (heat >= threshold).view(np.uint8)
            count, components, stats, _ = cv2.connectedComponentsWithStats(above)
            shared = np.bincount(components[mask], minlength=count)[1:]
            matched = 10 * shared >= stats[1:, cv2.CC_STAT_AREA] + np.count_nonzero(mask) - shared
            false[nth] += np.count_nonzero(~matched)
            found[nth] += matched.any()
    heights = np.interp(np.arange(len(maps)), false, np.maximum.accumulate(found))
    return float(heights.mean() / masks.any(axis=(1, 2)).sum())
