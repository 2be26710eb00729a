"""Writing a new plugin package from the templates beside this file."""

from __future__ import annotations

import keyword
import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import NamedTuple

from vadframe import registry
from vadframe.catalogue import everything
from vadframe.errors import UserError, suggest
from vadframe.files import check_writable

_TEMPLATES = Path(__file__).with_name("templates")


class _Starter(NamedTuple):
    summary: str
    parameter: str
    recipe: str
    """What the recipe changes in `thesis-d2`."""


_STARTERS = {
    "flow": _Starter(
        "Motion along the brightness gradient.",
        'damping: float = Field(50.0, gt=0, description="Quiets flat areas.")',
        "flow: $name",
    ),
    "detector": _Starter(
        "Patches that differ from the background.",
        'contrast: float = Field(25.0, gt=0, description="Grey levels that count as different.")',
        "detector: $name\npartition: boxes\nmodel: {components: 4}",
    ),
    "partition": _Starter(
        "Square cells that overlap by half.",
        'side: int = Field(12, ge=2, description="A cell\'s side, in pixels.")',
        "partition: $name",
    ),
    "features": _Starter(
        "Mean speed.",
        'floor: float = Field(0.1, ge=0, description="Slower motion counts as none.")',
        "features: [d1, $name]",
    ),
    "model": _Starter(
        "Distance from the mean, in standard deviations.",
        'sample: int = Field(100_000, ge=1, description="How many training rows are used.")',
        "model: $name",
    ),
    "scorer": _Starter(
        "A high quantile of each frame's surprises.",
        'quantile: float = Field(0.99, ge=0, le=1, description="Which quantile.")',
        "scorer: $name",
    ),
    "dataset": _Starter(
        "Folders normal/ and anomalous/, with one label a clip.",
        'every: int = Field(3, ge=2, description="One in this many normal clips is for testing.")',
        "",
    ),
    "metric": _Starter(
        "The share of anomalous frames among the highest scores.",
        'top: int = Field(100, ge=1, description="How many frames are looked at.")',
        "",
    ),
}


def write_plugin(folder: Path, stage: str) -> str:
    """Write the package, and return what to do next."""
    name, module = folder.name, folder.name.replace("-", "_").lower()
    _check(folder, module, stage)
    starter = _STARTERS[stage]
    values = {
        "name": name,
        "module": module,
        "Class": "My" * (module in _IMPORTED) + module.title().replace("_", ""),
        "stage": stage,
        "noun": registry.noun(stage),
        "summary": starter.summary,
        "parameter": starter.parameter,
        "recipe": Template(starter.recipe).substitute(name=f'"{name}"'),
    }
    # A layout or a metric joins every recipe, so there is nothing to compare.
    values["trial"] = (
        f"vadframe compare thesis-d2 {name} --data DATA --out results"
        if starter.recipe
        else f"vadframe run {name} DATA --out results"
    )
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": "hooks",
        f"src/{module}/component.py": stage,
        f"src/{module}/recipe.yaml": "recipe",
        f"tests/test_{module}.py": "test_dataset" if stage == "dataset" else "test",
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, name)
        for path, template in files.items():
            text = Template((_TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(values)
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text.rstrip() + "\n", "utf-8")
        draft.rename(folder)
    place = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    return (
        f"Wrote {folder}. Its code is in {folder / 'src' / module / 'component.py'}. Next:\n"
        f"  pip install -e {place} pytest\n"
        f"  pytest {place}\n"
        f"  {values['trial']}\n"
        "DATA is a data set's folder. `vadframe demo` leaves one in vadframe-demo/generated/street."
    )


_IMPORTED = ("stage", "grid", "objects", "params", "component", "path", "field", "surprise")
"""Class names that the templates use themselves."""


def _check(folder: Path, module: str, stage: str) -> None:
    name = folder.name
    if stage not in _STARTERS:
        raise UserError(f"there is no stage '{stage}'. {suggest(stage, _STARTERS)}")
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", name, re.ASCII):
        raise UserError(
            f"'{name}' cannot name a package: use letters, digits, - and _, starting with a letter"
        )
    if folder.exists():
        raise UserError(f"{folder} already exists")
    used = {entry.component.name for entry in everything() if entry.kind in (stage, "recipe")}
    if (
        name in used
        or keyword.iskeyword(module)
        or keyword.iskeyword(module.title())
        or find_spec(module)
    ):
        raise UserError(
            f"the name '{name}' is taken, by a component, a recipe or Python. Pick another."
        )
    check_writable(folder.parent)
