"""The files of a result folder."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from vadframe.arrays import Array
from vadframe.errors import UserError
from vadframe.experiments.names import folder_names, inside
from vadframe.experiments.results import Comparison, Difference, Row, Run, ScoredClip
from vadframe.result import Event
from vadframe.tables import write_events, write_scores

FORMAT = 1
RUN_RECORD = "run.json"
COMPARISON_RECORD = "comparison.json"
RECORDS = (COMPARISON_RECORD, RUN_RECORD)
DETAILS = "details"
"""The folder of what reports and later comparisons need, beyond the files meant for users."""
RUN_FILES = ("metrics.json", "scores.csv", "events.csv", "model.vad", f"{DETAILS}/clips.json")
_ARRAYS = ("scores", "times", "boxes", "labels", "ignored")


def record_path(folder: Path) -> Path | None:
    """The record of the finished result in a folder, if it holds one."""
    paths = (folder / name for name in RECORDS)
    return next((path for path in paths if path.is_file()), None)


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    text = json.dumps(value, indent=indent, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def save_run(run: Run, folder: Path) -> Run:
    """Write a run, and return it as it is there."""
    (folder / DETAILS).mkdir(parents=True)
    write_scores(folder / "scores.csv", run.clips)
    write_events(folder / "events.csv", run.clips)
    write_json(folder / "metrics.json", run.metrics)
    _save_clips(run.clips, folder / DETAILS)
    write_json(folder / DETAILS / "curves.json", run.curves, indent=None)
    draws: dict[str, Any] = dict(run.draws)
    np.savez(folder / DETAILS / "draws.npz", **draws)
    names = {scene: f"model-{name}.vad" for scene, name in folder_names(run.models).items()}
    if len(names) == 1:
        names = dict.fromkeys(names, "model.vad")
    for scene, model in run.models.items():
        content = model if isinstance(model, bytes) else model.read_bytes()
        (folder / names[scene]).write_bytes(content)
    record = {
        "format": FORMAT,
        "name": run.name,
        **{key: value for key, value in run.record.items() if key not in ("name", "files")},
        "data": {**run.record["data"], "name": run.data},
        "models": names,
    }
    write_json(folder / RUN_RECORD, record)
    models = {scene: folder / name for scene, name in names.items()}
    return replace(run, record=record, models=models, folder=folder)


def save_comparison(comparison: Comparison, folder: Path) -> None:
    """Write the record of rows whose runs are already saved under `folder`."""
    rows = [
        {
            **vars(row),
            "differences": {name: gap._asdict() for name, gap in row.differences.items()},
            "runs": [run.folder.relative_to(folder).as_posix() for run in row.runs if run.folder],
        }
        for row in comparison.rows
    ]
    record = {**comparison.record, "format": FORMAT, "kind": comparison.kind, "rows": rows}
    write_json(folder / COMPARISON_RECORD, record)


def load_result(folder: str | os.PathLike[str]) -> Run | Comparison:
    """The finished result in a folder. It needs neither the footage nor any plugin."""
    folder = Path(folder).absolute()
    path = record_path(folder)
    if path is None:
        raise UserError(
            f"{folder} holds no finished result: it has no {RUN_RECORD} or {COMPARISON_RECORD}."
        )
    try:
        return _load_run(folder) if path.name == RUN_RECORD else _load_comparison(folder)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        BadZipFile,
    ) as error:
        raise UserError(f"The result in {folder} is damaged: {error!r}") from error


def load_run(folder: Path) -> Run:
    result = load_result(folder)
    if not isinstance(result, Run):
        raise UserError(f"{folder} holds a comparison, not a single run.")
    return result


def _read_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = read_json(path)
    if record["format"] > FORMAT:
        raise UserError(f"{path} is from a newer vadframe (format {record['format']}). Upgrade.")
    if record["kind"] == "score":
        raise UserError(
            f"{path.parent} is from `vadframe score`, and has no figures. To get them, run "
            f"`vadframe evaluate` on its scores.csv and a labelled data set."
        )
    return record


def _load_run(folder: Path) -> Run:
    record = _read_record(folder / RUN_RECORD)
    return Run(
        name=record["name"],
        data=record["data"]["name"],
        clips=_load_clips(folder / DETAILS),
        metrics=read_json(folder / "metrics.json"),
        curves=read_json(folder / DETAILS / "curves.json"),
        draws=_load_arrays(folder / DETAILS / "draws.npz"),
        record=record,
        models={scene: inside(folder, name) for scene, name in record["models"].items()},
        folder=folder,
    )


def _load_comparison(folder: Path) -> Comparison:
    record = _read_record(folder / COMPARISON_RECORD)
    rows = []
    for row in record.pop("rows"):
        row["runs"] = [_load_run(inside(folder, name)) for name in row["runs"]]
        row["differences"] = {name: Difference(**gap) for name, gap in row["differences"].items()}
        rows.append(Row(**row))
    return Comparison(record["kind"], rows, record, folder)


def _load_arrays(path: Path) -> dict[str, Array]:
    with path.open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def _save_clips(clips: Iterable[ScoredClip], folder: Path) -> None:
    """Exact values, which the CSV files round."""
    facts = []
    arrays: dict[str, Any] = {}
    for nth, clip in enumerate(clips):
        facts.append(
            {
                **{key: getattr(clip, key) for key in ("clip", "scene", "threshold", "fps")},
                "branches": list(clip.branches),
                "events": [asdict(event) for event in clip.events],
                "notes": clip.notes,
            }
        )
        arrays[f"{nth}.branches"] = np.array(list(clip.branches.values()))
        for key in _ARRAYS:
            if (values := getattr(clip, key)) is not None:
                arrays[f"{nth}.{key}"] = values
    write_json(folder / "clips.json", facts, indent=None)
    np.savez(folder / "clips.npz", **arrays)


def _load_clips(folder: Path) -> list[ScoredClip]:
    arrays = _load_arrays(folder / "clips.npz")
    clips = []
    for nth, facts in enumerate(read_json(folder / "clips.json")):
        facts |= {key: arrays.get(f"{nth}.{key}") for key in _ARRAYS}
        facts["branches"] = dict(zip(facts["branches"], arrays[f"{nth}.branches"], strict=True))
        facts["events"] = [Event(**each | {"box": tuple(each["box"])}) for each in facts["events"]]
        clips.append(ScoredClip(**facts))
    return clips
