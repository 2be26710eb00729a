"""Finding a recipe, and laying `extends` and overrides over one another."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from vadframe import registry
from vadframe.errors import UserError, suggest
from vadframe.recipe.nodes import MAX_DEPTH, Node, Origin, parse_yaml, read_yaml
from vadframe.recipe.resolving import merge, resolve, spelt_out
from vadframe.recipe.settings import Recipe

RecipeSource = str | os.PathLike[str] | Mapping[str, Any] | Recipe
Overrides = Iterable[str] | Mapping[str, Any] | None


def load_recipe(
    source: RecipeSource, overrides: Overrides = (), *, name: str | None = None
) -> Recipe:
    """A recipe from its name, its file or a dict. Overrides are "key=YAML" or {key: value}."""
    changes = list(_changes(overrides))
    if isinstance(source, Recipe):
        if not changes and not name:
            return source
        name, source = name or source.name, source.to_dict()
    if isinstance(source, Mapping):
        tree = _extended(Node.of(source, Origin(name or "the recipe", Path.cwd())), ())
    elif isinstance(source, str | os.PathLike):
        found, path = _locate(os.fspath(source), Path())
        name, tree = name or found, _read(path, ())
    else:
        raise UserError(f"a recipe is a name, a YAML file or a dict, not {source!r:.80}")
    for key, value in changes:
        tree = _with(tree, key.split("."), value, key)
    return resolve(tree, name or "custom")


def _locate(reference: str, folder: Path) -> tuple[str, Path]:
    """A recipe's name and file. A bare word is a registered name before it is a file."""
    path = folder / os.path.expanduser(reference)  # noqa: PTH111, as Path's raises on "~typo"
    if path.suffix.lower() not in (".yaml", ".yml") and Path(reference).name == reference:
        try:
            return reference, Path(str(registry.find("recipe", reference).component.target))
        except UserError:
            if not os.path.isfile(path):  # noqa: PTH113, as Path's raises on a long name
                raise
    if not os.path.isfile(path):  # noqa: PTH113
        raise UserError(f"there is no recipe file {path}")
    return path.stem, path


def _read(path: Path, chain: tuple[Path, ...]) -> Node:
    return _extended(read_yaml(path), (*chain, path.resolve()))


def _extended(tree: Node, chain: tuple[Path, ...]) -> Node:
    if not isinstance(tree.value, dict):
        raise tree.error("", "a recipe is a mapping, with lines such as 'flow: robust'")
    entries = dict(tree.value)
    if (parent := entries.pop("extends", None)) is None:
        _check_removals(None, tree)
        return tree
    if not isinstance(parent.value, str):
        raise parent.error("extends", "expected the name or the path of one recipe")
    try:
        path = _locate(parent.value, parent.origin.folder)[1]
    except UserError as error:
        raise parent.error("extends", str(error)) from None
    if path.resolve() in chain:
        cycle = " -> ".join(step.name for step in (*chain, path))
        raise parent.error("extends", f"the recipes form a cycle: {cycle}")
    if len(chain) > MAX_DEPTH:
        raise parent.error("extends", f"more than {MAX_DEPTH} recipes extend one another")
    base = _read(path, chain)
    _check_removals(base, tree)
    return merge(base, Node(entries, tree.origin))


def _check_removals(base: Node | None, over: Node) -> None:
    """A branch written as `name:` and nothing more is null, and would vanish without a word."""
    inherited = spelt_out(spelt_out(base).get("branches"))
    for name, branch in spelt_out(over.value.get("branches")).items():
        if branch.value is None and name not in inherited:
            raise branch.error(
                f"branches.{name}",
                "an empty value removes a branch, but there is no such branch to remove. "
                f"For one with no changes, write '{name}: {{}}'.",
            )


def _changes(overrides: Overrides) -> Iterable[tuple[str, Node]]:
    if isinstance(overrides, Mapping):
        for key, value in overrides.items():
            yield key, Node.of(value, Origin(f"{key}={value}", Path.cwd(), is_override=True))
        return
    for override in [overrides] if isinstance(overrides, str) else overrides or ():
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise UserError(f"--set {override}: expected KEY=VALUE, as in model.components=60")
        origin = Origin(f"--set {override}", Path.cwd(), is_override=True)
        yield key.strip(), parse_yaml(text, origin)


def _with(tree: Node | None, path: list[str], value: Node, key: str) -> Node:
    """The tree with `value` laid over what is at `path`."""
    if len(path) > MAX_DEPTH:
        raise value.error("", f"nested more than {MAX_DEPTH} deep")
    if not path:
        return merge(tree, value)
    step, rest = path[0], path[1:]
    if tree and isinstance(tree.value, list):
        items = list(tree.value)
        if not step.isdecimal() or int(step) >= len(items):
            raise value.error(key, f"'{step}' is not a position from 0 to {len(items) - 1}")
        items[int(step)] = _with(items[int(step)], rest, value, key)
        return Node(items, value.origin)
    entries = spelt_out(tree)
    if step == "use" and not rest:
        return merge(tree, Node({"use": value}, value.origin))
    if key == ".".join(("branches", *path)) and step not in entries:
        _check_new_branch(step, entries, value, key, whole=not rest)
    # The changed stage takes the override's origin, so that one with no effect can be refused.
    origin = tree.origin if tree and len(path) == key.count(".") + 1 else value.origin
    return Node(entries | {step: _with(entries.get(step), rest, value, key)}, origin)


def _check_new_branch(
    name: str, branches: Collection[str], value: Node, key: str, whole: bool
) -> None:
    """An override may add a branch, but not through a slip in the name of another."""
    hint = suggest(name, branches)
    if whole and value.value is None:
        raise value.error(key, f"there is no such branch to remove. {hint}")
    if not whole and hint.endswith("?"):
        raise value.error(
            key, f"there is no branch '{name}'. {hint} To add one, set branches.{name}={{...}}."
        )
