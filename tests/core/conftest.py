import pytest

from vadframe import registry
from vadframe.street import Street, write_dataset


@pytest.fixture(autouse=True)
def _forget_registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture(scope="session")
def normal():
    return [Street(seed=seed, seconds=4, width=96, grey=True).frames for seed in range(5)]


@pytest.fixture(scope="session")
def eventful():
    return Street(seed=9, seconds=8, events={"vehicle": 2}, width=96, grey=True)


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    write_dataset(
        folder, train=2, train_seconds=4, events=["vehicle", None], test_seconds=5, width=96
    )
    return folder


@pytest.fixture
def mixture():
    """A quick recipe with windowed stages and a seeded fit."""
    return {
        "flow": "dis",
        "partition": {"use": "cuboids", "size": [8, 8, 5]},
        "features": "d2",
        "model": {"use": "global_gmm", "components": 4},
        "scorer": {"use": "max", "smooth": 3},
        "alarm": {"rate": 0.02},
    }


@pytest.fixture
def two_branches(mixture):
    """The same, beside a branch with a stateful model."""
    adaptive = {"partition": "pooled", "features": "flow_vector", "model": "welford"}
    return mixture | {"branches": {"mixture": {}, "adaptive": adaptive}}
