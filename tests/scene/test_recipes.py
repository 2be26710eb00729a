"""`realtime` and `accurate` from footage to alarms."""

from functools import cache

import cv2
import numpy as np
import pytest
from scene.disturbances import DISTURBANCES, SEVERE, exposed

import vadframe
from vadframe.street import Street

FPS = 10
# The network costs a tenth of a second a look, so `accurate` looks half as often here.
SMALL = {"realtime": {}, "accurate": {"branches.appearance.partition.every": 8}}


@cache
def street(seed, seconds, event=None):
    return Street(seed, seconds, {event: 1.0} if event else {}, fps=FPS, grey=True)


def normal():
    return [street(seed, 8).frames for seed in range(6)]


@cache
def fitted(recipe):
    if recipe == "accurate":
        pytest.importorskip("transformers")
    return vadframe.fit(recipe, normal(), set=SMALL[recipe], fps=FPS)


@pytest.fixture(scope="module", params=list(SMALL))
def method(request):
    return fitted(request.param)


def test_it_looks_no_further_ahead_than_it_may(method):
    limit = {"realtime": 5, "accurate": 15}[method.recipe.name]
    assert method.look_ahead <= limit
    frames = street(20, 4, "vehicle").frames
    whole, cut = method.score(frames).scores, method.score(frames[:30]).scores
    settled = 30 - method.look_ahead
    np.testing.assert_allclose(cut[:settled], whole[:settled], atol=1e-4)


@pytest.mark.parametrize("event", ["vehicle", "runner"])
def test_it_finds_the_event_and_its_place(method, event):
    clip = street(20, 4, event)
    (found,) = method.score(clip.frames).events
    assert abs(found.start - clip.spans[event][0]) <= FPS
    x0, y0, x1, y1 = found.box
    assert clip.masks[found.peak_frame, y0:y1, x0:x1].mean() > 0.2


@pytest.mark.parametrize("name", list(DISTURBANCES))
def test_a_disturbance_raises_no_alarm(method, name):
    assert not method.score(DISTURBANCES[name](street(21, 4).frames)).events


@pytest.mark.parametrize("name", list(SEVERE))
def test_realtime_bears_a_severe_disturbance(name):
    assert not fitted("realtime").score(SEVERE[name](street(21, 4).frames)).events


@pytest.mark.parametrize("name", list(DISTURBANCES))
def test_an_empty_scene_bears_a_disturbance(name):
    noise = np.random.default_rng(0).standard_normal((90, 120, 180), np.float32)
    empty = exposed(street(0, 8).frames[0, ::2, ::2] + 3 * noise + 20)
    method = vadframe.fit("realtime", [empty[:60]], fps=FPS)
    assert not method.score(DISTURBANCES[name](empty[60:])).events


@pytest.mark.parametrize("name", ["dusk", "exposure down", "key frames", "stutter"])
def test_a_disturbance_hides_no_event(name):
    method = fitted("realtime")
    assert method.score(DISTURBANCES[name](street(20, 4, "runner").frames)).events


@pytest.mark.parametrize("scene", ["dim", "small", "close"])
def test_realtime_carries_over_to_another_kind_of_scene(scene):
    rng = np.random.default_rng(0)

    def filmed(frames):
        if scene == "dim":
            return exposed(frames + 10 * rng.standard_normal(frames.shape, np.float32) + 60, 0.2)
        if scene == "small":
            shrunk = [cv2.resize(f, (150, 100), interpolation=cv2.INTER_AREA) for f in frames]
            return np.stack(shrunk)
        return frames[:, 90:, :180]

    method = vadframe.fit("realtime", [filmed(frames) for frames in normal()], fps=FPS)
    runner = street(20, 4, "runner")
    alarms = method.score(filmed(runner.frames)).scores > method.threshold
    assert alarms[runner.labels].mean() > 0.5
    assert not method.score(filmed(street(21, 4).frames)).events


@pytest.mark.parametrize("fps", [5, 30])
def test_realtime_finds_the_event_at_another_frame_rate(fps):
    method = fitted("realtime")
    clip = Street(20, 4, {"vehicle": 1.0}, fps=fps, grey=True)
    alarms = method.score(clip.frames, fps=fps).scores > method.threshold
    assert alarms[clip.labels].mean() > 0.8
    assert not alarms[: fps // 2].any()


def test_appearance_finds_a_vehicle_at_walking_pace():
    method = fitted("accurate")
    vehicle = method.score(Street(20, 3, {"slow_vehicle": -8.0}, grey=True).frames)
    assert np.median(vehicle.branches["appearance"]) > method.threshold


def test_realtime_on_ped2(real_data):
    run = vadframe.run(
        "realtime", real_data / "UCSD_Anomaly_Dataset.v1p2/UCSDped2", pixel_metrics=False
    )
    assert run.metrics["frame_auc"] >= 0.955


def test_a_clips_first_and_last_frames_raise_no_alarm():
    method = fitted("realtime")
    frames = street(21, 4).frames
    for start in range(0, 28, 3):
        assert method.score(frames[start : start + 13]).scores.max() < method.threshold
