"""Find a result's footage again, and make sure that it is the footage that was scored."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vadframe.dataset import Dataset
from vadframe.errors import UserError
from vadframe.experiments.results import Run

if TYPE_CHECKING:
    from vadframe.engine.runtime import Runtime


def find_dataset(run: Run, places: Sequence[Path], runtime: Runtime) -> Dataset:
    """The run's data set, from one of `places` or else from where it was."""
    scored = sorted(run.record["data"]["test"].values())
    for place in (*places, None):
        try:
            dataset = run.dataset(place)
        except UserError:
            if place is not None:
                raise
            break
        clips = [clip for scene in dataset.scenes for clip in scene.test]
        names = {each.clip for each in run.clips}
        clips = [clip for clip in clips if clip.name in names]
        if sorted(runtime.map(lambda clip: clip.digest(), clips)) == scored:
            return dataset
    raise UserError(
        "the test clips have moved or changed since they were scored. "
        "Say where they are with `vadframe report DIR --data FOLDER`."
    )
