"""Live clips, without a model."""

import logging
import re
import threading
import time
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice, pairwise, takewhile

import av.logging
import numpy as np
import pytest
from live.servers import LOOPBACK, free_port, http_camera, rtsp_camera, serving
from video.made import X264, encode, number_in, numbered

from vadframe import UserError
from vadframe.live import addresses, clips, feeds
from vadframe.video.clip import View

VIEW = View(96, 64)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("live") / "a.mp4", numbered(600), f"{X264} -bf 0", fps=50)


def live_clip(feed, give_up=60):
    return closing(clips.LiveClip("camera", feed, threading.Event(), give_up))


def stream(url, give_up=60):
    return live_clip(partial(feeds.stream_feed, url, "camera"), give_up)


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_stream_that_is_stopped_and_restarted_has_a_break(video, scheme, caplog):
    port = free_port()
    camera = partial(http_camera, video, port)
    if scheme == "rtsp":
        camera = partial(rtsp_camera, video, port, "admin:hunter2")
    with stream(f"{scheme}://admin:hunter2@{LOOPBACK}:{port}/") as clip:
        with camera():
            assert clip.start()
            frames = clip.frames([])
            before = list(islice(frames, 20))
        before += takewhile(bool, frames)
        with camera():
            after = list(islice(filter(None, frames), 20))
    assert (clip.width, clip.height, clip.fps, clip.failure) == (96, 64, 50, None)
    for run in (before[:20], after):
        shown = [number_in(frame.render(VIEW).grey) for frame in run]
        assert shown in (list(range(20)), list(range(1, 21)))  # RTP's first frame has no time.
        assert np.diff([frame.time for frame in run]) == pytest.approx(0.02, abs=1e-4)
    assert after[0].number == before[-1].number + 1
    assert after[0].time >= before[-1].time + clips.FIRST_PAUSE
    assert "connected again" in caplog.text
    assert "hunter2" not in caplog.text


def test_motion_jpeg_gets_its_rate_from_the_clock(tmp_path):
    port = free_port()
    video = encode(tmp_path / "a.avi", numbered(600), "-c:v mjpeg", fps=60)
    with http_camera(video, port, "mpjpeg"), stream(f"http://{LOOPBACK}:{port}/") as clip:
        assert clip.start()
        frames = list(islice(clip.frames([]), 30))
    assert set(np.diff([number_in(frame.render(VIEW).grey) for frame in frames])) == {1}
    assert 1 / (frames[-1].time - frames[-2].time) > 35  # FFmpeg's own guess is 25.


def test_arrival_times_are_evened_out_but_a_pause_comes_through():
    clock = feeds.ArrivalClock()
    arrivals = np.arange(200) / 10 + np.random.default_rng(0).uniform(0, 0.08, 200)
    arrivals[:5] = arrivals[5]
    arrivals[150:] += 3
    steps = np.diff([clock.tick(now) for now in arrivals][40:])
    assert np.delete(steps, 109) == pytest.approx(0.1, rel=0.05)
    assert steps[109] == pytest.approx(3.1, abs=0.1)


def test_a_slow_reader_loses_runs_of_frames_and_is_told(video, caplog):
    port = free_port()
    with http_camera(video, port), stream(f"http://{LOOPBACK}:{port}/") as clip:
        assert clip.start()
        frames, seen = clip.frames([]), []
        while None not in seen:
            time.sleep(0.3)
            seen.append(next(frames))
        resumed = next(filter(None, frames))
    dropped = resumed.number - len(seen) + 1
    assert f"dropped {dropped} frames ({len(seen) - 1} to {resumed.number - 1})" in caplog.text
    assert dropped > 10
    assert number_in(resumed.render(VIEW).grey) == resumed.number
    assert resumed.time == pytest.approx(resumed.number / 50)


def test_a_slow_decoder_skips_to_a_key_frame(video, monkeypatch):
    decode = feeds.decoding.decode
    monkeypatch.setattr(feeds, "MOST_SECONDS_BEHIND", 0.1)
    monkeypatch.setattr(feeds.decoding, "decode", lambda *a: time.sleep(0.05) or decode(*a))
    port = free_port()
    with http_camera(video, port), stream(f"http://{LOOPBACK}:{port}/") as clip:
        assert clip.start()
        frames = list(islice(clip.frames([]), 12))
    resumed = [after for before, after in pairwise(frames) if before is None]
    assert resumed
    assert all(f.number % 12 == 0 and number_in(f.render(VIEW).grey) == f.number for f in resumed)


@pytest.fixture
def web_folder(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(HTTPServer((LOOPBACK, 0), handler)) as server:
        yield f"http://{LOOPBACK}:{server.server_port}"


def test_a_recording_on_a_web_server_is_read_once_and_whole(tmp_path, web_folder, monkeypatch):
    monkeypatch.setattr(clips, "MOST_SECONDS_BEHIND", 0.01)
    encode(tmp_path / "a.mkv", numbered())
    with stream(f"{web_folder}/a.mkv") as clip:
        assert clip.start()
        time.sleep(0.3)
        assert [number_in(frame.render(VIEW).grey) for frame in clip.frames([])] == list(range(48))


def test_a_playlist_from_the_network_cannot_name_a_local_file(tmp_path, web_folder):
    private = encode(tmp_path / "a.ts", numbered())
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "good.m3u8").write_text(playlist.format("a.ts"))
    (tmp_path / "bad.m3u8").write_text(playlist.format(private.as_uri()))
    assert len(list(feeds.stream_feed(f"{web_folder}/good.m3u8", "camera"))) == 48
    with pytest.raises(feeds.FeedError):
        next(feeds.stream_feed(f"{web_folder}/bad.m3u8", "camera"))


def test_a_wrong_password_is_refused_at_once_and_shown_nowhere(video, caplog, capfd):
    port = free_port()
    av.logging.set_level(av.logging.TRACE)
    caplog.set_level(1)
    try:
        url = f"rtsp://admin:hunter2@{LOOPBACK}:{port}/?key=hunter2"
        with rtsp_camera(video, port, "admin:other"), stream(url) as clip:
            assert not clip.start()
    finally:
        av.logging.set_level(None)
    assert re.match("camera cannot be opened: .*401", str(clip.failure))
    assert clip.failure.__context__ is clip.failure.__cause__ is None
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())


def test_pauses_double_until_it_gives_up(caplog, monkeypatch):
    monkeypatch.setattr(clips, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(clips, "LONGEST_PAUSE", 0.04)
    caplog.set_level(logging.WARNING)
    with stream(f"rtsp://{LOOPBACK}:{free_port()}/", give_up=1) as clip:
        assert not clip.start()
    assert re.findall(r"again in (\S+) s", caplog.text)[:4] == ["0.01", "0.02", "0.04", "0.04"]
    assert str(clip.failure) == "camera has sent no video for 1 s: Connection refused."


def test_a_camera_is_read_in_its_own_colours(monkeypatch):
    class Camera:
        def __init__(self, number):
            self.isOpened = lambda: number == 2

        def read(self):
            time.sleep(0.002)
            return True, np.full((64, 96, 3), (255, 0, 0), np.uint8)

        def release(self):
            released.append(self)

    released = []
    monkeypatch.setattr(feeds.cv2, "VideoCapture", Camera)
    with live_clip(partial(feeds.camera_feed, 2)) as clip:
        assert clip.start()
        picture = next(filter(None, clip.frames([]))).render(View(8, 8, colour=True))
    assert (picture.rgb[0, 0].tolist(), picture.grey[0, 0], len(released)) == ([0, 0, 255], 29, 1)
    with live_clip(partial(feeds.camera_feed, 3)) as clip:
        assert not clip.start()
    assert "absent, in use" in str(clip.failure)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("rtsp://admin:hunter2@door.example:554/main", "rtsp://door.example:554"),
        ("rtsp://admin:hun@ter2@door.example/", "rtsp://door.example"),
        ("rtsp://door.example/user=admin&password=hunter2", "rtsp://door.example"),
        ("http://[::1]:80?password=hunter2", "http://[::1]:80"),
        ("rtsp://admin:123/hunter2@door.example/", "rtsp://…"),
        ("http://door.example/video?password=hun@ter2", "http://…"),
        ("rtsp://admin:hunter2", "rtsp://…"),
    ],
)
def test_a_name_holds_no_password(url, name):
    assert addresses.public_name(url) == name


@pytest.mark.parametrize(
    "typed", ["rtsp:/admin:hunter2@door", "admin:hunter2@door", "rstp://a:hunter2@b"]
)
def test_a_mistyped_address_is_not_quoted(typed):
    assert addresses.is_address(typed)
    with pytest.raises(UserError, match="starts with one of rtsp://") as raised:
        addresses.public_name(typed)
    assert "hunter2" not in str(raised.value)


def test_a_folder_named_by_a_number_is_not_a_camera(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").mkdir()
    names = ("0", "1", "/dev/video12", "10:00.mp4")
    assert [addresses.camera_number(name) for name in names] == [0, None, 12, None]
    assert not any(map(addresses.is_address, names))
