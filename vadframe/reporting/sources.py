"""Find a result's footage again, and make sure that it is the footage that was scored."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vadframe.dataset import Dataset
from vadframe.engine.runtime import Runtime
from vadframe.errors import UserError
from vadframe.experiments.results import Run
from vadframe.reporting.study import Study


def find_footage(studies: Sequence[Study], places: Sequence[Path], runtime: Runtime) -> None:
    """Give each study that lacks it its data set, from one of `places` or from where it was."""
    runs = {study: study.entries[0].run for study in studies}
    for place in places:
        found = {study: _scored_in(run, place, runtime) for study, run in runs.items()}
        if not any(found.values()):
            raise UserError(f"{place} is not the footage that was scored: its test clips differ.")
        for study, dataset in found.items():
            study.dataset = study.dataset or dataset
    for study, run in runs.items():
        with suppress(UserError):
            study.dataset = study.dataset or _scored_in(run, None, runtime)
        if study.dataset is None:
            study.note_gap(
                f"{study.name} has no pictures: its test clips have moved or changed since they "
                "were scored. Say where they are with `vadframe report DIR --data FOLDER`."
            )


def _scored_in(run: Run, place: Path | None, runtime: Runtime) -> Dataset | None:
    dataset = run.dataset(place)
    names = {scored.clip for scored in run.clips}
    clips = [clip for scene in dataset.scenes for clip in scene.test if clip.name in names]
    digests = runtime.map(lambda clip: clip.digest(), clips)
    same = len(clips) == len(names) and digests == [*run.record["data"]["test"].values()]
    return dataset if same else None
