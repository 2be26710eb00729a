"""A built component, with its fitted state, its identity in the cache, and its errors."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from vadframe import sources, state
from vadframe.arrays import Array
from vadframe.chunk import Chunk
from vadframe.component import Resource
from vadframe.contracts import Features, Window
from vadframe.errors import FootageError, PluginError, UserError
from vadframe.hashing import digest, digest_path
from vadframe.recipe import Choice
from vadframe.recipe.resolving import marked
from vadframe.regions import Regions
from vadframe.registry import LOCAL
from vadframe.training import Training

NEEDS = frozenset({"flow", "objects", "rgb", "positions"})


class FeatureList:
    """Several features side by side."""

    def __init__(self, members: Sequence[Part]) -> None:
        self.members = members

    def describe(self, chunk: Chunk, regions: Regions) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for nth, member in enumerate(self.members, start=1):
            features: Features = member.stage
            with member.blame():
                for name, column in features.describe(chunk, regions).items():
                    columns[f"{name} ({nth})" if name in columns else name] = column
        return columns


class Part:
    def __init__(self, label: str, choice: Choice, fitted: Mapping[str, Any] | None = None) -> None:
        self.label, self.choice = label, choice
        nested = fitted["nested"] if fitted else {}
        self.children = {
            name: Part(label, child, nested.get(name)) for name, child in choice.nested.items()
        }
        self.stage: Any
        if choice.entry is None:
            self.stage = FeatureList(list(self.children.values()))
        else:
            stages = {name: child.stage for name, child in self.children.items()}
            self.stage = choice.entry.construct(choice.params.model_copy(update=stages))
        for name, value in (fitted["learned"] if fitted else {}).items():
            if not _is_learned(name):
                raise UserError(f"'{name}' is not part of the fitted state of {choice}")
            setattr(self.stage, name, value)
        with self.blame():
            self.needs, self.window = self._needs(), self._window()
        self.stateful = any(getattr(part.stage, "stateful", False) for part in self.walk())
        self.fits = any(hasattr(part.stage, "fit") for part in self.walk())

    def walk(self) -> Iterator[Part]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def cached(self, default: bool) -> bool:
        wishes = [getattr(part.stage, "cached", None) for part in self.walk()]
        stated = [wish for wish in wishes if wish is not None]
        return not self.stateful and (any(stated) if stated else default)

    def fit(self, data: Training[Any]) -> None:
        if hasattr(self.stage, "fit"):
            before = dict(vars(self.stage))
            with self.blame("in fit"):
                self.stage.fit(data)
                _refuse_lost_state(self.stage, before)
        else:
            for child in self.children.values():
                child.fit(data)

    def state(self) -> dict[str, Any]:
        """A copy of what it has learned, in the form in which it is stored."""
        learned = {}
        for name, value in getattr(self.stage, "__dict__", {}).items():
            if _is_learned(name):
                with self.blame(f"in storing '{name}'"):
                    arrays: list[Array] = []
                    tree = state.split(value, arrays)
                    learned[name] = state.join(tree, [array.copy() for array in arrays])
        nested = {name: child.state() for name, child in self.children.items()}
        return {"learned": learned, "nested": nested}

    def for_clip(self) -> Part:
        """The part that one clip may use: a stateful one starts again from the fitted state."""
        if self.stateful:
            return Part(self.label, self.choice, copy.deepcopy(self._fitted))
        if not any(c.entry and c.entry.distribution == LOCAL for c in self.choice.walk()):
            return self
        # The globals that a notebook's class reads may have changed since its key was made.
        rehashed = copy.copy(self)
        for name in ("key", "provenance"):
            vars(rehashed).pop(name, None)
        return rehashed

    @cached_property
    def _fitted(self) -> dict[str, Any]:
        return self.state()

    @cached_property
    def provenance(self) -> list[dict[str, Any]]:
        """Where the code and weights of this part and those nested in it came from."""
        records = []
        for part in self.walk():
            if entry := part.choice.entry:
                with part.blame("in fingerprint"):
                    outside = getattr(part.stage, "fingerprint", lambda: None)()
                records.append(
                    {
                        "kind": entry.kind,
                        "name": entry.component.name,
                        "distribution": entry.distribution,
                        "version": entry.version,
                        "source": sources.source_digest(entry),
                        "libraries": sources.library_versions(entry),
                        "files": resource_digests(part.choice),
                        "fingerprint": outside,
                    }
                )
        return records

    @cached_property
    def key(self) -> str:
        """A hash of all that its output depends on, apart from its input."""
        arrays: list[Array] = []
        tree = state.split(self._fitted, arrays)
        return digest(self.choice.to_dict(), self.provenance, tree, *arrays)

    @contextmanager
    def blame(self, where: str = "") -> Iterator[None]:
        """Report what goes wrong in the block as this component's error."""
        try:
            yield
        except (FootageError, CancelledError):
            raise
        except PluginError as error:
            if self.choice.entry is None and where:
                raise PluginError(f"{error} ({where})") from error.__cause__
            raise
        except UserError as error:
            raise PluginError(f"{self.choice}: {error}") from error
        except Exception as error:
            failed = f"{self.choice} failed {where}".strip()
            raise PluginError(f"{failed}: {type(error).__name__}: {error}") from error

    def _needs(self) -> frozenset[str]:
        declared = getattr(self.stage, "needs", ())
        needs = frozenset([declared] if isinstance(declared, str) else declared) - {"frames"}
        if unknown := needs - NEEDS:
            raise ValueError(f"needs has {sorted(unknown)}, but may have only {sorted(NEEDS)}")
        return needs.union(*(child.needs for child in self.children.values()))

    def _window(self) -> Window:
        back, ahead = getattr(self.stage, "window", Window())
        if back < 0 or ahead < 0:
            raise ValueError(f"a window counts frames back and ahead, so not {back, ahead}")
        inner = widest([child.window for child in self.children.values()])
        return Window(int(back) + inner.back, int(ahead) + inner.ahead)


def widest(windows: Sequence[Window]) -> Window:
    return Window(*(max(sides) for sides in zip(Window(), *windows, strict=True)))


def resource_digests(choice: Choice) -> dict[str, str]:
    """A hash of each file or folder that the parameters name."""
    values = {name: getattr(choice.params, name) for name in marked(type(choice.params), Resource)}
    paths = {name: Path(value) for name, value in values.items() if isinstance(value, str)}
    return {
        name: digest_path(path)
        for name, path in paths.items()
        if path.is_absolute() and path.exists()
    }


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _refuse_lost_state(stage: Any, before: Mapping[str, Any]) -> None:
    """A stage is rebuilt after `fit`, and would silently go back to its defaults."""
    for name, value in vars(stage).items():
        default = before.get(name, getattr(type(stage), name, None))
        scratch = name.startswith("_") and (default is None or _is_empty(value))
        kept = value is default or _is_learned(name) or isinstance(default, cached_property)
        if not (kept or scratch):
            raise UserError(
                f"fit set self.{name}, which would be lost. Only attributes that end in an "
                f"underscore are kept: call it self.{name.strip('_')}_."
            )


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, dict | list | set) and not value)
