"""`realtime` beside OpenCV's Farneback, and `accurate` beside its target and the plain network."""

import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import pairwise

import cv2
import numpy as np
from harness import Row, side_by_side

import vadframe
from vadframe import registry
from vadframe.arrays import Bytes, Floats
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


def appearance(frames: Bytes) -> Iterator[Row]:
    """The library cannot leave patches out, so its tokens have also seen the background."""
    import torch

    from vadframe_plugins.features.scene.dino import prepared
    from vadframe_plugins.networks import inference

    dino = registry.find("features", "dino").build(device="cpu", layers=[12])
    chunk = vadframe.Chunk.of(frames[:-1], flow=vadframe.optical_flow(frames, "block_match"))
    regions = registry.find("partition", "moving_cells").build(size=12).divide(chunk)
    column, row = (regions.boxes[:, :2] // 12).astype(int).T
    results: dict[str, Floats] = {}

    def ours() -> None:
        results["ours"] = dino.describe(chunk, regions)["appearance"]

    def library() -> None:
        with inference("cpu"):
            pixels = (torch.tensor(prepared(f, 12, 14)).expand(1, 3, -1, -1) for f in chunk.frames)
            tokens = torch.cat([dino.network().model(p).last_hidden_state for p in pixels])
            moving = tokens[regions.frame, 1 + row * (chunk.shape[1] // 12) + column]
            results["library"] = torch.nn.functional.normalize(moving).numpy()

    dino.network()
    times = side_by_side(ours, library, 2)
    cosine = np.mean(np.sum(results["ours"] * results["library"], axis=1))
    note = f"the same cells, seen with less of their background: mean cosine {cosine:.2f}"
    yield Row("`dino` on moving cells", "transformers on whole frames", *times, 1.5, note)


def rows() -> Iterator[Row]:
    normal, frames = footage()
    yield realtime(normal, frames)
    if find_spec("transformers"):
        yield accurate(normal, frames)
        yield from appearance(frames[120:123])
