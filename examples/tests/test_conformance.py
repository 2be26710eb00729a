from importlib.util import find_spec

import pytest

from vadframe.testing import checks

CHECKS = [
    *checks("example_directions"),
    *checks("example_blobs"),
    *checks("example_boxes"),
    *checks("example_shape"),
    *checks("example_patches"),
    *checks("example_adaptive"),
]
if find_spec("torch"):
    CHECKS += checks("example_autoencoder", {"epochs": 1}, recipe={"features": "example_patches"})


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conforms(check):
    check()
