"""`score --video` on HD footage, beside the script that one would otherwise write."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from harness import Row, side_by_side

import vadframe
from vadframe.engine.runtime import Runtime
from vadframe.reporting.overlay import write_overlay
from vadframe.street import Street
from vadframe.video.writing import write_video


def plain_overlay(source: Path, result: vadframe.Result, path: Path) -> None:
    with av.open(source) as video, write_video(path, 10, preset="superfast") as add:
        for frame, heat in zip(video.decode(video=0), result.maps, strict=True):
            levels = (np.clip(heat / (2 * result.threshold), 0, 1) * 255).astype(np.uint8)
            colours = cv2.applyColorMap(levels, cv2.COLORMAP_JET)[..., ::-1]
            add(cv2.addWeighted(frame.to_ndarray(format="rgb24"), 0.6, colours, 0.4, 0))


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        source, out = Path(name, "hd.mp4"), Path(name, "out.mp4")
        with write_video(source, 10) as add:
            for frame in Street(9, 4, {"off_path": 0}, width=1620):
                add(frame)
        normal = [Street(seed, 4, width=180).frames for seed in range(5)]
        method = vadframe.fit("aad-plus", normal, set=["alarm.rate=0.02"], fps=10, cache=False)
        clip = vadframe.open_clip(source)
        result = method.score(clip, keep_maps=True)
        result = replace(result, maps=[*result.maps])
        with Runtime(1) as runtime:
            seconds = side_by_side(
                lambda: write_overlay(clip, result, out, runtime),
                lambda: plain_overlay(source, result, out),
            )
    yield Row(
        "overlay video, 40 frames of 1620 × 1080",
        "OpenCV's colour map, same encoder",
        *seconds,
        note="ours adds boxes, reasons and the score strip",
    )
