"""`watch`, from Python and as a command."""

import json
import signal
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from live.servers import LOOPBACK, free_port, http_camera, rtsp_camera
from video.made import X264, encode

import vadframe
from vadframe.street import Street

COMMAND = [Path(sys.executable).with_name("vadframe"), "watch"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An adaptive model, and a video in which a vehicle comes after a second."""
    folder = tmp_path_factory.mktemp("watch")

    def video(name, **scene):
        return encode(folder / name, Street(width=120, **scene).frames, f"{X264} -bf 0 -crf 12")

    normal = [video(f"{seed}.mp4", seed=seed, seconds=12) for seed in range(2)]
    vadframe.fit("aad-motion", normal, set={"alarm.rate": 0.02}).save(folder / "model.vad")
    video("vehicle.mp4", seed=7, seconds=9, events={"vehicle": 1.0})
    return folder


@pytest.fixture(scope="module")
def method(folder):
    return vadframe.load(folder / "model.vad")


def test_a_file_gives_the_scores_and_events_of_score(folder, method, cli):
    result = method.score(folder / "vehicle.mp4")
    output = cli("watch", folder / "model.vad", folder / "vehicle.mp4", "--frames").out
    lines = [json.loads(line) for line in output.splitlines()]
    frames = [line for line in lines if line.keys() == {"frame", "time", "score"}]
    assert [line["frame"] for line in frames] == list(range(90))
    assert [line["time"] for line in frames] == pytest.approx(result.times)
    assert [line["score"] for line in frames] == pytest.approx(result.scores, abs=1e-4)
    events = [line for line in lines if line not in frames]
    assert result.events
    assert [line["event"] for line in events] == ["start", "end"] * len(result.events)
    for start, end, event in zip(events[::2], events[1::2], result.events, strict=True):
        expected = asdict(event) | {"event": "end"}
        assert tuple(end.pop("box")) == expected.pop("box")
        assert end == pytest.approx(expected, abs=1e-4)
        assert start["start"] == event.start
        assert lines[lines.index(start) - 1]["frame"] <= event.start + 10


def test_stopping_ends_the_open_event_and_saves_what_was_learned(folder, method, tmp_path):
    stop, video = threading.Event(), folder / "vehicle.mp4"
    reports = []
    for report in vadframe.watch(method, video, frames=True, stop=stop, save=tmp_path / "new.vad"):
        reports.append(report)
        if "event" in report:
            stop.set()
    assert [report["event"] for report in reports if "event" in report] == ["start", "end"]
    assert len(reports) < 60
    before, after = method.score(video), vadframe.load(tmp_path / "new.vad").score(video)
    assert after.threshold == before.threshold
    assert not np.allclose(after.scores, before.scores, atol=1e-3)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_the_command_outlives_a_restart_and_stops_cleanly(folder, tmp_path, how):
    port, video, saved = free_port(), folder / "vehicle.mp4", tmp_path / "new.vad"
    url = f"rtsp://admin:hunter2@{LOOPBACK}:{port}/door?key=hunter2"
    command = [*COMMAND, folder / "model.vad", url, "--frames", "--save", saved, "--give-up", "60"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        lines = map(json.loads, run.stdout)
        with rtsp_camera(video, port, "admin:hunter2"):
            first = next(line for line in lines if "event" in line)
        assert (first["event"], "clock" in first) == ("start", True)
        assert next(line for line in lines if "event" in line)["event"] == "end"
        if how == signal.SIGTERM:  # The other signal comes during the outage.
            with rtsp_camera(video, port, "admin:hunter2"):
                assert next(line for line in lines if "event" in line)["start"] > first["start"]
                run.send_signal(how)
                assert [line["event"] for line in lines if "event" in line][-1] == "end"
        else:
            run.send_signal(how)
        errors = run.communicate(timeout=60)[1]
    assert run.returncode == 0
    assert f"rtsp://{LOOPBACK}:{port}: " in errors
    assert "hunter2" not in errors
    assert "Traceback" not in errors
    assert vadframe.load(saved).recipe.name == "aad-motion"


def test_no_motion_is_computed_across_an_outage(folder, method):
    port, scores = free_port(), []
    reports = vadframe.watch(method, f"http://{LOOPBACK}:{port}/", frames=True, give_up=3)
    for name in ("0.mp4", "1.mp4"):  # Everyone is somewhere else when the camera is back.
        with http_camera(folder / name, port):
            scores += [next(r for r in reports if "score" in r)["score"] for _ in range(15)]
    with pytest.raises(vadframe.UserError, match="has sent no video for 3 s"):
        scores.extend(report["score"] for report in reports if "score" in report)
    assert len(scores) >= 30
    assert max(scores) < method.threshold


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rtsp://a:hunter2@127.0.0.1", "model.vad"], "a model and then one source"),
        (["model.vad", "vehicle.mp4", "rtsp://a:hunter2@127.0.0.1"], "a model and then one source"),
        (["model.vad", "vehicle.mp4", "--save", "model.vad"], "Add --force"),
        (["model.vad", "absent.mp4"], "absent.mp4 does not exist"),
    ],
)
def test_a_mistake_exits_with_one_message(folder, cli, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    handler = signal.getsignal(signal.SIGINT)
    run = cli("watch", *arguments)
    assert (run.code, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert message in run.err
    assert "hunter2" not in run.err
    assert signal.getsignal(signal.SIGINT) is handler
