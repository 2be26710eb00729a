"""Time whole commands on small and large inputs: python benchmarks/commands.py FOLDER [GROUP ...]

Inputs are generated in FOLDER once, and take about 6 GB. The group `ucsd` needs $VADFRAME_DATA.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
from speed_video import ffmpeg, with_camera_rate, write_1080p

from vadframe.street import Street, write_dataset


def timed(label: str, *arguments: object, runs: int = 1, **environment: str) -> None:
    """Print a row with the median wall time and the peak memory of a `vadframe` process."""
    # GNU time, because a child's peak memory would otherwise include this process's.
    command = ["time", "-f", "%M", "-o", "peak", sys.executable, "-m", "vadframe"]
    seconds = []
    for _ in range(runs):
        shutil.rmtree("out", ignore_errors=True)
        start = time.perf_counter()
        done = subprocess.run(
            [*command, *map(str, arguments)], env=os.environ | environment, capture_output=True
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stderr.decode())
    peak = int(Path("peak").read_text()) / 1000
    print(f"| {label} | {np.median(seconds):.3g} | {peak:.0f} |", flush=True)


def once(name: str, make: Callable[[Path], object]) -> Path:
    if not (path := Path(name)).exists():
        make(path)
    return path


def street() -> Path:
    return once("street", write_dataset)


def short_clip() -> Path:
    source = street() / "test/1_vehicle.mp4"
    return once("short.mp4", lambda path: ffmpeg("-ss", 3, "-i", source, "-frames:v", 30, path))


def model(recipe: str) -> Path:
    path = Path(f"{recipe}.vad")
    timed(
        f"`fit {recipe}`, 480 frames", "fit", recipe, street() / "train", "--out", path, "--force"
    )
    return path


def data_set(
    folder: Path, train: list[Path], test: list[Path], starts: Sequence[int] = (10,)
) -> None:
    """Links to these videos. Ten frames from each start are anomalous in every other test clip."""
    for split, videos in (("train", train), ("test", test)):
        (folder / split).mkdir(parents=True)
        for nth, video in enumerate(videos):
            (folder / split / f"{split}{nth}.mp4").hardlink_to(video)
    labels = [f"test{nth},{at},{at + 9}\n" for nth in range(0, len(test), 2) for at in starts]
    (folder / "labels.csv").write_text("".join(["clip,start,end\n", *labels]))


def startup() -> None:
    timed("`--help`", "--help")
    timed("`plugins`", "plugins")
    with TemporaryDirectory() as kernels, TemporaryDirectory() as cache:
        fresh = {"NUMBA_CACHE_DIR": kernels, "VADFRAME_CACHE": cache}
        timed("`demo`, first time, compiling", "demo", "--out", "out", **fresh)
        timed("`demo`, again, median of 3", "demo", "--out", "out", runs=3, **fresh)
    for recipe in ("realtime", "aad-motion", "thesis-d2"):
        saved = model(recipe)
        timed(
            f"`score`, 30 frames, `{recipe}`, median of 9",
            "score",
            saved,
            short_clip(),
            "--out",
            "out",
            "--no-cache",
            runs=9,
        )


def long_video() -> None:
    noisy = once("noisy.mp4", lambda path: write_1080p(path, 360))
    base = once("1080p.mp4", lambda path: with_camera_rate(noisy, path))
    videos = {
        minutes: once(
            f"1080p-{minutes}.mp4",
            lambda path, n=minutes: ffmpeg(
                "-stream_loop", 5 * n - 1, "-i", base, "-c", "copy", path
            ),
        )
        for minutes in (6, 60)
    }
    timed(
        "`fit realtime`, 6 minutes of 1080p",
        "fit",
        "realtime",
        videos[6],
        "--out",
        "hd.vad",
        "--force",
    )
    for minutes, video in videos.items():
        timed(f"`score`, {minutes} minutes of 1080p", "score", "hd.vad", video, "--out", "out")
    overlay = ("score", "hd.vad", base, "--out", "out", "--video")
    timed("`score --video`, 12 s of 1080p, median of 3", *overlay, runs=3)
    timed("`watch`, 12 s of 1080p from a file", "watch", "hd.vad", base)
    events = range(500, 10_800, 1300)
    data = once("six-minutes", lambda path: data_set(path, [noisy], [videos[6]], events))
    timed(
        "`run realtime`, 6 minutes of 1080p, no report",
        "run",
        "realtime",
        data,
        "--no-report",
        "--out",
        "kept",
        "--force",
    )
    timed(f"`report` on it, with {len(events)} labelled events", "report", "kept")
    (scores := Path("scores")).mkdir(exist_ok=True)
    np.save(scores / "test0.npy", np.random.default_rng(0).random(60 * 60 * 30))
    data = once("an-hour", lambda path: data_set(path, [noisy], [videos[60]]))
    timed("`evaluate`, an hour's scores, no report", "evaluate", scores, data, "--no-report")
    scaling = ("-s", "3840x2160", "-b:v", "16M", "-preset", "ultrafast")
    four_k = once("4k.mp4", lambda path: ffmpeg("-i", base, *scaling, path))
    timed("`score`, 12 s of 4K", "score", "hd.vad", four_k, "--out", "out")


def many_files() -> None:
    def copies(folder: Path) -> None:
        folder.mkdir()
        for nth in range(1000):
            shutil.copy(short_clip(), folder / f"{nth}.mp4")

    def images(folder: Path, count: int) -> None:
        folder.mkdir()
        encoded = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in Street(5, 50)]
        for nth in range(count):
            (folder / f"{nth}.jpg").write_bytes(encoded[nth % len(encoded)])

    saved = model("realtime")
    timed(
        "`score`, 1,000 clips of 30 frames", "score", saved, once("clips", copies), "--out", "out"
    )
    for count in (10_000, 100_000):
        folder = once(f"images-{count}", lambda path, count=count: images(path, count))
        timed(f"`score`, {count:,} JPEG files", "score", saved, folder, "--out", "out")
    timed(
        f"`fit realtime`, {count:,} JPEG files",
        "fit",
        "realtime",
        folder,
        "--out",
        "out.vad",
        "--force",
    )
    train = sorted(street().glob("train/*.mp4"))
    data = once("many-clips", lambda path: data_set(path, train, sorted(Path("clips").iterdir())))
    timed(
        "`run realtime`, 1,000 test clips, with the report", "run", "realtime", data, "--out", "out"
    )


def large_sweep() -> None:
    grid = [f"model.k={[1 + k / 2 for k in range(10)]}", f"scorer.smooth={list(range(1, 21))}"]
    axes = [argument for axis in grid for argument in ("--grid", axis)]
    timed(
        "`sweep aad-motion`, 200 settings, 880 frames",
        "sweep",
        "aad-motion",
        "--data",
        street(),
        *axes,
        "--out",
        "out",
    )


def ucsd() -> None:
    root = Path(os.environ["VADFRAME_DATA"], "UCSD_Anomaly_Dataset.v1p2")
    ped1, ped2 = root / "UCSDped1", root / "UCSDped2"
    bare = ("--no-report", "--no-pixel-metrics")
    for data in (ped1, ped2):
        timed(f"`run thesis-d2` on {data.name}, filling the cache", "run", "thesis-d2", data, *bare)
    # Each run has a seed of its own, so that it finds flow in the cache, but no fit.
    seed = int(time.time())
    run = ("run", "thesis-d2", ped1, "--out", "out", "--seed")
    timed("`run thesis-d2` on Ped1, flow cached, frame metrics only", *run, seed, *bare)
    timed("the same with all metrics and the report", *run, seed + 1)
    sizes = "partition.size=[[9, 9, 7], [9, 9, 10], [12, 12, 7], [12, 12, 10]]"
    grid = ("--grid", sizes, "--grid", "model.components=[30, 60, 100]", "--seed", seed)
    timed(
        "`sweep thesis-d2` on Ped2, 12 settings, flow cached",
        "sweep",
        "thesis-d2",
        "--data",
        ped2,
        *grid,
        "--out",
        "out",
    )


GROUPS = {group.__name__: group for group in (startup, long_video, many_files, large_sweep, ucsd)}

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    print("| Command | Seconds | Peak MB |\n|---|---|---|")
    for name in sys.argv[2:] or GROUPS:
        with TemporaryDirectory() as empty, patch.dict(os.environ):
            if name != "ucsd":
                os.environ["VADFRAME_CACHE"] = empty
            GROUPS[name]()
