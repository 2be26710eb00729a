"""Hashes of the code behind a component, so that editing it invalidates what it computed."""

from __future__ import annotations

import ast
import dis
import io
import pickle
import re
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module, metadata
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vadframe.component import Params
from vadframe.hashing import digest
from vadframe.registry import LOCAL, Entry

_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "opencv-python-headless")
_first_seen: dict[str, str] = {}
_PARSING = threading.Lock()  # Python 3.11's parser fails if two threads use it at once.


def source_digest(entry: Entry) -> str:
    target = entry.load()
    if entry.distribution == LOCAL:
        return digest(*_in_memory(target, {}))
    files = sorted(_source_files(target.__module__))
    current = digest(*(file.read_bytes() for file in files))
    # After an edit, there is no telling whether this process runs the old code or the new.
    unchanged = _first_seen.setdefault(target.__module__, current) == current
    return current if unchanged else uuid.uuid4().hex


@cache
def core_digest(*modules: str) -> str:
    """A hash of these modules of vadframe, or of all of it."""
    root = Path(__file__).parent
    files = [root / f"{module}.py" for module in modules] or sorted(root.rglob("*.py"))
    return digest(*(file.read_bytes() for file in files))


def library_versions(entry: Entry) -> dict[str, str]:
    names = {*_NUMERICAL_LIBRARIES, *entry.component.requires}
    if entry.distribution not in ("vadframe", LOCAL):
        requirements = metadata.requires(entry.distribution) or ()
        names |= {re.split(r"[^\w.-]", requirement)[0] for requirement in requirements}
    return {name: version for name in sorted(names) if (version := installed_version(name))}


@cache
def installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _source_files(module: str) -> set[Path]:
    """The module's own folder, and whatever that imports from the same package."""
    file = Path(sys.modules[module].__file__ or "")
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    pending = [file] if file.parent == root else list(file.parent.rglob("*.py"))
    found = set()
    while pending:
        if (file := pending.pop()) in found:
            continue
        found.add(file)
        package = ".".join(file.parent.relative_to(root).parts)
        for candidates in _imports(file.read_bytes(), package):
            paths = (
                root / f"{name.replace('.', '/')}{ending}"
                for name in candidates
                if name.split(".")[0] == module.split(".")[0] or not package
                for ending in (".py", "/__init__.py")
                if package or ending == ".py"
            )
            pending += [path for path in paths if path.is_file()][:1]
    return found


@cache
def _imports(source: bytes, package: str) -> list[tuple[str, ...]]:
    """For each imported name, the modules that it may stand for, the likelier first."""
    imports: list[tuple[str, ...]] = []
    try:
        with _PARSING:
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                imports += [(alias.name,) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                imports += [(f"{base}.{alias.name}", base) for alias in node.names]
    except (SyntaxError, ImportError):
        pass  # A file that cannot be imported is not in use.
    return imports


def _in_memory(thing: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """What a class from a script or notebook is made of, with the globals that its code reads."""
    if isinstance(thing, str | int | float | None):
        yield thing
        return
    if id(thing) in seen:
        yield list(seen).index(id(thing))
        return
    seen[id(thing)] = thing
    parts: Any = ()
    if isinstance(thing, ModuleType):
        file = getattr(thing, "__file__", None)
        own = file and not _is_library(thing.__name__)
        yield Path(str(file)).read_bytes() if own else str(getattr(thing, "__version__", ""))
    elif isinstance(thing, type | FunctionType) and _is_named_by_library(thing):
        parts = thing.__module__, thing.__qualname__, sys.modules[thing.__module__.split(".")[0]]
    elif isinstance(thing, type):
        hidden = ("__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__")
        members = {name: value for name, value in vars(thing).items() if name not in hidden}
        if issubclass(thing, Params):  # Pydantic adds state of its own; values are hashed apart.
            members = {k: v for k, v in members.items() if isinstance(v, FunctionType | property)}
        parts = thing.__bases__, members
    elif isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        parts = thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, _read_by(thing)
    elif isinstance(thing, CodeType):
        yield thing.co_code
        parts = thing.co_consts, thing.co_names
    elif isinstance(thing, property | cached_property):
        parts = [thing.fget if isinstance(thing, property) else thing.func]
    elif isinstance(thing, partial):
        parts = thing.func, thing.args, thing.keywords
    elif hasattr(thing, "__wrapped__"):
        parts = [thing.__wrapped__]
    elif isinstance(thing, dict):
        parts = list(thing.items())
    elif isinstance(thing, list | tuple | set | frozenset):
        parts = thing if isinstance(thing, list | tuple) else sorted(thing, key=repr)
    else:
        pickler = _DataPickler(data := io.BytesIO())
        parts = pickler.code = [type(thing)]
        try:
            pickler.dump(thing)
            yield data.getvalue()
        except Exception:
            yield uuid.uuid4().hex  # Unknown content: never reuse a result.
    yield len(parts)
    for part in parts:
        yield from _in_memory(part, seen)


class _DataPickler(pickle.Pickler):
    """Sets aside the code in an object, of which a pickle has only the name."""

    code: list[Any]

    def persistent_id(self, obj: Any) -> int | None:
        if not isinstance(obj, type | FunctionType | ModuleType):
            return None
        self.code.append(obj)
        return len(self.code)


def _read_by(function: FunctionType) -> list[Any]:
    """The globals and imports that a function names, and what it names in the user's modules."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = sorted({name for code in codes for name in code.co_names})
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # It fails in the function too, which may expect that.
                found.append(import_module(step.argval))
    searched = []
    for item in found:
        if isinstance(item, ModuleType) and item not in searched and not _is_library(item.__name__):
            searched.append(item)
            found += [vars(item)[name] for name in names if name in vars(item)]
    return found


def _is_named_by_library(thing: type | FunctionType) -> bool:
    """A function that a library made on request, such as a closure, is more than its name."""
    made = isinstance(thing, FunctionType) and "<locals>" in thing.__qualname__
    return _is_library(thing.__module__) and not made


def _is_library(module: str | None) -> bool:
    top = (module or "__main__").split(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    installed = top != "__main__" and bool({"site-packages", "dist-packages"} & {*Path(file).parts})
    return installed or top in sys.stdlib_module_names or top == "vadframe"
