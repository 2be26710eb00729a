"""What a sweep saves over running its settings one by one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, side_by_side

import vadframe
from vadframe.street import write_dataset


def rows() -> Iterator[Row]:
    lengths = list(range(1, 25, 2))
    options = {"cache": False, "jobs": 1}
    figures: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        write_dataset(data, train=2, train_seconds=6, events=["vehicle"], test_seconds=6, width=240)

        def swept() -> None:
            result = vadframe.sweep("aad-motion", data, {"scorer.smooth": lengths}, **options)
            figures["swept"] = [row.metrics["frame_auc"] for row in result.rows]

        def one_by_one() -> None:
            settings = ({"scorer.smooth": length} for length in lengths)
            runs = (vadframe.run("aad-motion", data, set=each, **options) for each in settings)
            figures["alone"] = [run.metrics["frame_auc"] for run in runs]

        seconds = side_by_side(swept, one_by_one, repeats=2)
    gap = max(abs(a - b) for a, b in zip(figures["swept"], figures["alone"], strict=True))
    work = f"sweep of {len(lengths)} scorer settings, no cache"
    yield Row(work, "a run for each", *seconds, note=f"frame AUCs differ by {gap:g}")
