"""What the engine costs beyond its stages, and what it gains from a second core."""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
from harness import Row, side_by_side
from speed_video import with_camera_rate, write_1080p

import vadframe
from vadframe.arrays import Bytes, Floats
from vadframe.engine.job import read_only
from vadframe.engine.threads import LIBRARY_THREADS
from vadframe.street import Street

on_the_clock = partial(side_by_side, clock=time.perf_counter)


def stages_alone(method: vadframe.Method, frames: Bytes) -> Floats:
    """One branch's frame scores with no reading, repeats, checks, smoothing or events."""
    parts = method.pipeline.for_clip().parts
    flow, partition, features, model, scorer = (part.stage for part in parts.values())
    (lag, _), (back, ahead) = flow.window, method.pipeline.branches[0].window
    fields = np.concatenate(
        [flow.estimate(frames[at : at + 32 + lag]) for at in range(0, len(frames) - lag, 32)]
    )
    scores = []
    for at in range(0, len(fields) - back - ahead, 32):
        part = slice(at, at + back + 32 + ahead)
        arrays = vadframe.Chunk.of(frames[lag:][part], flow=read_only(fields[part])).arrays
        chunk = vadframe.Chunk(arrays, back, ahead, flow_stride=getattr(flow, "stride", 1))
        regions = partition.divide(chunk)
        rows = vadframe.Rows.of(features.describe(chunk, regions), regions)
        surprise = model.surprise(replace(rows, values=read_only(rows.values)))
        scores.append(scorer.reduce(getattr(surprise, "values", surprise), regions))
    return np.concatenate(scores)


def overhead() -> Row:
    normal = [Street(seed, 10, grey=True).frames for seed in range(3)]
    frames = read_only(Street(7, 100, {"vehicle": 20}, grey=True).frames)
    method = vadframe.fit("realtime", normal, jobs=1, cache=False)
    alone = partial(stages_alone, method, frames)
    with LIBRARY_THREADS:
        times = side_by_side(partial(method.score, frames), alone, 5)
    return Row("engine: `realtime` on 1,000 frames", "its stages called directly", *times, 1 / 1.1)


def one_long_video() -> Iterator[Row]:
    normal = Street(0, 3, width=238).frames
    frames = Street(1, 50, width=238).frames
    method = vadframe.fit("thesis-d2", normal, cache=False)
    times = on_the_clock(*(partial(method.score, frames, jobs=jobs) for jobs in (2, 1)), 2)
    yield Row("`thesis-d2` scoring one video, two cores", "itself on one", *times, 1.7)
    frames = Street(1, 200, grey=True).frames
    method = vadframe.fit("realtime", frames[:200], cache=False)
    times = on_the_clock(*(partial(method.score, frames, jobs=jobs) for jobs in (2, 1)), 5)
    yield Row("`realtime` scoring one array, two cores", "itself on one", *times)


def full_hd() -> Iterator[Row]:
    def decode(video: Path, threads: int) -> None:
        with av.open(video) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_count, stream.codec_context.thread_type = threads, "AUTO"
            for _ in container.decode(stream):
                pass

    with tempfile.TemporaryDirectory() as scratch:
        noisy = write_1080p(Path(scratch, "noisy.mp4"), 600)
        for video in (noisy, with_camera_rate(noisy, Path(scratch, "camera.mp4"))):
            method = vadframe.fit("realtime", video, cache=False)
            work = f"`realtime` on 20 s of 1080p at {video.stat().st_size * 8 / 20e6:.1f} Mbit/s"
            for jobs, cores in ((1, "one core"), (2, "two cores")):
                ours, peer = partial(method.score, video, jobs=jobs), partial(decode, video, jobs)
                yield Row(f"{work}, {cores}", "decoding alone", *on_the_clock(ours, peer), 1 / 1.3)


def ped2(root: Path) -> Iterator[Row]:
    data = vadframe.open_dataset(root / "UCSD_Anomaly_Dataset.v1p2/UCSDped2")
    for recipe, repeats in (("aad-motion", 2), ("thesis-d2", 1)):
        run = partial(vadframe.run, recipe, data, cache=False, pixel_metrics=False)
        times = on_the_clock(partial(run, jobs=2), partial(run, jobs=1), repeats)
        yield Row(f"`{recipe}` on Ped2, no cache, two cores", "itself on one", *times, 1.7)


def rows() -> Iterator[Row]:
    yield overhead()
    yield from one_long_video()
    yield from full_hd()
    if root := os.environ.get("VADFRAME_DATA"):
        yield from ped2(Path(root))
