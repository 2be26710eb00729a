"""aad-motion beside a plain script."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import Row, side_by_side
from sklearn.metrics import roc_auc_score

import vadframe
from vadframe.arrays import Bytes, Floats
from vadframe.street import Street


def plain_pooled_flow(frames: Bytes) -> Iterator[Floats]:
    """For sides that are multiples of 4. The first a frame take the third's field."""
    for number, (earlier, later) in enumerate(zip(frames, frames[2:], strict=False)):
        flow = cv2.calcOpticalFlowFarneback(earlier, later, None, 0.5, 3, 15, 5, 5, 1.2, 0)
        means = cv2.resize(flow, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        longest = means[::2, ::2]
        for block in (means[::2, 1::2], means[1::2, ::2], means[1::2, 1::2]):
            longer = cv2.magnitude(*cv2.split(block)) > cv2.magnitude(*cv2.split(longest))
            longest = np.where(longer[..., None], block, longest)
        yield from [longest.astype(np.float64)] * (1 if number else 3)


def plain_aad(normal: Iterable[Bytes], tests: Iterable[Bytes], k: float = 3) -> list[Floats]:
    """AAD's motion half in OpenCV and NumPy. It shares no code with ours: tests rely on that."""

    def learn(x: Floats, count: Any, mean: Any, variance: Any) -> tuple[Any, Any, Any]:
        count = count + 1
        new_mean = mean + (x - mean) / count
        squares = (count - 2) * variance + (x - new_mean) * (x - mean)
        return count, new_mean, squares / np.maximum(count - 1, 1)

    fitted = 0, 0.0, 0.0
    for frames in normal:
        for x in plain_pooled_flow(frames):
            fitted = learn(x, *fitted)
    results = []
    for frames in tests:
        (count, mean, variance), scores = fitted, []
        for x in plain_pooled_flow(frames):
            z = np.abs(x - mean) / np.sqrt(variance + 1e-6)
            worst = np.maximum(z[..., :1], z[..., 1:])
            scores.append(worst.max())
            count = np.where(worst > k, np.maximum(count / 2, 2), count)
            count, mean, variance = learn(x, count, mean, variance)
        results.append(np.array(scores))
    return results


def plain_auc(folder: Path) -> float:
    def clips(split: str) -> Iterator[Bytes]:
        for clip in sorted(folder.glob(f"{split}/{split}[0-9][0-9][0-9]")):
            yield np.stack([cv2.imread(str(file), 0) for file in sorted(clip.glob("[0-9]*.tif"))])

    scores = plain_aad(clips("Train"), clips("Test"))
    spans = re.findall(r"(\d+):(\d+)", (folder / "Test/UCSDped2.m").read_text())
    labels = [
        int(first) <= number <= int(last)
        for clip, (first, last) in zip(scores, spans, strict=True)
        for number in range(1, len(clip) + 1)
    ]
    return float(roc_auc_score(labels, np.concatenate(scores)))


def files_to_metrics(folder: Path) -> Row:
    found = {}

    def ours() -> None:
        run = vadframe.run("aad-motion", folder, jobs=1, cache=False, pixel_metrics=False)
        found["ours"] = run.metrics["frame_auc"]

    def peer() -> None:
        found["peer"] = plain_auc(folder)

    cv2.setNumThreads(1)
    warm = Street(seconds=1, width=96).frames
    vadframe.fit("aad-motion", warm, jobs=1, cache=False, set={"alarm.rate": 0.5}).score(warm)
    times = side_by_side(ours, peer, repeats=1)
    note = f"frame AUC {found['ours']:.3f} and {found['peer']:.3f}"
    return Row("`aad-motion` on Ped2, files to metrics", "OpenCV and NumPy", *times, 3, note)


def rows() -> Iterator[Row]:
    if root := os.environ.get("VADFRAME_DATA"):
        yield files_to_metrics(Path(root, "UCSD_Anomaly_Dataset.v1p2/UCSDped2"))
