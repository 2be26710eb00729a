"""What an experiment gives: a `Run` of one method on one data set, or a `Comparison` of several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from vadframe.arrays import Bools, Floats
from vadframe.result import Event

if TYPE_CHECKING:
    from vadframe.dataset import Dataset
    from vadframe.experiments.exports import Table
    from vadframe.method import Method

HEADLINE = "frame_auc"


@dataclass(frozen=True)
class ScoredClip:
    """One test clip's scores and labels. Another tool's have no branches, boxes or events."""

    clip: str
    scene: str
    scores: Floats = field(repr=False)
    times: Floats = field(repr=False)
    """(T,) seconds. Nominal where `fps` is None."""
    branches: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    boxes: Floats | None = field(default=None, repr=False)
    """(T, 4): the strangest place in each frame, in the source's pixels."""
    threshold: float | None = None
    events: Sequence[Event] = ()
    notes: Sequence[str] = ()
    fps: float | None = None
    labels: Bools | None = field(default=None, repr=False)
    """(T,) true on anomalous frames; None if the data set has no labels."""
    ignored: Bools | None = field(default=None, repr=False)


class _Measured:
    metrics: Mapping[str, Any]
    """What metrics.json holds: each figure, or None, by name; and "intervals", "scenes", "notes",
    "unavailable" (why a figure is None) and, over several seeds, "seed_sd"."""

    @property
    def figures(self) -> dict[str, float | None]:
        """The metrics that are single figures."""
        return {k: v for k, v in self.metrics.items() if v is None or isinstance(v, int | float)}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% intervals of the figures that have one."""
        return {
            name: (low, high) for name, (low, high) in self.metrics.get("intervals", {}).items()
        }


class _Tabular:
    def table(self) -> Table:
        """The figures as a table, with `.markdown()`, `.latex()`, `.html()` and `.records`."""
        from vadframe.experiments.table import tabulate

        return tabulate(self.as_comparison())

    def as_comparison(self) -> Comparison:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()


@dataclass(frozen=True, repr=False, eq=False)
class Run(_Measured, _Tabular):
    """One method, with one seed, on one data set."""

    name: str
    data: str
    """The data set's name."""
    clips: Sequence[ScoredClip]
    metrics: Mapping[str, Any]
    curves: Mapping[str, Mapping[str, Sequence[float]]]
    """The "x" and "y" of the curve under each area metric."""
    draws: Mapping[str, Floats]
    """Each figure on resampled clips. Every run on a data set resamples alike, so they pair up."""
    record: Mapping[str, Any]
    """The content of run.json."""
    models: Mapping[str, Path | bytes] = field(default_factory=dict)
    """Each scene's saved model. Empty for scores from another tool."""
    folder: Path | None = None

    @property
    def speed(self) -> float | None:
        """Test frames scored a second, with cached stages counted at their first cost."""
        speed: float | None = self.record.get("frames_per_second")
        return speed

    @property
    def notes(self) -> Sequence[str]:
        """What belongs beside the figures."""
        return list(dict.fromkeys([*self.record["notes"], *self.metrics.get("notes", ())]))

    def method(self, scene: str | None = None) -> Method:
        """The method as fitted to a scene, by default the first."""
        from vadframe.method import Method

        model = self.models[next(iter(self.models)) if scene is None else scene]
        return Method.from_bytes(model if isinstance(model, bytes) else model.read_bytes())

    def dataset(self, folder: str | Path | None = None) -> Dataset:
        """The data set, from `folder` or from where it was. Raises `UserError` if it is gone."""
        from vadframe.layouts import open_dataset

        data = self.record["data"]
        return open_dataset(data["folder"] if folder is None else folder, fps=data["fps"])

    def as_comparison(self) -> Comparison:
        row = Row(self.name, self.data, [self], self.metrics)
        return Comparison(self.record["kind"], [row], self.record, self.folder)


class Difference(NamedTuple):
    """A row's figure minus its baseline's, with the 95% interval from resampling both alike."""

    value: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Row(_Measured):
    """One method, or one setting of a sweep, on one data set."""

    method: str
    """With `data`, unique in its comparison."""
    data: str
    runs: Sequence[Run] = field(repr=False)
    """One for each seed. Empty if the setting failed."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    """The mean over seeds."""
    baseline: str | None = None
    """The row that `differences` are from: the first of a comparison, the best of a sweep."""
    differences: Mapping[str, Difference] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """This row's point on a sweep's grid."""
    best: bool = False
    """The highest frame AUC of a sweep on this data set, and so chosen on test labels."""
    error: str | None = None
    recipe: Mapping[str, Any] | None = field(default=None, repr=False)
    """The resolved recipe of a failed setting, which has no run to record it."""

    @property
    def speed(self) -> float | None:
        speeds = [run.speed for run in self.runs if run.speed is not None]
        return fmean(speeds) if speeds else None


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(_Tabular):
    """Rows of methods or settings, grouped by data set."""

    kind: str
    """What made it: "compare" or "sweep", or "run" or "evaluate" for a `Run` seen as one row."""
    rows: Sequence[Row]
    record: Mapping[str, Any]
    folder: Path | None = None

    @property
    def metrics(self) -> dict[str, dict[str, Mapping[str, Any]]]:
        """By data set, then by method."""
        return {
            data: {row.method: row.metrics for row in rows} for data, rows in self.by_data().items()
        }

    def by_data(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.data, []).append(row)
        return groups

    def as_comparison(self) -> Comparison:
        return self
