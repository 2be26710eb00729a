"""Validating a recipe's tree. Each error names the file, the line and the key."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from vadframe import registry
from vadframe.component import Kind, Nested, Params, Resource
from vadframe.errors import UserError, suggest
from vadframe.recipe.nodes import Node, Origin
from vadframe.recipe.settings import (
    BRANCH_KINDS,
    MAIN_BRANCH,
    Alarm,
    Branch,
    Choice,
    Input,
    Recipe,
    Weight,
)

STAGE_KINDS = ("flow", "detector", *BRANCH_KINDS, "scorer")
KEYS = ("description", "extends", "input", *STAGE_KINDS, "branches", "alarm")
_COLUMNS_OF_SCORES = ("clip", "frame", "time", "score")

Model = TypeVar("Model", bound=Params)
Marker = TypeVar("Marker")


def spelt_out(node: Node | None) -> dict[str, Node]:
    """A node's entries, where a bare name stands for `{use: name}`."""
    if node and isinstance(node.value, str):
        return {"use": node}
    return dict(node.value) if node and isinstance(node.value, dict) else {}


def merge(base: Node | None, over: Node) -> Node:
    """Mappings merge key by key, except that choosing another component starts afresh."""
    entries = spelt_out(base)
    if not isinstance(over.value, dict):
        return over
    if "use" in over.value and "use" in entries and over.value["use"].value != entries["use"].value:
        return over
    merged = {key: merge(entries.get(key), node) for key, node in over.value.items()}
    return Node(entries | merged, over.origin)


def marked(params: type[Params], marker: type[Marker]) -> dict[str, Marker]:
    """The parameters that are annotated with a marker."""
    return {
        name: note
        for name, field in params.model_fields.items()
        for note in field.metadata
        if isinstance(note, marker)
    }


def resolve(tree: Node, name: str) -> Recipe:
    _check_places(tree)
    given = _entries(tree, "", KEYS)
    if "extends" in given:
        raise given["extends"].error("extends", "this can be given only in the recipe itself")
    given.setdefault("scorer", Node("max", tree.origin))
    stages = {k: _choice(cast(Kind, k), given[k], k) for k in STAGE_KINDS if k in given}
    return Recipe(
        name=name,
        description=str(given["description"].plain()) if "description" in given else "",
        input=_section(Input, given, "input"),
        flow=stages.get("flow"),
        detector=stages.get("detector"),
        branches=_branches(tree, given),
        scorer=stages["scorer"],
        alarm=_section(Alarm, given, "alarm"),
    )


def choose(kind: Kind, written: object, params: Mapping[str, Any] | None = None) -> Choice:
    """One component, written as in a recipe."""
    origin = Origin(f"the {kind}", Path.cwd())
    node = Node.of(written, origin)
    return _choice(kind, merge(node, Node.of(params, origin)) if params else node, "")


def _check_places(tree: Node) -> None:
    """Say where a parameter belongs that was written at the top, as in `--set width=120`."""
    owners: dict[str, type[Params]] = {"input": Input, "alarm": Alarm}
    for name, node in tree.value.items():
        if name in KEYS:
            continue
        for kind in STAGE_KINDS:
            use = spelt_out(tree.value.get(kind)).get("use")
            for entry in registry.components(cast(Kind, kind)):
                if use and use.value == entry.component.name:
                    owners[kind] = entry.component.params
        short = name.rpartition(".")[2]
        places = [
            f"'{owner}.{short}'" if node.origin.is_override else f"'{owner}: {{{short}: ...}}'"
            for owner, params in owners.items()
            if short in params.model_fields
        ]
        if places:
            raise node.error(name, f"unknown key. Did you mean {' or '.join(places)}?")


def _entries(node: Node, key: str, known: Collection[str] | None) -> dict[str, Node]:
    """A mapping's entries that are not null, refusing unknown keys."""
    if not isinstance(node.value, dict):
        raise node.error(key, f"expected a mapping of keys to values, got {node.plain()!r}")
    for name, entry in node.value.items():
        if known is not None and name not in known:
            raise entry.error(_join(key, name), f"unknown key. {suggest(name, known)}")
    return {name: entry for name, entry in node.value.items() if entry.value is not None}


def _section(model: type[Model], given: dict[str, Node], key: str) -> Model:
    if key not in given:
        return model()
    return _validate(model, given[key], _entries(given[key], key, model.model_fields), key)


def _branches(tree: Node, given: dict[str, Node]) -> dict[str, Branch]:
    listed = {MAIN_BRANCH: Node({}, Origin(tree.origin.source, tree.origin.folder))}
    if "branches" in given:
        listed = _entries(given["branches"], "branches", None)
        if not listed:
            raise given["branches"].error("branches", "none is left. One with no changes is {}.")
    branches, inherited = {}, set()
    for name, node in listed.items():
        key = f"branches.{name}" if "branches" in given else ""
        if name.lower() in _COLUMNS_OF_SCORES or "." in name or not name:
            reserved = ", ".join(_COLUMNS_OF_SCORES)
            raise node.error(key, f"a branch's name has no dot, and is none of {reserved}")
        own = _entries(node, key, (*BRANCH_KINDS, "weight"))
        choices = []
        for kind in BRANCH_KINDS:
            stage = own.get(kind, given.get(kind))
            if stage is None:
                raise node.error(key, f"no {kind} is chosen. Add a line '{kind}: NAME'.")
            if kind not in own or (isinstance(stage.value, dict) and "use" not in stage.value):
                inherited.add(kind)
                stage = merge(given.get(kind), stage)
            choices.append(_choice(cast(Kind, kind), stage, _join(key, kind)))
        weight = _validate(Weight, node, {k: v for k, v in own.items() if k == "weight"}, key)
        branches[name] = Branch(choices[0], choices[1], choices[2], weight.weight)
    for kind in BRANCH_KINDS:
        if kind in given and kind not in inherited and given[kind].origin.is_override:
            example = f"branches.{next(iter(branches))}.{kind}"
            raise given[kind].error(kind, f"every branch has its own. Set {example} instead.")
    return branches


def _choice(kind: Kind, node: Node, key: str) -> Choice:
    if kind == "features" and isinstance(node.value, list) and node.value:
        parts = {str(n): _choice(kind, item, f"{key}.{n}") for n, item in enumerate(node.value)}
        if len(parts) == 1:
            return parts["0"]
        return Choice(", ".join(part.use for part in parts.values()), None, Params(), parts)
    entries = spelt_out(node)
    use = entries.pop("use", None)
    if use is None or not isinstance(use.value, str):
        raise node.error(
            key,
            f"expected the name of a {registry.noun(kind)}, or {{use: NAME, parameter: value}} "
            f"(got {node.plain()!r:.80})",
        )
    try:
        entry = registry.find(kind, use.value)
    except UserError as error:
        raise use.error(key, str(error)) from None
    model = entry.component.params
    params = _validate(model, node, entries, key, f"{entry} has no such parameter")
    nested = {
        name: _choice(
            marker.kind,
            entries.get(name) or Node.of(getattr(params, name), node.origin),
            f"{key}.{name}",
        )
        for name, marker in marked(model, Nested).items()
        if getattr(params, name) is not None
    }
    return Choice(use.value, entry, params, nested)


def _validate(
    model: type[Model],
    owner: Node,
    entries: dict[str, Node],
    key: str,
    unknown: str = "unknown key",
) -> Model:
    values = {name: node.plain() for name, node in entries.items()}
    for name in marked(model, Resource).keys() & entries.keys():
        values[name] = _anchored(values[name], entries[name].origin.folder)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda p: p["type"] != "extra_forbidden")
    first = problems[0]
    name = str(first["loc"][0]) if first["loc"] else ""
    if first["type"] == "extra_forbidden":
        known = model.model_fields if len(first["loc"]) == 1 else ()
        message = (
            f"{unknown}. {suggest(name, known)}" if known else f"{unknown}: {first['loc'][-1]}"
        )
    else:
        reasons = dict.fromkeys(_reason(p) for p in problems if p["loc"][:1] == first["loc"][:1])
        message = "; or ".join(reasons)
        if name in values:
            message += f" (got {values[name]!r:.80})"
    raise entries.get(name, owner).error(_join(key, name), message)


def _reason(problem: Mapping[str, Any]) -> str:
    """Pydantic's complaint, in the terms of YAML."""
    if problem["type"] in ("tuple_type", "list_type"):
        return "should be a list in square brackets"
    if problem["type"] == "missing":
        place = problem["loc"][-1]
        if isinstance(place, int):
            return "has too few items"
        return f"lacks '{place}'" if len(problem["loc"]) > 1 else "is required"
    message: str = problem["msg"].removeprefix("Value error, ").split(", unable to parse")[0]
    return message.replace("Input should", "should").replace("Tuple should", "should")


def _anchored(value: Any, folder: Path) -> Any:
    """A path made absolute if it exists; anything else may be a name."""
    if not isinstance(value, str) or not value:
        return value
    path = folder / os.path.expanduser(value)  # noqa: PTH111, as Path's raises on "~typo"
    is_path = os.path.exists(path) or os.path.exists(value)  # noqa: PTH110, likewise on long names
    return os.path.normpath(path) if is_path else value


def _join(key: str, name: str) -> str:
    return ".".join(filter(None, (key, name)))
