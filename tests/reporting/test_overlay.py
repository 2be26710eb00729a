from dataclasses import replace

import av
import numpy as np
import pytest

import vadframe
from vadframe.engine.runtime import Runtime
from vadframe.reporting.heat import Scale, paint_heat
from vadframe.reporting.overlay import write_overlay
from vadframe.street import Street

SCALE = Scale(low=1, threshold=3, high=1000)


def painted(peak, score, size=(1080, 1920)):
    heat = np.full(size, -np.inf, np.float32)
    heat[501, 1001] = peak
    picture = np.full((*size, 3), 100, np.uint8)
    paint_heat(picture, heat, score, SCALE)
    return picture.astype(int)


def test_levels_rise_through_a_half_at_the_threshold():
    scores = np.array([-np.inf, 1, 2, 3, 1000, 1e9])
    assert SCALE.level(scores) == pytest.approx([0, 0, 0.25, 0.5, 1, 1])
    assert np.all(np.diff(SCALE.level(np.linspace(1, 1000))) > 0)


@pytest.mark.parametrize("threshold", [None, 0.0, 5.0, -5.0])
def test_constant_scores_have_a_level(threshold):
    [level] = Scale.of(np.zeros(3), threshold).level(np.zeros(1))
    assert (level > 0.5) == (threshold == -5)


def test_one_hot_pixel_shows_in_hd_and_the_rest_is_untouched():
    picture = painted(peak=50, score=50)
    red, _, blue = picture[501, 1001]
    assert red > blue + 100
    assert (picture != 100).any(axis=2).sum() < 100


def test_a_frame_below_the_threshold_is_never_warm():
    red, _, blue = painted(peak=50, score=2.9)[501, 1001]
    assert blue > red + 50


def test_the_overlay_marks_events_and_streams_its_maps(compared, tmp_path):
    clip = vadframe.open_clip(compared.data / "test" / f"{compared.clip}.mp4")
    result = compared.result.rows[0].runs[0].method().score(clip)
    alarming = np.zeros(40, bool)
    for event in result.events:
        alarming[event.start : event.end + 1] = True
    assert 0 < alarming.sum() < 40

    with Runtime(2) as runtime:
        write_overlay(clip, replace(result, maps=iter(result.maps)), tmp_path / "seen.mp4", runtime)
    with av.open(tmp_path / "seen.mp4") as video:
        assert video.streams.video[0].codec_context.name == "h264"
        decoded = [*video.decode(video=0)]
    assert [frame.time for frame in decoded] == pytest.approx(result.times)
    frames = np.array([frame.to_ndarray(format="rgb24") for frame in decoded], int)
    assert frames.shape == compared.street.frames.shape
    assert np.array_equal(frames[:, 1, 1, 0] > frames[:, 1, 1, 1] + 130, alarming)

    event = max(result.events, key=lambda event: event.peak_score)
    x0, y0, x1, y1 = event.box
    change = np.abs(frames - compared.street.frames)[event.peak_frame]
    assert change[y0:y1, x0:x1].mean() > 4 * np.median(change)


@pytest.mark.parametrize(("crop", "width"), [(None, 120), ([120, 60, 360, 300], 240)])
def test_smaller_maps_lose_nothing_that_the_stages_resolve(crop, width):
    frames = Street(1, 2, {"vehicle": -1}, width=480).frames
    settings = {"input.width": 120, "input.crop": crop, "alarm.rate": 0.5}
    maps = vadframe.fit("aad-motion", frames, set=settings).score(frames[:6]).maps
    for small, whole in zip(maps.at_least(50), maps, strict=True):
        step = 480 // width
        np.testing.assert_array_equal(small.repeat(step, 0).repeat(step, 1), whole)
