"""Where the cache and numba's compiled kernels go."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

from vadframe.errors import UserError
from vadframe.files import check_writable


def cache_folder() -> Path:
    named = os.environ.get("VADFRAME_CACHE")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("vadframe")


def move_kernel_cache() -> None:
    """For a read-only install. Left alone, numba fails if the home folder is read-only too."""
    folder = cache_folder() / "kernels"
    try:
        check_writable(folder)
    except (UserError, OSError):
        folder = Path(tempfile.mkdtemp(prefix="vadframe-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()
