"""The seven guarantees of docs/architecture.md, apart from what result folders add to them."""

import tracemalloc
from typing import ClassVar

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vadframe
from vadframe.engine.runtime import Runtime
from vadframe.street import Street
from vadframe.video.clip import Clip, Frame, Picture


class Brightness:
    def describe(self, chunk, regions):
        return {"grey": regions.mean(chunk.frames)}


class Spy:
    """Notes the brightnesses that it is fitted on, and scores a row by its own."""

    fitted_on: ClassVar[list] = []

    def fit(self, data):
        self.fitted_on.append({round(float(v)) for rows in data for v in rows["grey"]})

    def surprise(self, rows):
        return rows["grey"]


@pytest.fixture
def spied():
    vadframe.register(Brightness)
    vadframe.register(Spy)
    Spy.fitted_on.clear()
    partition = {"use": "cuboids", "size": [8, 8, 1]}
    return {"partition": partition, "features": "brightness", "model": "spy"}


def numbered(start, stop):
    """Flat frames whose brightness identifies them."""
    return np.arange(start, stop, dtype=np.uint8)[:, None, None] * np.ones((8, 8), np.uint8)


@pytest.mark.parametrize("clips", [1, 4, 5, 7])
def test_threshold_comes_from_footage_held_out_of_a_first_fit(spied, clips):
    method = vadframe.fit(spied, [numbered(30 * n, 30 * n + 30) for n in range(clips)], cache=False)
    first, final = Spy.fitted_on
    held_out = set(method.normal_scores.round().astype(int).tolist())
    assert final == set(range(30 * clips))
    assert held_out == final - first
    assert 0.25 <= len(held_out) / len(final) <= 0.4
    touched = {value // 30 for value in held_out}
    assert len(held_out) == len(touched) * (30 if clips >= 5 else 10)
    assert method.threshold >= max(held_out)


def test_a_score_ignores_frames_beyond_the_look_ahead(two_branches, normal, eventful):
    method = vadframe.fit(two_branches, normal)
    whole, start = method.score(eventful.frames).scores, method.score(eventful.frames[:20]).scores
    assert method.look_ahead == 1 + 2 + 1
    np.testing.assert_array_equal(start[:16], whole[:16])
    assert start[16] != whole[16]


def test_one_answer_for_any_jobs_cache_state_and_clip_order(
    two_branches, normal, eventful, tmp_path
):
    def scores(clips, **options):
        method = vadframe.fit(two_branches, clips, seed=3, **options)
        return [method.threshold, *method.score(eventful.frames).scores]

    expected = scores(normal, jobs=1, cache=False)
    assert scores(normal[::-1], jobs=3, cache=tmp_path) == expected
    assert scores(normal, jobs=2, cache=tmp_path) == expected
    other_seed = vadframe.fit(two_branches, normal, seed=4, cache=tmp_path)
    assert other_seed.threshold != expected[0]


def test_one_answer_for_the_same_pixels_in_another_format(mixture, normal, tmp_path):
    for nth, clip in enumerate(normal):
        (folder := tmp_path / str(nth)).mkdir()
        for number, frame in enumerate(clip):
            cv2.imwrite(str(folder / f"{number}.png"), frame)
    assert vadframe.fit(mixture, tmp_path).threshold == vadframe.fit(mixture, normal).threshold


def test_one_answer_for_any_chunk_size_live_and_after_loading(two_branches, normal, eventful):
    fitted = vadframe.fit(two_branches, normal)
    loaded = vadframe.Method.from_bytes(fitted.to_bytes())

    @settings(max_examples=12, deadline=None, derandomize=True, database=None)
    @given(st.integers(1, 50), st.lists(st.integers(0, 7), min_size=1, max_size=25))
    def check(chunk, holds):
        # Frames are shown between 0 and 7 times: drops, repeats and freezes.
        clip = np.repeat(eventful.frames[20 : 21 + len(holds)], [1, *holds], axis=0)
        expected = fitted.score(clip)
        result = loaded.score(clip, chunk=chunk, cache=False)
        np.testing.assert_allclose(result.scores, expected.scores, atol=1e-6)
        assert result.events == expected.events
        with Runtime(1) as runtime:
            live = [b.scores for b in loaded.follow(vadframe.open_clip(clip), runtime, chunk)]
        np.testing.assert_allclose(np.concatenate(live), expected.scores, atol=1e-6)

    check()


@pytest.mark.parametrize("length", [1, 2, 3, 33])
def test_every_frame_is_scored(two_branches, normal, eventful, length):
    method = vadframe.fit(two_branches, normal)
    for clip in (eventful.frames[:length], np.zeros_like(eventful.frames[:length])):
        result = method.score(clip)
        assert result.scores.shape == (length,)
        assert np.isfinite([result.scores, *result.branches.values()]).all()
        assert np.isfinite(result.maps).all()
        assert np.shape(result.maps) == clip.shape


class Loop(Clip):
    """A long clip that takes no memory of its own."""

    def __init__(self, frames, length):
        self.name, self.fps, self.height, self.width = "loop", None, *frames.shape[1:]
        self._frames, self._length = frames, length

    def frames(self, notes):
        for number in range(self._length):
            picture = Picture(self._frames[number % len(self._frames)])
            yield Frame(number, None, lambda view, picture=picture: picture)

    def count(self):
        return self._length

    def digest(self):
        return str(self._length)

    def span(self, start, stop, name=None):
        return Loop(self._frames, stop - start)


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_footage(normal):
    recipe = {"flow": "dis", "partition": "pooled", "features": "flow_vector", "model": "welford"}
    options = {"jobs": 1, "cache": False}
    method = vadframe.fit(recipe, normal, **options)
    method.score(normal[0])
    for work in (method.score, lambda clip: vadframe.fit(recipe, clip, **options)):
        short, long = (peak_memory(lambda n=n, w=work: w(Loop(normal[0], n))) for n in (200, 2000))
        assert long < 1.2 * short


def test_a_failed_save_keeps_the_earlier_model(mixture, normal, tmp_path, monkeypatch):
    method, path = vadframe.fit(mixture, normal), tmp_path / "model.vad"
    path.write_bytes(b"earlier")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        method.save(path)
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("model.vad", b"earlier")]


class Gliding:
    """Reports the brightness gained between two frames as their flow."""

    def estimate(self, frames):
        gained = np.diff(frames.astype(np.float32), axis=0)
        return np.stack([gained, gained], axis=-1)


class Echo:
    def surprise(self, rows):
        return rows.values[:, 0]


@pytest.fixture
def speedometer():
    """A method at 10 frames a second whose score is the flow."""
    vadframe.register(Gliding)
    vadframe.register(Echo)
    partition = {"use": "cuboids", "size": [8, 8, 1]}
    recipe = {"flow": "gliding", "partition": partition, "features": "flow_vector", "model": "echo"}
    return vadframe.fit(recipe, numbered(0, 30), fps=10)


@pytest.mark.parametrize("fps", [2, 5, 10, 12, 15, 20, 30, 60])
def test_speed_is_per_model_frame_at_any_frame_rate(speedometer, fps):
    clip = numbered(0, 240)[:: 60 // fps]
    result = speedometer.score(clip, fps=fps)
    np.testing.assert_allclose(result.scores, np.full(len(clip), 6), rtol=1e-6)
    np.testing.assert_allclose(result.times, np.arange(len(clip)) / fps, atol=1e-9)


def test_faster_footage_is_subsampled_and_takes_the_nearest_score(spied):
    method = vadframe.fit(spied, numbered(0, 30), fps=10)
    scores = method.score(numbered(0, 11), fps=30).scores
    assert scores.tolist() == [0, 0, 3, 3, 3, 6, 6, 6, 9, 9, 9]
    assert method.score(numbered(0, 11)).scores.tolist() == list(range(11))


def test_the_jump_after_repeats_is_not_taken_for_speed(speedometer):
    clip = numbered(0, 240)[::6].copy()
    clip[10:13] = clip[9]
    np.testing.assert_allclose(speedometer.score(clip, fps=10).scores, 6, rtol=1e-6)
    clip[20:32] = clip[19]
    frozen = speedometer.score(clip, fps=10).scores
    assert frozen.max() == pytest.approx(6)
    assert frozen[26] == 0


@pytest.mark.parametrize("copies", [3, 6, 15])
def test_a_slow_camera_in_a_fast_file_keeps_its_motion_and_its_events(speedometer, copies):
    method = vadframe.fit(speedometer.recipe, numbered(0, 30), fps=30)
    steady = numbered(0, 8 * copies)[::copies].repeat(copies, axis=0)
    np.testing.assert_allclose(method.score(steady, fps=30).scores, 1, rtol=1e-6)
    steady[4 * copies :] += 20
    steady[5 * copies :] += 20
    steady[6 * copies :] += 20
    found = [method.score(steady, fps=30, chunk=chunk).events for chunk in (1, 32)]
    assert found[0] == found[1]
    assert len(found[0]) == 1


def test_another_resolution_is_scaled_and_another_aspect_refused(mixture, normal, eventful):
    method = vadframe.fit(mixture, normal)
    small = method.score(eventful.frames)
    doubled = eventful.frames.repeat(2, axis=1).repeat(2, axis=2)
    large = method.score(doubled)
    np.testing.assert_array_equal(large.scores, small.scores)
    assert large.events[0].box == tuple(2 * side for side in small.events[0].box)
    assert large.maps[40].shape == doubled.shape[1:]
    with pytest.raises(vadframe.UserError, match="aspect"):
        method.score(eventful.frames[:, :, :92])


def test_crop_and_ignore_keep_a_clock_out(mixture, normal, tmp_path):
    clean = Street(seed=7, seconds=4, width=96, grey=True).frames
    clocked = clean.copy()
    clocked[:, :12, :30] = np.random.default_rng(0).integers(0, 256, (len(clean), 12, 30))
    mask = np.zeros((128, 192), np.uint8)
    mask[:24, :60] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)

    def change(settings):
        method = vadframe.fit(mixture | {"input": settings}, normal)
        assert method.score(clocked).maps[3].shape == (64, 96)
        return np.abs(method.score(clocked).scores - method.score(clean).scores).max()

    assert change({}) > 1
    assert change({"crop": [0, 12, 96, 64]}) == 0
    assert change({"ignore": str(tmp_path / "mask.png")}) == 0


def test_repeats_do_not_stretch_a_blip_into_an_event(spied):
    method, clip = vadframe.fit(spied, numbered(0, 30), fps=10), numbered(0, 20)
    clip[5:9] = 200
    assert method.score(clip, fps=10).events == []
    clip[6] = 230
    assert len(method.score(clip, fps=10).events) == 1
