"""`realtime` beside OpenCV's Farneback, and `accurate` beside its target."""

import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import pairwise

import cv2
from harness import Row, side_by_side

import vadframe
from vadframe.arrays import Bytes
from vadframe.street import Street

PEER_FRAMES = 16


def footage() -> tuple[list[Bytes], Bytes]:
    normal = [Street(seed, 4, grey=True).frames for seed in range(2)]
    return normal, Street(7, 32, {"vehicle": 10}, grey=True).frames


def realtime(normal: list[Bytes], frames: Bytes) -> Row:
    def farneback() -> None:
        for first, second in pairwise(frames[: PEER_FRAMES + 1]):
            cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 3, 15, 5, 5, 1.2, 0)  # type: ignore[call-overload]

    cv2.setNumThreads(1)
    method = vadframe.fit("realtime", normal, jobs=1, cache=False)
    ours, peer = side_by_side(partial(method.score, frames, jobs=1), farneback)
    ours, peer = ours / len(frames), peer / PEER_FRAMES
    work = "`realtime`, a 360 × 240 frame from memory"
    return Row(work, "OpenCV's Farneback alone", ours, peer, 12, f"{1 / ours:,.0f} frames/s")


def accurate(normal: list[Bytes], frames: Bytes) -> Row:
    method = vadframe.fit("accurate", normal, jobs=2, cache=False)
    start = time.perf_counter()
    method.score(frames, jobs=2)
    ours = (time.perf_counter() - start) / len(frames)
    work = "`accurate`, a 360 × 240 frame, two cores"
    return Row(work, "30 frames/s", ours, 1 / 30, 1, f"{1 / ours:,.0f} frames/s")


def rows() -> Iterator[Row]:
    normal, frames = footage()
    yield realtime(normal, frames)
    if find_spec("transformers"):
        yield accurate(normal, frames)
