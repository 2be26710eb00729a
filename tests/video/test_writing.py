import json
import subprocess

import numpy as np
import pytest
from video.made import numbered, numbers_shown, pictures

from vadframe import UserError, open_clip
from vadframe.video.clip import View
from vadframe.video.writing import write_video


def test_odd_frames_become_h264_that_browsers_play(tmp_path):
    path = tmp_path / "10:00 %d.mp4"
    with write_video(path, 30000 / 1001) as add:
        for _ in range(5):
            add(np.full((33, 47, 3), (200, 40, 90), np.uint8))
    probe = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", f"file:{path}"]
    [track] = json.loads(subprocess.check_output(probe))["streams"]
    keys = ("codec_name", "pix_fmt", "width", "height", "color_space", "r_frame_rate", "nb_frames")
    assert [track[key] for key in keys] == ["h264", "yuv420p", 48, 34, "bt709", "30000/1001", "5"]
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    rgb = pictures(open_clip(path), View(48, 34, colour=True))[0].rgb
    assert np.abs(rgb - np.array([200, 40, 90])).max() <= 3


def test_frames_keep_their_times(tmp_path):
    times = [0, 0.1, 0.1, 0.25, 0.35, 7.0]
    with write_video(tmp_path / "a.mp4", 10) as add:
        for frame, time in zip(numbered(6), times, strict=True):
            add(frame, time)
    clip = open_clip(tmp_path / "a.mp4")
    assert numbers_shown(clip) == list(range(6))
    assert clip.times() == pytest.approx(times, abs=1e-4)


def test_an_interrupted_or_empty_video_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_text("earlier")

    def interrupted():
        with write_video(path) as add:
            add(numbered(1)[0])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with pytest.raises(UserError, match="no frames"), write_video(path):
        pass
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.mp4", "earlier")]
