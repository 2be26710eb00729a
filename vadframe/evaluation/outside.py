"""Read another tool's scores, and line them up with a data set's frames."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from vadframe.arrays import Floats, Ints
from vadframe.dataset import Dataset, Truth
from vadframe.errors import UserError
from vadframe.spreadsheet import match_clip, read_table

Pad = Literal["start", "end", "both"]


class _Given(NamedTuple):
    frames: Ints
    scores: Floats


def read_scores(
    path: str | os.PathLike[str], dataset: Dataset, *, pad: Pad | None = None, invert: bool = False
) -> dict[str, Floats]:
    """A finite score for every frame of every test clip, from a CSV or a folder of .npy files.

    `pad` says at which end clips lack scores; the nearest score is repeated there. `invert` is
    for scores that are higher on normal frames, such as PSNR.
    """
    path = Path(path)
    if pad not in (None, *get_args(Pad)):
        raise UserError(f"pad must be start, end or both, not '{pad}'.")
    if not dataset.truth:
        raise UserError(f"{dataset.folder} has no labels to evaluate scores against.")
    if path.suffix == ".npy":
        raise UserError(f"{path} is one array. Give a folder with a .npy file for each clip.")
    given = _read_arrays(path, dataset, pad) if path.is_dir() else _read_rows(path, dataset)
    sign, nothing = -1 if invert else 1, _Given(np.zeros(0, np.int64), np.zeros(0))
    return {
        clip: sign * _complete(given.get(clip, nothing), truth, pad, f"{path}: clip '{clip}'")
        for clip, truth in dataset.truth.items()
    }


def _read_rows(path: Path, dataset: Dataset) -> dict[str, _Given]:
    table = read_table(path, ["clip", "frame", "score"])
    frames, scores = table.numbers("frame"), table.numbers("score")
    if not (whole := (frames >= 0) & (frames < 2**53) & (frames == frames.round())).all():
        row = int(whole.argmin())
        raise table.error(row, f"'{table.columns['frame'][row]}' is not a frame number.")
    clips: dict[str, str] = {}
    rows = defaultdict(list)
    for row, typed in enumerate(table.columns["clip"]):
        if typed not in clips:
            with table.at(row):
                clips[typed] = match_clip(typed, dataset.truth)
        rows[clips[typed]].append(row)
    return {clip: _Given(frames[own].astype(np.int64), scores[own]) for clip, own in rows.items()}


def _read_arrays(folder: Path, dataset: Dataset, pad: Pad | None) -> dict[str, _Given]:
    given: dict[str, _Given] = {}
    for path in sorted(folder.rglob("[!.]*.npy")):
        try:
            clip = match_clip(path.relative_to(folder).with_suffix("").as_posix(), dataset.truth)
            array = np.lib.format.open_memmap(path, "r")
        except (UserError, OSError, ValueError) as error:
            raise UserError(f"{path}: {error}") from error
        if clip in given:
            raise UserError(f"{path} is the second file for clip '{clip}'.")
        if array.size not in array.shape or array.dtype.kind not in "biuf":
            raise UserError(f"{path} must hold a number a frame, not {array.dtype} {array.shape}.")
        count = len(dataset.truth[clip].labels)
        lacking = count - array.size
        if lacking < 0 or (lacking and not pad):
            remedy = " Say where they are missing: --pad start, end or both." if lacking > 0 else ""
            raise UserError(
                f"{path} has {array.size} scores, but clip '{clip}' has {count} frames.{remedy}"
            )
        first = {"start": lacking, "both": (lacking + 1) // 2}.get(pad or "", 0)
        given[clip] = _Given(first + np.arange(array.size), np.array(array, np.float64).ravel())
    if not given:
        raise UserError(f"{folder} holds no .npy files. Give a CSV file, or a .npy file a clip.")
    return given


def _complete(given: _Given, truth: Truth, pad: Pad | None, where: str) -> Floats:
    """A score for every frame. Only frames that are padded or not evaluated may lack one."""
    count = len(truth.labels)
    needed = truth.evaluated.copy()
    if not len(given.frames):
        if needed.any():
            raise UserError(f"{where} has no scores.")
        return np.zeros(count)
    order = np.argsort(given.frames, kind="stable")
    frames, scores = given.frames[order], given.scores[order]
    if frames[-1] >= count:
        raise UserError(
            f"{where} has a score for frame {frames[-1]}, but its frames are 0 to {count - 1}."
        )
    if len(repeated := frames[1:][np.diff(frames) == 0]):
        raise UserError(f"{where} has more than one score for frame {repeated[0]}.")
    if len(bad := frames[~np.isfinite(scores)]):
        raise UserError(f"{where} has no finite score for frame {bad[0]}.")

    needed[frames] = False
    if pad in ("start", "both"):
        needed[: frames[0]] = False
    if pad in ("end", "both"):
        needed[frames[-1] :] = False
    if len(missing := np.flatnonzero(needed)):
        ends = {"start": missing[0] < frames[0], "end": missing[-1] > frames[-1]}
        wanted = [end for end, lacks in ends.items() if lacks or pad in (end, "both")]
        option = "both" if len(wanted) == 2 else "".join(wanted)
        remedy = f" --pad {option} repeats the nearest score." if any(ends.values()) else ""
        more = f" (and {len(missing) - 1} more)" if len(missing) > 1 else ""
        raise UserError(f"{where} has no score for frame {missing[0]}{more}.{remedy}")
    return np.interp(np.arange(count), frames, scores)
