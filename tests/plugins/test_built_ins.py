"""Every built-in conforms. Detectors and layouts do so beside their checkpoints and folders."""

import pytest

from vadframe import registry
from vadframe.testing import checks

KINDS = ("flow", "partition", "features", "model", "scorer", "metric")
SETTINGS = {
    "global_gmm": {"params": {"components": 4}},
    "neighbourhood": {"params": {"of": "welford"}},
    "object_prior": {"recipe": {"features": "object_classes"}},
    "top_k": {"params": {"k": 5, "smooth": 4}},
}


def cases():
    for entry in (entry for kind in KINDS for entry in registry.components(kind)):
        name = entry.component.name
        if entry.distribution == "vadframe":
            skip = pytest.mark.skipif(bool(entry.missing), reason=f"needs {entry.missing}")
            for check in checks(name, kind=entry.kind, **SETTINGS.get(name, {})):
                yield pytest.param(check, id=str(check), marks=skip)


@pytest.mark.parametrize("check", list(cases()))
def test_conforms(check):
    check()
