"""Awkward footage, from `fit` to events, on the generated street."""

import json

import cv2
import numpy as np
import pytest
from video.made import X264, encode, packet, wipe

import vadframe
from vadframe.street import Street

GOOD = f"{X264} -preset ultrafast -crf 16"


def street(seed, seconds=5, **scene):
    return Street(seed=seed, seconds=seconds, grey=True, **scene).frames


@pytest.fixture(scope="module")
def training():
    return [street(seed) for seed in range(5)]


@pytest.fixture(scope="module", params=["realtime", "aad-motion"])
def method(request, training):
    return vadframe.fit(request.param, training, fps=10)


@pytest.fixture(scope="module")
def normal():
    return street(9)


@pytest.fixture(scope="module")
def vehicle():
    return street(7, events={"vehicle": 1.0})


def assert_no_worse(result, clean):
    """Every frame is scored, and none of them alarms unless the clean footage does."""
    assert len(result.scores) == len(clean.scores)
    assert result.events == []
    assert result.scores.max() <= max(clean.threshold, clean.scores.max() * 1.05)


def test_a_damaged_image_raises_no_alarm(method, normal, tmp_path):
    for number, frame in enumerate(normal):
        cv2.imwrite(tmp_path / f"{number}.bmp", frame)
    (tmp_path / "20.bmp").write_bytes(b"BM")
    result = method.score(tmp_path)
    assert_no_worse(result, method.score(normal))
    assert result.scores[20] == result.scores[19]
    assert "damaged frames repeat their neighbours: 20 " in result.notes[0]


@pytest.mark.parametrize("repeats", [1, 3, 8])
def test_repeated_frames_and_the_jump_after_them_raise_no_alarm(method, normal, tmp_path, repeats):
    stuck = normal.copy()
    stuck[20 : 20 + repeats] = stuck[19]
    assert_no_worse(method.score(encode(tmp_path / "a.mp4", stuck, GOOD)), method.score(normal))


def test_a_bad_packet_raises_no_alarm(method, normal, tmp_path):
    path = encode(tmp_path / "a.mp4", normal, f"{GOOD} -g 40 -bf 2")
    clean = method.score(path)
    position, size = packet(path, 16)
    wipe(path, position + size // 2, size // 2)
    result = method.score(path)
    assert_no_worse(result, clean)
    assert any("16, 17, 18" in note for note in result.notes)


@pytest.mark.parametrize(("count", "brightness"), [(1, 1), (2, 1), (20, 1), (20, 0)])
def test_short_frozen_and_black_clips_are_calm(method, normal, count, brightness):
    result = method.score(normal[:1].repeat(count, axis=0) * brightness)
    assert result.scores.shape == (count,)
    assert np.isfinite(result.scores).all()
    assert result.scores.max() < result.threshold


@pytest.fixture(scope="module")
def large_and_fast(tmp_path_factory):
    frames = street(7, events={"vehicle": 1.0}, width=1080, fps=30)
    return encode(tmp_path_factory.mktemp("large") / "a.mp4", frames, GOOD, fps=30)


@pytest.fixture(scope="module")
def realtime(training):
    return vadframe.fit("realtime", training, fps=10)


def test_three_times_the_size_and_rate_give_the_same_event(realtime, vehicle, large_and_fast):
    result = realtime.score(large_and_fast)
    [found], [expected] = result.events, realtime.score(vehicle).events
    assert len(result.scores) == 150
    assert found.start_time == pytest.approx(expected.start_time, abs=0.3)
    assert found.end_time == pytest.approx(expected.end_time, abs=0.3)
    rows = np.nonzero(Street(seed=7, seconds=5, events={"vehicle": 1.0}).masks)[1]
    assert 3 * rows.min() <= (found.box[1] + found.box[3]) / 2 <= 3 * rows.max()


def test_thermal_footage_is_scored_on_the_scale_of_its_training_footage(training, vehicle):
    def thermal(frames):
        return frames * np.uint16(3) + 7000

    method = vadframe.fit("realtime", [thermal(clip) for clip in training], fps=10)
    result = method.score(thermal(vehicle))
    assert any(event.start < 35 < event.end for event in result.events)
    later_fire = np.concatenate([thermal(vehicle), np.full_like(thermal(vehicle[:9]), 60000)])
    assert method.score(later_fire).scores[:40] == pytest.approx(result.scores[:40], abs=1e-4)


def test_score_finishes_the_other_clips_and_records_what_was_wrong(realtime, normal, tmp_path, cli):
    realtime.save(tmp_path / "model.vad")
    data = encode(tmp_path / "a.mkv", normal[:20], GOOD).read_bytes()
    mp4 = encode(tmp_path / "a.mp4", normal[:2], GOOD).read_bytes()
    files = {
        "é [1]/10:00 %d.mkv": data,
        "b/10:00 %d.mkv": data[: len(data) // 2],
        "b/cut.mp4": mp4[:-900],
    }
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    run = cli("score", tmp_path / "model.vad", tmp_path / "in", "--out", tmp_path / "out")
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert run.code == 1
    assert "lost its index" in record["unreadable"]["cut"]
    assert record["clips"]["é [1]/10:00 %d"] == {"frames": 20, "notes": []}
    assert 0 < record["clips"]["b/10:00 %d"]["frames"] < 20
    assert "truncated" in record["clips"]["b/10:00 %d"]["notes"][0]
