"""Footage in which each frame shows its own number, encoded by the ffmpeg program."""

import subprocess

import av
import numpy as np

from vadframe.video.clip import View

WIDTH, HEIGHT = 96, 64
X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 12 -x264-params b-adapt=0:scenecut=0"
X265 = "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -g 12 -x265-params log-level=none"


def numbered(count=48):
    """Twelve bits along the top, and noise below, so that every packet has some bulk."""
    frames = np.full((count, HEIGHT, WIDTH), 100, np.uint8)
    frames[:, 32:] = np.random.default_rng(0).integers(60, 180, (count, HEIGHT - 32, WIDTH))
    bits = np.arange(count)[:, None] >> np.arange(12) & 1
    frames[:, :16] = np.where(bits, 235, 20).repeat(8, axis=1)[:, None]
    return frames


def number_in(grey):
    return sum(int(grey[4:12, 8 * bit + 2 : 8 * bit + 6].mean() > 128) << bit for bit in range(12))


def pictures(clip, view=None, notes=None):
    view = view or View(clip.width, clip.height)
    return [frame.render(view) for frame in clip.frames([] if notes is None else notes)]


def numbers_shown(clip, notes=None):
    """None for a damaged frame."""
    return [p and number_in(p.grey) for p in pictures(clip, View(WIDTH, HEIGHT), notes)]


def ffmpeg(*arguments, stdin=b""):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], input=stdin, check=True)


def encode(path, frames, options=X264, fps=10):
    layout = "rgb24" if frames.ndim == 4 else "gray" if frames.dtype == np.uint8 else "gray16le"
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = ("-f", "rawvideo", "-pix_fmt", layout, "-s", size, "-r", fps, "-i", "-")
    ffmpeg(*source, *options.split(), "-threads", 1, f"file:{path}", stdin=frames.tobytes())
    return path


def packet(path, nth):
    with av.open(path) as container:
        return [(p.pos, p.size) for p in container.demux() if p.size][nth]


def wipe(path, position, size):
    data = bytearray(path.read_bytes())
    data[position : position + size] = bytes(size)
    path.write_bytes(data)
