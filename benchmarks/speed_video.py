"""Reading footage: what scaling adds to decoding, and the cost of opening, counting and hashing."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from harness import Row, side_by_side

from vadframe import open_clip
from vadframe.street import Street
from vadframe.video.clip import View
from vadframe.video.writing import write_video

VIEW = View(360, 202)


def write_1080p(path: Path, frames: int = 90) -> Path:
    """The generated street, with fresh sensor noise in each frame."""
    noise = np.empty((1080, 1920, 3), np.int8)
    with write_video(path, 30, crf=22) as add:
        for frame in Street(seconds=frames / 30, width=480, fps=30, noise=4.0):
            cv2.randn(noise, (0, 0, 0), (3, 3, 3))
            add(cv2.add(cv2.resize(frame[25:295], (1920, 1080)), noise, dtype=cv2.CV_8U))
    return path


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def with_camera_rate(source: Path, path: Path) -> Path:
    ffmpeg("-i", source, "-b:v", "4M", "-preset", "superfast", path)
    return path


def decode_alone(path: Path) -> None:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass


def read_ours(path: Path, view: View) -> None:
    for frame in open_clip(path).frames([]):
        assert frame
        frame.render(view)


def read_with_opencv(path: Path) -> None:
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (read := capture.read())[0]:
        grey = cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        cv2.resize(grey, (VIEW.width, VIEW.height), interpolation=cv2.INTER_AREA)


def read_images_with_opencv(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        cv2.imread(path, cv2.IMREAD_GRAYSCALE)


def rows() -> Iterator[Row]:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        video = write_1080p(Path(scratch, "street.mp4"))
        note = f"{video.stat().st_size * 8 / 3e6:.1f} Mbit/s"
        ours, decode = partial(read_ours, video, VIEW), partial(decode_alone, video)
        work = "1080p H.264 to grey 360 × 202"
        yield Row(work, "PyAV, decoding alone", *side_by_side(ours, decode), None, note)
        peer = partial(read_with_opencv, video)
        yield Row(work, "OpenCV's VideoCapture and resize", *side_by_side(ours, peer), None, note)

        def survey() -> None:
            clip = open_clip(video)
            clip.count(), clip.digest()

        yield Row("open, count and hash it", "PyAV, decoding alone", *side_by_side(survey, decode))

        folder = Path(scratch, "frames")
        folder.mkdir()
        packbits = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_PACKBITS]
        for number, frame in enumerate(Street(seconds=20, grey=True)):
            cv2.imwrite(folder / f"{number:03}.tif", frame, packbits)
        ours = partial(read_ours, folder, View(360, 240))
        peer = partial(read_images_with_opencv, folder)
        yield Row("a folder of 360 × 240 TIFFs", "cv2.imread", *side_by_side(ours, peer))
