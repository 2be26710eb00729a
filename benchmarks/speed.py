"""Time each piece of work beside its peer: python benchmarks/speed.py [AREA ...]

An area is the rest of a file's name, as in speed_flow.py. Rows on real footage need $VADFRAME_DATA.
"""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Row

AREAS = sorted(
    path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")
)


def line(row: Row) -> str:
    target = "" if row.target is None else _ratio(row.target)
    missed = " (missed)" if row.target is not None and row.speedup < row.target else ""
    cells = row.work, row.peer, _time(row.seconds), _time(row.peer_seconds), _ratio(row.speedup)
    return f"| {' | '.join([*cells, target + missed, row.note])} |"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _ratio(speedup: float) -> str:
    return f"{speedup:.3g}× faster" if speedup >= 1 else f"{1 / speedup:.3g}× its time"


def main(areas: list[str]) -> None:
    if len(areas) == 1:
        for row in import_module(f"speed_{areas[0]}").rows():
            print(line(row), flush=True)
        return
    print(
        "| Work | Peer | Ours | Peer's | Ratio | Target | Check |\n|---|---|---|---|---|---|---|",
        flush=True,
    )
    for area in areas:
        # A process and a cache each, so that no area's threads or results help or hinder the next.
        with TemporaryDirectory() as cache:
            environment = os.environ | {"VADFRAME_CACHE": cache}
            subprocess.run([sys.executable, __file__, area], env=environment, check=True)


if __name__ == "__main__":
    main(sys.argv[1:] or AREAS)
