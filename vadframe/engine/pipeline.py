"""A recipe's built stages, and the stream of a clip through them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from vadframe.chunk import Chunk
from vadframe.engine import inputs
from vadframe.engine.branches import BranchParts, through
from vadframe.engine.geometry import Geometry
from vadframe.engine.job import Job
from vadframe.engine.parts import Part, widest
from vadframe.engine.threads import LIBRARY_THREADS
from vadframe.engine.windows import stretches
from vadframe.errors import UserError
from vadframe.recipe import Recipe
from vadframe.recipe.settings import BRANCH_KINDS, reads_chunks

_PROVIDERS = {"objects": "detector", "flow": "flow"}
_UNAVAILABLE = {"flow": {"flow", "objects"}, "detector": {"objects"}}


def build_parts(recipe: Recipe, fitted: Mapping[str, Any] | None = None) -> dict[str, Part]:
    """The stages that will run, by label. A flow or detector that nothing needs is left out."""
    choices, fitted = recipe.choices(), fitted or {}
    parts = {
        label: Part(label, choice, fitted.get(label))
        for label, choice in choices.items()
        if label not in _UNAVAILABLE
    }
    for need, label in _PROVIDERS.items():
        if users := [p for p in parts.values() if need in p.needs and reads_chunks(p.label)]:
            if label not in choices:
                raise UserError(
                    f"recipe '{recipe.name}': {users[0].choice} needs {need}, but no {label} is "
                    f"chosen. Add a line '{label}: NAME'."
                )
            parts[label] = Part(label, choices[label], fitted.get(label))
            if circular := parts[label].needs & _UNAVAILABLE[label]:
                raise UserError(f"{choices[label]} cannot need {min(circular)}, which comes later")
    LIBRARY_THREADS.refresh()
    return {label: parts[label] for label in choices if label in parts}


@dataclass(frozen=True)
class Pipeline:
    recipe: Recipe
    geometry: Geometry
    parts: Mapping[str, Part]

    @property
    def branches(self) -> list[BranchParts]:
        branches = []
        for name in self.recipe.branches:
            partition, features, model = (
                self.parts[self.recipe.label(name, kind)] for kind in BRANCH_KINDS
            )
            branches.append(BranchParts(name, partition, features, model, self.parts["scorer"]))
        return branches

    @property
    def inputs(self) -> list[Part]:
        """The flow and the detector, where they run."""
        return [self.parts[label] for label in ("flow", "detector") if label in self.parts]

    @property
    def colour(self) -> bool:
        return any("rgb" in part.needs for part in self.parts.values())

    @property
    def stateful(self) -> bool:
        return any(part.stateful for part in self.parts.values())

    @property
    def counts_frames(self) -> bool:
        """Whether a stage looks at every Nth frame only, or may do so."""
        skips = "detector" in self.parts and inputs.every(self.parts["detector"]) > 1
        stages = [part.stage for outer in self.parts.values() for part in outer.walk()]
        counting = [stage for stage in stages if "positions" in getattr(stage, "needs", ())]
        return skips or any(getattr(stage, "every", None) != 1 for stage in counting)

    @property
    def reach(self) -> int:
        """How many frames from it the pictures that decide a frame's map can lie."""
        lag = sum(inputs.flow_window(self.parts["flow"])) if "flow" in self.parts else 0
        held = inputs.every(self.parts["detector"]) if "detector" in self.parts else 0
        return max(widest([branch.window for branch in self.branches])) + held + lag

    @property
    def look_ahead(self) -> int:
        """How many later frames, at the model's rate, a score waits for."""
        flow = inputs.flow_window(self.parts["flow"]).ahead if "flow" in self.parts else 0
        regions = widest([branch.window for branch in self.branches]).ahead
        return flow + regions + self.parts["scorer"].window.ahead

    def for_clip(self) -> Pipeline:
        return replace(self, parts={label: part.for_clip() for label, part in self.parts.items()})

    def segments(
        self,
        chunks: Iterable[Chunk | None],
        needs: frozenset[str],
        job: Job,
        wanted: Callable[[Chunk], bool] = lambda _: True,
    ) -> Iterator[Iterator[Chunk]]:
        """Runs of consecutive chunks, with the flow and objects that `needs` asks for."""
        detector = self.parts["detector"] if "objects" in needs else None
        ignored = self.geometry.ignored
        for segment in stretches(chunks):
            if "flow" in needs or (detector and "flow" in detector.needs):
                kept = inputs.with_flow(segment, self.parts["flow"], job, ignored, wanted)
            else:
                kept = filter(wanted, segment)
            for run in _consecutive(kept):
                yield inputs.with_objects(run, detector, job, ignored) if detector else run

    def run(
        self,
        chunks: Iterable[Chunk | None],
        branches: Sequence[BranchParts],
        steps: int,
        job: Job,
        wanted: Callable[[Chunk], bool] = lambda _: True,
    ) -> Iterator[Iterator[tuple[Any, list[Any]]]]:
        """For each segment, its chunks' frame numbers and the branches' values after `steps`."""
        needs = frozenset().union(*(branch.needs for branch in branches))
        for segment in self.segments(chunks, needs, job, wanted):
            yield through(segment, branches, steps, job)


def _consecutive(chunks: Iterable[Chunk]) -> Iterator[Iterator[Chunk]]:
    """Split a segment where unwanted chunks were left out."""
    seen = 0

    def frames_left_out(chunk: Chunk) -> int:
        nonlocal seen
        seen += len(chunk)
        return int(chunk.arrays["positions"][-1]) + 1 - seen

    return (run for _, run in groupby(chunks, frames_left_out))
