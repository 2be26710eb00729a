"""Each flow beside OpenCV's Farnebäck, on one core, a chunk of the generated street at a time."""

from collections.abc import Iterator

import cv2
import numpy as np
from harness import Row, side_by_side

from vadframe import registry
from vadframe.arrays import Bytes, Floats
from vadframe.street import Street

PEER = "`cv2.calcOpticalFlowFarneback`"
# The flow, the frames' width and height, how many pairs, and the target.
CASES = [
    ("farneback", 238, 158, 32, 4),
    ("farneback", 360, 240, 32, 4),
    ("farneback", 1280, 720, 16, 4),
    ("robust", 238, 158, 16, 1 / 10),
    ("horn_schunck", 238, 158, 16, 1 / 3),
    ("black_anandan", 238, 158, 16, 1 / 10),
]


def opencv(frames: Bytes) -> Floats:
    fields = np.empty((len(frames) - 1, *frames.shape[1:], 2), np.float32)
    for field, first, second in zip(fields, frames, frames[1:], strict=False):
        cv2.calcOpticalFlowFarneback(first, second, field, 0.5, 3, 15, 5, 5, 1.2, 0)
    return fields


def row(name: str, width: int, height: int, pairs: int, target: float) -> Row:
    street = Street(seconds=(pairs + 1) / 10, events={"vehicle": -1}, width=width, grey=True)
    frames = np.ascontiguousarray(street.frames[:, -height:])
    flow = registry.find("flow", name).build()
    # This first call also compiles.
    difference = np.linalg.norm(flow.estimate(frames[:3]) - opencv(frames[:3]), axis=-1).mean()
    ours, theirs = side_by_side(lambda: flow.estimate(frames), lambda: opencv(frames))
    same_method = name == "farneback"
    note = f"mean difference {difference:.0e} pixel" if same_method else "the peer is a yardstick"
    work = f"`{name}`, {len(frames) - 1} pairs of {width} × {frames.shape[1]}"
    return Row(work, PEER, ours, theirs, target, note)


def rows() -> Iterator[Row]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        for case in CASES:
            yield row(*case)
    finally:
        cv2.setNumThreads(threads)
