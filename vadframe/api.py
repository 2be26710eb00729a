"""The Python functions for one's own footage."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vadframe import model_file
from vadframe.arrays import Bytes, Floats
from vadframe.chunk import per_pixel
from vadframe.engine import inputs
from vadframe.engine.parts import Part
from vadframe.engine.pipeline import build_parts
from vadframe.engine.runtime import Runtime
from vadframe.errors import UserError
from vadframe.fitting import fit_method
from vadframe.method import Method
from vadframe.recipe import Overrides, RecipeSource, load_recipe
from vadframe.recipe.resolving import choose
from vadframe.video.clip import Clip
from vadframe.video.listing import refuse_data_sets
from vadframe.video.opening import Footage, find_clips, open_clip

_FLOW_CHUNK = 32


def fit(
    recipe: RecipeSource,
    clips: Footage | Iterable[Footage],
    *,
    set: Overrides = None,
    seed: int = 0,
    fps: float | None = None,
    jobs: int | None = None,
    cache: bool | Path = True,
    progress: bool = False,
) -> Method:
    """Learn what is normal from videos, folders, or uint8 arrays (T, H, W) or RGB (T, H, W, 3).

    `recipe` is a name, a YAML file or a dict, and `set` overrides its values, as in
    `{"model.components": 60}`. `fps` is the rate of arrays and folders of frames.
    """
    resolved = load_recipe(recipe, set)
    build_parts(resolved)  # A missing extra is reported before the footage is listed.
    footage = _open_all(clips, fps)
    with Runtime(jobs, cache, progress) as runtime:
        method = fit_method(resolved, footage, seed, runtime)
    method.jobs, method.cache = jobs, cache
    return method


def load(path: str | os.PathLike[str], *, set: Overrides = None) -> Method:
    """Open a saved model. `set` can change its alarm settings, as in `{"alarm.rate": 0.01}`."""
    try:
        with Path(path).open("rb") as file:
            method = Method(**model_file.unpack(file, os.fspath(path)))
    except OSError as error:
        raise UserError(f"cannot open the model {path}: {error.strerror}") from error
    return method.with_alarm(set) if set else method


def optical_flow(
    frames: Bytes,
    flow: str | Mapping[str, Any] = "robust",
    *,
    jobs: int | None = None,
    **params: Any,
) -> Floats:
    """float32 (T - lag, H, W, 2) as (dx, dy), from uint8 frames (T, H, W) or RGB (T, H, W, 3).

    Field i runs from frame i to frame i + lag. `flow` is written as in a recipe, and keywords are
    its parameters: `optical_flow(frames, "farneback", lag=2)`.
    """
    part = Part("flow", choose("flow", flow, params))
    frames = np.asarray(frames)
    if frames.dtype != np.uint8 or frames.ndim < 3 or frames.shape[3:] not in ((), (3,)):
        raise UserError(
            "frames must be uint8, (T, H, W) or (T, H, W, 3), "
            f"but are {frames.dtype} with shape {frames.shape}"
        )
    lag = sum(inputs.flow_window(part))
    fields = np.empty((max(0, len(frames) - lag), *frames.shape[1:3], 2), np.float32)

    def estimate(start: int) -> None:
        some = _as_needed(frames[start : start + size + lag], "rgb" in part.needs)
        with part.blame():
            found = inputs.estimate(part, some)
        fields[start : start + size] = per_pixel(found, inputs.stride(part), frames.shape[1:3])

    with Runtime(1 if part.stateful else jobs, cache=False) as runtime:
        size = int(np.clip(np.ceil(len(fields) / runtime.jobs), 1, _FLOW_CHUNK))
        runtime.map(estimate, range(0, len(fields), size))
    return fields


def _as_needed(frames: Bytes, colour: bool) -> Bytes:
    if colour == (frames.ndim == 4):
        return np.ascontiguousarray(frames)
    conversion = cv2.COLOR_GRAY2RGB if colour else cv2.COLOR_RGB2GRAY
    return np.array([cv2.cvtColor(frame, conversion) for frame in frames], np.uint8)


def _open_all(clips: Footage | Iterable[Footage], fps: float | None) -> list[Clip]:
    single = isinstance(clips, Clip | np.ndarray | str | os.PathLike)
    sources: list[Any] = [clips] if single else list(clips)  # type: ignore[arg-type]
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    refuse_data_sets(paths)
    return [
        *(find_clips(paths, fps=fps) if paths else []),
        *(
            open_clip(source, fps=fps, name=None if isinstance(source, Clip) else f"array {nth}")
            for nth, source in enumerate(sources)
            if not isinstance(source, str | os.PathLike)
        ),
    ]
