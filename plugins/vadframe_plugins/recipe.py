"""The built-in recipes: one YAML file each."""

from collections.abc import Iterator
from pathlib import Path

import vadframe
from vadframe import Component, hookimpl


@hookimpl
def vadframe_recipe() -> Iterator[Component]:
    package = Path(vadframe.__file__).parent
    # The wheel carries them inside the package, and a checkout beside it.
    folder = package / "_recipes" if (package / "_recipes").is_dir() else package.parent / "recipes"
    for path in sorted(folder.glob("*.yaml")):
        yield Component(path.stem, str(path))
