"""A JSON Schema of recipes with the installed components, which gives editors completion."""

from __future__ import annotations

from typing import Any, cast

from vadframe import registry
from vadframe.component import Kind, Nested, Params
from vadframe.recipe.resolving import STAGE_KINDS, marked
from vadframe.recipe.settings import BRANCH_KINDS, Alarm, Input, Weight


def recipe_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    for kind in STAGE_KINDS:
        definitions[kind] = _stage(cast(Kind, kind), definitions)
    branch = _mapping(Weight, definitions)
    branch["properties"] |= {kind: _reference(kind) for kind in BRANCH_KINDS}
    recipes = [entry.component.name for entry in registry.components("recipe")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "vadframe recipe",
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "description": {"type": "string"},
            "extends": {"type": "string", "examples": recipes},
            "input": _mapping(Input, definitions),
            **{kind: {"anyOf": [_reference(kind), {"type": "null"}]} for kind in STAGE_KINDS},
            "branches": {
                "type": ["object", "null"],
                "additionalProperties": branch | {"type": ["object", "null"]},
            },
            "alarm": _mapping(Alarm, definitions),
        },
        "$defs": definitions,
    }


def _stage(kind: Kind, definitions: dict[str, Any]) -> dict[str, Any]:
    """A name, or a mapping. `use` is optional there, as it can be inherited."""
    forms: list[dict[str, Any]] = []
    for entry in registry.components(kind):
        component = entry.component
        names = [component.name, f"{entry.distribution}:{component.name}"]
        name = {"enum": names, "description": component.summary}
        mapping = _mapping(component.params, definitions)
        mapping["properties"]["use"] = name
        forms += [name, mapping]
    if kind == "features":
        forms.append({"type": "array", "items": _reference(kind), "minItems": 1})
    return {"anyOf": forms or [{"not": {}}]}


def _mapping(params: type[Params], definitions: dict[str, Any]) -> dict[str, Any]:
    prefix = f"{params.__module__}.{params.__name__}."
    schema = params.model_json_schema(ref_template=f"#/$defs/{prefix}{{model}}")
    definitions |= {prefix + name: inner for name, inner in schema.pop("$defs", {}).items()}
    schema.pop("required", None)
    for name, marker in marked(params, Nested).items():
        schema["properties"][name]["anyOf"] = [_reference(marker.kind), {"type": "null"}]
    return schema


def _reference(kind: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{kind}"}
