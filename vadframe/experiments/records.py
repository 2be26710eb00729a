"""What a result depends on, as JSON: the data, the code and the machine."""

from __future__ import annotations

import platform
from datetime import UTC, datetime
from functools import cache
from typing import Any

import cv2
import numpy as np

import vadframe
from vadframe import registry
from vadframe.arrays import Bools
from vadframe.dataset import Dataset, Truth
from vadframe.engine.runtime import Runtime
from vadframe.experiments.names import distinct
from vadframe.experiments.options import Options
from vadframe.hashing import digest
from vadframe.sources import core_digest, installed_version, source_digest

_LIBRARIES = ("av", "numba", "numpy", "scikit-learn", "scipy")


def describe_data(dataset: Dataset, options: Options) -> dict[str, Any]:
    """Where a data set is, with hashes of its clips, its frame labels, and its masks and tracks."""
    truths = [dataset.truth[name] for name in sorted(dataset.truth)]
    with (
        Runtime(options.jobs, cache=False, progress=options.progress) as runtime,
        runtime.progress(f"checking {dataset.name}", None),
    ):
        clips = {split: _hashes(dataset, split, runtime) for split in ("train", "test")}
        places = runtime.map(_digest_places, truths)
    return {
        "folder": str(dataset.folder.absolute()),
        "layout": dataset.layout,
        "fps": options.fps,
        "pixel_metrics": options.pixel_metrics,
        "average_scenes": dataset.average_scenes,
        **clips,
        "labels": digest(*(flags for truth in truths for flags in _frame_labels(truth))),
        "places": digest(places),
    }


def _hashes(dataset: Dataset, split: str, runtime: Runtime) -> dict[str, str]:
    clips = [(scene, clip) for scene in dataset.scenes for clip in getattr(scene, split)]
    names = (f"{s.name}/{clip.name}" if dataset.scenes[1:] else clip.name for s, clip in clips)
    return dict(
        zip(distinct(names), runtime.map(lambda pair: pair[1].digest(), clips), strict=True)
    )


def _frame_labels(truth: Truth) -> tuple[Bools, Bools]:
    return truth.labels, ~truth.evaluated


def _digest_places(truth: Truth) -> str:
    masks = [digest(np.packbits(mask)) for mask in truth.masks()] if truth.masks else None
    return digest(masks, truth.tracks)


def describe_code() -> dict[str, Any]:
    """The code that every run depends on, whatever its recipe."""
    metrics = {
        entry.component.name: source_digest(entry) for entry in registry.components("metric")
    }
    return {"versions": _versions(), "metric_sources": metrics}


@cache
def _versions() -> dict[str, str]:
    return {
        "vadframe": vadframe.__version__,
        "vadframe_source": core_digest(),
        "python": platform.python_version(),
        "opencv": cv2.__version__,
        **{name: version for name in _LIBRARIES if (version := installed_version(name))},
    }


def describe_moment() -> dict[str, str]:
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": f"{platform.system()} {platform.machine()}",
    }
