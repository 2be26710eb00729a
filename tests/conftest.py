import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VADFRAME_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def _folder_named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"${variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def real_data():
    """UCSD and UMN footage, laid out as users have it."""
    return _folder_named_by("VADFRAME_DATA")


@pytest.fixture(scope="session")
def shared_data():
    """Middlebury pairs, circulated label files and other real samples."""
    return _folder_named_by("VADFRAME_SHARED")
