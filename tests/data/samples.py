"""Tiny footage on disk."""

import zlib

import av
import cv2
import numpy as np
from scipy.io import savemat


def noise(path, count, shape=(16, 24)):
    """Frames that differ from those of any other path."""
    random = np.random.default_rng(zlib.crc32(str(path).encode()))
    return random.integers(0, 256, (count, *shape), np.uint8)


def write_images(folder, images, name="{:03d}.png", first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images, start=first):
        cv2.imwrite(str(folder / name.format(number)), image)


def write_frames(folder, count, **naming):
    write_images(folder, noise(folder, count), **naming)


def write_video(path, frames, fps=10, ticks=None):
    """Lossless. `frames` is a count or grey images; `ticks` are their times in frame periods."""
    frames = noise(path, frames) if isinstance(frames, int) else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=fps)
        codec = stream.codec_context
        codec.pix_fmt, (codec.height, codec.width) = "gray", frames[0].shape
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_cells(path, key, matrices):
    cells = np.empty((1, len(matrices)), object)
    for nth, matrix in enumerate(matrices):
        cells[0, nth] = np.array(matrix, np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {key: cells})


def square_masks(count, frames):
    masks = np.zeros((count, 16, 24), np.uint8)
    masks[frames, 2:6, 3:9] = 1
    return masks


def write_ucsd(folder):
    for clip in ("Train/Train001", "Test/Test001", "Test/Test002"):
        write_frames(folder / clip, 6, name="{:03d}.tif", first=1)
    masks = 255 * square_masks(6, [0, 1, 4, 5])
    write_images(folder / "Test/Test002_gt", masks, "frame{:03d}.bmp", first=1)
    (folder / "Test/UCSDped2.m").write_text(
        "TestVideoFile = {};\nTestVideoFile{end+1}.gt_frame = [3:6];\n"
        "% TestVideoFile{end+1}.gt_frame = [1:1];\nTestVideoFile{end+1}.gt_frame = [1:2, 5:6];\n"
    )
    for litter in ("UCSDped2.m~", "._UCSDped2.m", "Test001/.DS_Store", "Test002_gt/._001.bmp"):
        (folder / "Test" / litter).write_bytes(b"\x00\x05\x16\x07")
    return folder


def write_avenue(folder, labels_in):
    for clip in ("training_videos/01.avi", "testing_videos/01.avi", "testing_videos/10.avi"):
        write_video(folder / clip, 5, fps=25)
    for number, frames in ((1, [1, 2]), (10, [4])):
        path = labels_in / f"ground_truth_demo/testing_label_mask/{number}_label.mat"
        write_cells(path, "volLabel", square_masks(5, frames))
    return folder


def anomalous(dataset):
    return {clip: np.flatnonzero(truth.labels).tolist() for clip, truth in dataset.truth.items()}
