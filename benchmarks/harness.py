"""Time a piece of work beside its peer."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    seconds: float
    peer_seconds: float
    target: float | None = None
    """The least `speedup` that we aim for: 0.1 means at most ten times the peer's time."""
    note: str = ""
    """What shows that the two did the same work, such as the difference in their results."""

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.seconds


def side_by_side(
    ours: Callable[[], object],
    peer: Callable[[], object],
    repeats: int = 3,
    clock: Callable[[], float] = time.process_time,
) -> tuple[float, float]:
    """The best time of each, taking turns. Pass `time.perf_counter` for work on several cores."""
    best = [float("inf")] * 2
    for _ in range(repeats):
        for nth, work in enumerate((ours, peer)):
            start = clock()
            work()
            best[nth] = min(best[nth], clock() - start)
    return best[0], best[1]
