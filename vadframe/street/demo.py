"""The demo: an ordinary comparison, on a data set that is generated first."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vadframe.errors import UserError
from vadframe.experiments.api import compare
from vadframe.experiments.results import Comparison
from vadframe.experiments.store import load_result, record_path
from vadframe.files import check_writable
from vadframe.recipe import load_recipe
from vadframe.street.folder import write_dataset

RECIPES = ("thesis-d2", "aad-motion", "aad-plus")
SETTINGS = ("alarm.rate=0.01",)
"""The default rate is rarer than these few held-out seconds can measure."""
SCENE = Path("generated", "street")


def run_demo(
    out: Path, overrides: Sequence[str] = (), *, force: bool = False, **options: Any
) -> Comparison:
    """An earlier demo in `out` is replaced. Any other result there takes `force`."""
    recipes = [load_recipe(name, (*SETTINGS, *overrides)) for name in RECIPES]
    check_writable(out)
    if record_path(out) and not force and not _is_demo(out):
        raise UserError(
            f"{out} holds a result that is not the demo's. "
            "Choose another --out, or replace it with --force."
        )
    if not (out / SCENE / "labels.csv").exists():  # It is written last.
        logging.getLogger("vadframe").info("Writing a generated street to %s", out / SCENE)
        write_dataset(out / SCENE, masks=True)
    return compare(recipes, out / SCENE, out, pixel_metrics=False, force=True, **options)


def _is_demo(out: Path) -> bool:
    rows = load_result(out).as_comparison().rows
    return [(row.data, row.method) for row in rows] == [(SCENE.name, name) for name in RECIPES]
