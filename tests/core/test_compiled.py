import os
import subprocess
import sys

SCRIPT = """
import os, sys
installed, access = os.path.dirname(sys.argv[1]), os.access
os.access = lambda path, *a, **how: not str(path).startswith(installed) and access(path, *a, **how)

import vadframe
from vadframe.hashing import digest
from vadframe.street import Street

frames = Street(1, 6, {"vehicle": 0}, width=238, grey=True).frames
method = vadframe.fit("thesis-d2", frames[:20], set={"model.components": 8}, cache=False)
print(digest(method.score(frames).scores, vadframe.optical_flow(frames, "robust")))
"""


def test_a_read_only_install_caches_kernels_and_compiling_changes_no_score(tmp_path):
    import vadframe

    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}

    def run():
        command = [sys.executable, "-c", SCRIPT, vadframe.__file__]
        scores = subprocess.check_output(
            command, env=environment | {"VADFRAME_CACHE": str(tmp_path)}
        )
        return scores, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}

    compiling = run()
    assert len(compiling[1]) > 10
    assert run() == compiling
