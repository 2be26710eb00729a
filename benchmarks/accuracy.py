"""The figures of docs/results.md: accuracy.py [auc|alarms] [DATA ...] [RECIPE ...]

It needs $VADFRAME_DATA, a folder with UCSD_Anomaly_Dataset.v1p2, umn-scene1 and umn-scene3.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

import vadframe

SEEDED = ("thesis-d1", "thesis-d2", "thesis-perspective", "thesis-local")
WITHOUT_TORCH = (*SEEDED, "aad-motion", "aad-plus", "realtime")
FOLDERS = {
    "Ped1": "UCSD_Anomaly_Dataset.v1p2/UCSDped1",
    "Ped2": "UCSD_Anomaly_Dataset.v1p2/UCSDped2",
    "UMN1": "umn-scene1",
    "UMN3": "umn-scene3",
}
FIGURES = ("frame_eer", "frame_ap", "pixel_auc", "rbdc", "tbdc")


def dataset(name: str) -> vadframe.Dataset:
    return vadframe.open_dataset(Path(os.environ["VADFRAME_DATA"], FOLDERS[name]))


def print_row(*cells: object) -> None:
    texts = ("" if c is None else f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def half_auc(run: vadframe.Run, half: int) -> float:
    clips = run.clips[half::2]
    labels, scores = zip(*((clip.labels, clip.scores) for clip in clips), strict=True)
    return float(roc_auc_score(np.concatenate(labels), np.concatenate(scores)))


def auc(names: list[str], recipes: list[str]) -> None:
    print_row("Data", "Recipe", "Frame AUC", "95% interval", "Seed sd", "Odd", "Even", *FIGURES)
    for name in names:
        for recipe in recipes or (*WITHOUT_TORCH, "aad-detr", "accurate"):
            (row,) = vadframe.compare(
                recipe, dataset(name), seeds=5 if recipe in SEEDED else 1
            ).rows
            halves = [fmean(half_auc(run, half) for run in row.runs) for half in (0, 1)]
            interval = " to ".join(f"{end:.2f}" for end in row.intervals.get("frame_auc", ()))
            spread = row.metrics.get("seed_sd", {}).get("frame_auc")
            figures = (row.metrics[figure] for figure in FIGURES)
            print_row(
                name, f"`{recipe}`", row.metrics["frame_auc"], interval, spread, *halves, *figures
            )


def alarms(names: list[str], recipes: list[str]) -> None:
    """The default threshold on normal footage that the fit never saw, and on the test events."""
    print_row("Data", "Recipe", "Normal frames flagged", "Events found")
    for name in names:
        whole = dataset(name)
        (scene,) = whole.scenes
        halved = replace(whole, scenes=[replace(scene, train=scene.train[::2])])
        for recipe in recipes or WITHOUT_TORCH:
            run = vadframe.run(recipe, halved, pixel_metrics=False)
            method = run.method()
            normal = [method.score(clip).scores for clip in scene.train[1::2]]
            # UMN has one training clip, so the test clips' normal frames stand in.
            normal = normal or [clip.scores[~clip.labels] for clip in run.clips]
            flagged = np.mean(np.concatenate(normal) > method.threshold)
            print_row(name, f"`{recipe}`", f"{flagged:.2%}", f"{run.metrics['events_found']:.0%}")


if __name__ == "__main__":
    chosen = [word for word in sys.argv[2:] if word in FOLDERS]
    for table in (auc, alarms):
        if sys.argv[1:2] in ([], [table.__name__]):
            table(chosen or list(FOLDERS), [word for word in sys.argv[2:] if word not in FOLDERS])
