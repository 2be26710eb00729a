"""One trial, from footage to figures."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vadframe import evaluation
from vadframe.dataset import Outcome
from vadframe.engine.timings import Timings
from vadframe.experiments import records, tasks
from vadframe.experiments.plan import OutsideScores, Trial
from vadframe.experiments.results import Run, ScoredClip
from vadframe.experiments.workers import Workers
from vadframe.recipe import Recipe
from vadframe.video.clip import ASSUMED_FPS


def measure(trial: Trial, workers: Workers) -> Run:
    if isinstance(trial.source, OutsideScores):
        return _measure_scores(trial, trial.source)
    return _measure_recipe(trial, trial.source, workers)


def _measure_recipe(trial: Trial, recipe: Recipe, workers: Workers) -> Run:
    dataset, started = trial.data.dataset, time.perf_counter()
    models: dict[str, bytes] = {}
    scored: list[tasks.Scored] = []
    fitting, notes = Timings(), []
    for scene in dataset.scenes:
        workers.prepare(recipe, scene)
        [(method, timings)] = workers.map(tasks.fit_scene, recipe, [(scene.train, trial.seed)])
        calls = [(scene.name, clip, dataset.truth.get(clip.name)) for clip in scene.test]
        scored += workers.map(tasks.score_clip, method, calls)
        models[scene.name], fitting = method.to_bytes(), fitting + timings
        notes += [f"{scene.name}: {note}" if dataset.scenes[1:] else note for note in method.notes]

    clips = [one.clip for one in scored]
    frames = sum(len(clip.scores) for clip in clips)
    scoring = sum((one.timings for one in scored), Timings()).to_dict()
    uncached = sum(stage["uncached_seconds"] for stage in scoring.values())
    record = {
        "thresholds": {clip.scene: clip.threshold for clip in clips},
        "timings": {
            "fit": fitting.to_dict(),
            "score": scoring,
            "wall_seconds": time.perf_counter() - started,
        },
        "frames": frames,
        "frames_per_second": frames / uncached if uncached else None,
        "notes": [*notes, *(f"clip '{c.clip}': {note}" for c in clips for note in c.notes)],
    }
    summaries = {one.clip.clip: one.summary for one in scored if one.summary is not None}
    return _evaluated(trial, clips, summaries, record, models)


def _measure_scores(trial: Trial, outside: OutsideScores) -> Run:
    dataset = trial.data.dataset
    clips, summaries = [], {}
    for scene in dataset.scenes:
        for clip in scene.test:
            scores, truth = outside.scores[clip.name], dataset.truth[clip.name]
            if (times := clip.times()) is None:
                times = np.arange(len(scores)) / ASSUMED_FPS
            labels: dict[str, Any] = {"labels": truth.labels, "ignored": truth.ignored}
            clips.append(ScoredClip(clip.name, scene.name, scores, times, fps=clip.fps, **labels))
            summaries[clip.name] = evaluation.summarise(Outcome(clip.name, scores, truth))
    notes = ["The scores were inverted."] if outside.origin["invert"] else []
    if pad := outside.origin["pad"]:
        ends = "both ends" if pad == "both" else f"the {pad}"
        notes.append(f"Frames without a score at {ends} of a clip took the nearest one.")
    record = {"frames": sum(len(clip.scores) for clip in clips), "notes": notes}
    return _evaluated(trial, clips, summaries, record, {})


def _evaluated(
    trial: Trial,
    clips: Sequence[ScoredClip],
    summaries: Mapping[str, Any],
    record: Mapping[str, Any],
    models: Mapping[str, bytes],
) -> Run:
    dataset = trial.data.dataset
    draws = evaluation.resample(dataset, summaries)
    how = {"resampled": evaluation.resampling_unit(dataset), "key": trial.key}
    return Run(
        name="",
        data=trial.data.name,
        clips=clips,
        metrics=with_intervals(evaluation.combine(dataset, summaries), draws),
        curves=evaluation.curves(dataset, summaries),
        draws=draws,
        record={**records.describe_moment(), **trial.inputs, **record, **how},
        models=models,
    )


def with_intervals(metrics: Mapping[str, Any], draws: Mapping[str, Any]) -> dict[str, Any]:
    known = {key: values for key, values in draws.items() if metrics.get(key) is not None}
    intervals = {key: list(bounds) for key, bounds in evaluation.intervals(known).items()}
    return {**metrics, "intervals": intervals}
