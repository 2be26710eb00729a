"""YAML as a tree that remembers where each value was written.

PyYAML only composes the tree. Scalars follow YAML 1.2, so `1e-3` is a number, `010` is ten, and no
tag can construct an object.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from vadframe.errors import UserError

MAX_BYTES = 100_000
MAX_VALUES = 20_000
MAX_DEPTH = 32

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")}


@dataclass(frozen=True)
class Origin:
    source: str
    folder: Path
    """Where relative paths start."""
    line: int | None = None
    is_override: bool = False

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else self.source


@dataclass(frozen=True)
class Node:
    value: Any
    """A dict of nodes, a list of nodes, or a scalar."""
    origin: Origin

    @classmethod
    def of(cls, value: object, origin: Origin, depth: int = 0) -> Node:
        """The tree of a Python value."""
        if depth > MAX_DEPTH:
            raise UserError(f"{origin}: nested more than {MAX_DEPTH} deep")
        if isinstance(value, Mapping):
            return cls({str(k): cls.of(v, origin, depth + 1) for k, v in value.items()}, origin)
        if isinstance(value, list | tuple):
            return cls([cls.of(item, origin, depth + 1) for item in value], origin)
        return cls(os.fspath(value) if isinstance(value, os.PathLike) else value, origin)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def error(self, key: str, message: str) -> UserError:
        return UserError(f"{self.origin}: {key}: {message}" if key else f"{self.origin}: {message}")


def read_yaml(path: Path) -> Node:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: a recipe may have at most {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: a recipe must be YAML text, saved as UTF-8") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    return parse_yaml(text, Origin(str(path), path.absolute().parent, line=1))


def parse_value(text: str) -> Any:
    """One value written as YAML."""
    return parse_yaml(text, Origin(f"'{text}'", Path.cwd())).plain()


def parse_yaml(text: str, origin: Origin) -> Node:
    """Parse `text`. Lines are recorded if `origin` has one."""

    def at(line: int) -> Origin:
        return replace(origin, line=line + 1) if origin.line else origin

    seen = count(1)

    def convert(node: yaml.Node, where: Origin, depth: int) -> Node:
        if next(seen) > MAX_VALUES or depth > MAX_DEPTH:
            raise UserError(
                f"{where}: with its aliases expanded, a recipe may have at most "
                f"{MAX_VALUES:,} values, nested {MAX_DEPTH} deep"
            )
        if node.tag not in _PLAIN_TAGS:
            raise UserError(f"{where}: a recipe cannot use the YAML tag {node.tag}")
        if isinstance(node, yaml.ScalarNode):
            return Node(node.value if node.style else _scalar(node.value), where)
        if isinstance(node, yaml.SequenceNode):
            return Node([convert(n, at(n.start_mark.line), depth + 1) for n in node.value], where)
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in node.value:
            here = at(key.start_mark.line)
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{here}: a key must be a name")
            if key.value in entries:
                raise UserError(f"{here}: {key.value}: this key is given twice")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= convert(value, here, depth + 1).value
            else:
                entries[key.value] = convert(value, here, depth + 1)
        return Node(merged | entries, where)

    tabbed = re.search(r"^ *\t[ \t]*[^\s#]", text, re.MULTILINE)
    if tabbed and re.search(r"^ [ \t]*[^\s#]", text, re.MULTILINE):
        where = at(text.count("\n", 0, tabbed.start()))
        raise UserError(f"{where}: indented with a tab, and elsewhere with spaces. Use spaces.")
    try:
        root = yaml.compose(text.replace("\t", "  ").replace("\xa0", " "), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = at(error.problem_mark.line) if error.problem_mark else origin
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise UserError(f"{where}: not valid YAML: {problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        problem = "nested too deep" if isinstance(error, RecursionError) else str(error)
        raise UserError(f"{origin}: not valid YAML: {problem.splitlines()[0]}") from None
    return Node(None, origin) if root is None else convert(root, origin, 0)


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
