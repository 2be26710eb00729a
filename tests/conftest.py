import logging
import os
import sys
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `vadframe ARGUMENTS` in this process, giving its `code`, `out` and `err`."""
    from vadframe.cli.main import main

    logger = logging.getLogger("vadframe")

    def run(*arguments):
        capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["vadframe", *map(str, arguments)])
            for setting in ("handlers", "propagate", "level"):
                patch.setattr(logger, setting, getattr(logger, setting))
            with pytest.raises(SystemExit) as ended:
                main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code or 0, out=out, err=err)

    return run
