"""Tasks on the workers of a Dask scheduler, which share this machine's data and cache."""

from __future__ import annotations

import logging
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker

from vadframe import fitting, registry
from vadframe.component import Kind
from vadframe.dataset import Scene
from vadframe.engine.footage import Piece
from vadframe.engine.runtime import Runtime
from vadframe.errors import PluginError, UserError
from vadframe.experiments import tasks
from vadframe.experiments.workers import In, Out, Workers, in_lanes
from vadframe.hashing import digest
from vadframe.method import Method
from vadframe.recipe import Recipe
from vadframe.sources import core_digest, source_digest

CONNECT_SECONDS = 10
RUNS_AT_ONCE = 64
_LOST = "The connection to the Dask scheduler was lost."
_LOADING = threading.Lock()

Installed = frozenset[tuple[Kind, str, str]]
"""The kind, name and source hash of each installed component in use."""


class ClusterError(ConnectionError):
    """The cluster failed, and not a setting: a sweep stops, and what it finished is kept."""


@dataclass(frozen=True)
class Setup:
    """What a worker must have in common with this machine."""

    folders: Sequence[Path]
    cache: Path
    cache_features: bool
    core: str
    installed: Installed
    registered: bytes
    """The classes from a script or notebook, which travel by value."""


class Cluster(Workers):
    def __init__(self, runtime: Runtime, client: Client, folders: Sequence[Path]) -> None:
        super().__init__(runtime)
        self._client, self._folders = client, folders
        self._inputs: dict[str, Future] = {}
        self._lock = threading.Lock()
        self.threads = ThreadPoolExecutor(RUNS_AT_ONCE, "vadframe-cluster")

    def prepare(self, recipe: Recipe, scene: Scene) -> None:
        """Put every clip's flow and detections in the cache, once for all runs that want them."""
        if not (stages := [stage.to_dict() for stage in (recipe.flow, recipe.detector) if stage]):
            return
        geometry, pieces = fitting.plan(recipe, scene.train, self.runtime)
        tests = [Piece(clip, digest(clip.digest(), clip.fps), True) for clip in scene.test]
        common = digest(stages, recipe.to_dict()["input"], [piece.key for piece in pieces])
        wanted = {common + piece.key: piece for piece in (*pieces, *tests)}
        with self._lock:
            new = [key for key in wanted if key not in self._inputs]
            calls = [(geometry, wanted[key]) for key in new]
            self._inputs |= zip(new, self._submit(tasks.compute_inputs, recipe, calls), strict=True)
        self._gather([self._inputs[key] for key in wanted], f"{recipe.name}: flow and detections")

    def map(
        self, task: Callable[..., Out], shared: Any, calls: Iterable[tuple[Any, ...]]
    ) -> list[Out]:
        futures = self._submit(task, shared, calls)
        return self._gather(futures, task.__name__.replace("_", " "))

    def each_run(self, make: Callable[[In], None], trials: Sequence[In], sweeping: bool) -> None:
        in_lanes(make, trials, self.threads.map, min(len(trials), RUNS_AT_ONCE))

    def _submit(
        self, task: Callable[..., Any], shared: Recipe | Method, calls: Iterable[tuple[Any, ...]]
    ) -> list[Future]:
        # Packed here, so that the scheduler loads no plugin and no model.
        payloads = [cloudpickle.dumps((task, call)) for call in calls]
        if not payloads:
            return []
        setup = self._setup(shared if isinstance(shared, Recipe) else shared.recipe)
        if self._client.status != "running":
            raise ClusterError(_LOST)
        batch = uuid.uuid4().hex
        keys = [f"{task.__name__}-{batch}-{nth}" for nth in range(len(payloads))]
        packed = cloudpickle.dumps(shared)
        return list(self._client.map(_work, payloads, key=keys, setup=setup, shared=packed))

    def _gather(self, futures: Sequence[Future], label: str) -> list[Any]:
        results = []
        try:
            with self.runtime.progress(label, len(futures)) as advance:
                for future in futures:
                    results.append(cloudpickle.loads(future.result()))
                    advance(1)
        except KilledWorker as error:
            raise PluginError(
                f"Every worker that tried '{label}' died. They may need more memory."
            ) from error
        except CancelledError as error:
            raise ClusterError(_LOST) from error
        return results

    def _setup(self, recipe: Recipe) -> Setup:
        choices = (choice for stage in recipe.choices().values() for choice in stage.walk())
        entries = [*(c.entry for c in choices if c.entry), *registry.components("metric")]
        local = [entry for entry in entries if entry.distribution == registry.LOCAL]
        assert self.runtime.cache is not None
        return Setup(
            folders=self._folders,
            cache=self.runtime.cache.folder.absolute(),
            cache_features=self.runtime.cache_features,
            core=core_digest(),
            installed=frozenset(
                (entry.kind, f"{entry.distribution}:{entry.component.name}", source_digest(entry))
                for entry in entries
                if entry not in local
            ),
            registered=cloudpickle.dumps([(entry.load(), entry.component.name) for entry in local]),
        )


@contextmanager
def open_cluster(runtime: Runtime, address: str, folders: Sequence[Path]) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    cluster = Cluster(runtime, client, folders)
    # The client closes first, which cancels its tasks and so ends the threads that wait for them.
    with cluster.threads, client:
        if not client.nthreads():
            logging.getLogger("vadframe").info("Waiting for workers to join %s.", address)
        yield cluster


def _work(payload: bytes, setup: Setup, shared: bytes) -> bytes:
    """One task, on one of a worker's threads."""
    for folder in setup.folders:
        if not folder.exists():
            raise ClusterError(f"A worker cannot see {folder}. Put it on a shared file system.")
    with _LOADING:
        _check_code(setup.core, setup.installed)
        _register(setup.registered)
        method_or_recipe = _unpack(shared, setup.registered)
    task, call = cloudpickle.loads(payload)
    with Runtime(1, setup.cache, cache_features=setup.cache_features) as runtime:
        result: bytes = cloudpickle.dumps(task(runtime, method_or_recipe, *call))
    return result


@cache
def _check_code(core: str, installed: Installed) -> None:
    advice = "Install the same on every machine, and restart the workers."
    if core_digest() != core:
        raise ClusterError(f"A worker runs another version of vadframe. {advice}")
    for kind, name, source in installed:
        try:
            same = source_digest(registry.find(kind, name)) == source
        except UserError as error:
            raise ClusterError(f"On a worker, {error}") from None
        if not same:
            raise ClusterError(f"A worker has another version of the {kind} '{name}'. {advice}")


@lru_cache(maxsize=1)
def _register(classes: bytes) -> None:
    for target, name in cloudpickle.loads(classes):
        registry.register(target, name)


@lru_cache(maxsize=2)
def _unpack(shared: bytes, _classes: bytes) -> Any:
    """A model comes with each of its clips, and loads its networks once."""
    return cloudpickle.loads(shared)
