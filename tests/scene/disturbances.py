"""What happens to a camera's grey frames while nothing happens in front of it."""

import io

import av
import numpy as np


def exposed(frames, gain=1.0, offset=0.0, gamma=1.0):
    gain, offset, gamma = (np.reshape(each, (-1, 1, 1)) for each in (gain, offset, gamma))
    levels = 255 * (frames / np.float32(255)) ** gamma.astype(np.float32) * gain + offset
    return levels.round().clip(0, 255).astype(np.uint8)


def from_halfway(frames, before, after, over=1):
    return np.interp(np.arange(len(frames)) - len(frames) // 2, [0, over], [before, after])


def passing_cloud(frames):
    count, _, width = frames.shape
    edge = np.linspace(-0.3, 1.3, count)[:, None, None] - np.linspace(0, 1, width)
    return (frames * (0.8 - 0.2 * np.tanh(8 * edge))).round().astype(np.uint8)


def key_frames(frames, crf):
    """H.264, whose picture jumps at each of its frequent key frames."""
    options = {"crf": str(crf), "g": "8", "bf": "0", "preset": "veryfast", "threads": "1"}
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate=10, options=options)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file) as container:
        return np.stack([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])


def repeated(frames, period, length):
    """The last `length` frames of each period show the one before them again."""
    numbers = np.arange(len(frames))
    return frames[numbers - np.maximum(numbers % period - (period - length - 1), 0)]


DISTURBANCES = {
    "dusk": lambda f: exposed(f, gain=np.linspace(1, 0.4, len(f))),
    "passing cloud": passing_cloud,
    "exposure up": lambda f: exposed(f, gain=from_halfway(f, 1, 1.5)),
    "exposure down": lambda f: exposed(f, gain=from_halfway(f, 1, 0.5)),
    "exposure ramp": lambda f: exposed(f, gain=from_halfway(f, 1, 1.4, over=8)),
    "brightness step": lambda f: exposed(f, offset=from_halfway(f, 0, 40)),
    "gamma ramp": lambda f: exposed(f, gamma=from_halfway(f, 1, 0.65, over=8)),
    "flicker": lambda f: exposed(f, gain=1 + 0.06 * np.sin(2.0 * np.arange(len(f)))),
    "key frames": lambda f: key_frames(f, 23),
    "every fifth frame repeated": lambda f: repeated(f, 5, 1),
    "stutter": lambda f: repeated(f, 10, 3),
    "freeze": lambda f: repeated(f, 25, 12),
}
# These take `accurate` to its threshold or just over it, if it was fitted on clean footage.
SEVERE = {
    "coarse key frames": lambda f: key_frames(f, 32),
    "every other frame repeated": lambda f: repeated(f, 2, 1),
}
