"""A component under test, and the method that is built around it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vadframe import registry
from vadframe.api import fit
from vadframe.arrays import Bytes, Floats
from vadframe.component import Kind
from vadframe.errors import UserError
from vadframe.method import Method
from vadframe.street import Street
from vadframe.testing import neighbours

FPS = 10
_WIDTH = 96
_NEIGHBOURS = {
    "detector": neighbours.DarkSpots,
    "partition": neighbours.Cells,
    "features": neighbours.Motion,
    "cover": neighbours.ObjectCover,
    "model": neighbours.Distance,
}


@cache
def normal_clips() -> list[Bytes]:
    return [Street(seed=seed, seconds=2.4, width=_WIDTH, fps=FPS).frames for seed in (1, 2)]


@cache
def eventful_clip() -> Bytes:
    return Street(seed=3, seconds=2, events={"vehicle": -1}, width=_WIDTH, fps=FPS).frames


class Subject:
    def __init__(
        self,
        component: str | type,
        params: Mapping[str, Any],
        kind: str | None,
        recipe: Mapping[str, Any],
        example: Path | Callable[[Path], object] | None,
    ) -> None:
        self.params, self.example, self._recipe = params, example, recipe
        self._class = component if isinstance(component, type) else None
        self.name = component if isinstance(component, str) else f"{component.__name__}_under_test"
        short = self.name.rpartition(":")[2]
        with self.available():
            kinds = [
                each
                for each in registry.METHODS
                if kind in (None, each)
                and any(entry.component.name == short for entry in registry.components(each))
            ]
        if len(kinds) != 1:
            problem = f"is of several kinds: pass one of {kinds}" if kinds else "is not installed"
            raise UserError(f"the component '{self.name}' {problem}")
        self.kind: Kind = kinds[0]

    @contextmanager
    def available(self) -> Iterator[None]:
        """Lets recipes name the component and its neighbours."""
        with ExitStack() as stack:
            for role, neighbour in _NEIGHBOURS.items():
                stack.enter_context(registry.registered(neighbour, f"conformance_{role}"))
            # The suite's footage is short or motionless on purpose, which is no news to its user.
            logger = logging.getLogger("vadframe")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
            if self._class:
                stack.enter_context(registry.registered(self._class, self.name))
            yield

    @property
    def entry(self) -> registry.Entry:
        return registry.find(self.kind, self.name)

    @cached_property
    def method(self) -> Method:
        return self.fit(normal_clips())

    @cached_property
    def outcome(self) -> Floats:
        return self.score(self.method)

    def fit(self, clips: Sequence[Bytes], jobs: int = 1) -> Method:
        recipe = {
            "flow": "dis",
            "detector": "conformance_detector",
            "partition": "conformance_partition",
            "features": "conformance_cover" if self.kind == "detector" else "conformance_features",
            "model": "conformance_model",
            "alarm": {"rate": 0.2},
            **self._recipe,
            self.kind: {"use": self.name, **self.params},
        }
        return fit(recipe, clips, fps=FPS, jobs=jobs, cache=False)

    def score(self, method: Method, clip: Bytes | None = None, chunk: int | None = None) -> Floats:
        """A row a frame, with its score and its map: the score alone would hide most changes."""
        frames = eventful_clip() if clip is None else clip
        result = method.score(frames, fps=FPS, chunk=chunk, keep_maps=True)
        return np.column_stack([result.scores, np.reshape(result.maps, (len(frames), -1))])
