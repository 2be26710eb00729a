"""Stored results far larger than a test could compute."""

import json
from base64 import b64decode
from dataclasses import replace

import cv2
import numpy as np
from video.made import X264, encode, number_in, numbered

import vadframe
from vadframe.experiments.results import Comparison, Difference, Row, ScoredClip
from vadframe.experiments.store import save_comparison, save_run
from vadframe.reporting import pictures, timelines
from vadframe.reporting.pictures import jpeg_uri
from vadframe.video import decoding


def scored(name, frames, spike):
    scores = np.random.default_rng(spike).random(frames)
    scores[spike] = 5000 + spike
    times, labels = np.arange(frames) / 30, np.arange(frames) == spike
    return ScoredClip(name, "lobby", scores, times, threshold=2.0, fps=30, labels=labels)


def test_an_hour_long_clip_among_a_thousand_short_ones(compared, tmp_path, visit):
    clips = [scored("hour", 108_000, 81_001), *(scored(f"c{n}", 50, n % 50) for n in range(1000))]
    save_run(replace(compared.result.rows[1].runs[0], clips=clips), tmp_path)
    path = vadframe.report(tmp_path)
    assert path.stat().st_size < 3e6

    page = visit(path)
    assert page.inner_text(".readout li span") == "86,000, threshold 2"  # The spike survives.
    assert page.inner_text(".where span").startswith("45:00.0")
    assert page.locator(".clip").count() == 40
    page.fill("input[type=search]", "C999")
    assert page.locator(".clip h3").all_text_contents() == ["c99950 frames"]


def test_a_sweep_lists_every_setting_and_draws_the_best(compared, tmp_path, visit):
    run = compared.result.rows[1].runs[0]
    run = save_run(run, tmp_path / "run")
    rows = [
        Row(f"a={n % 20}, b={n // 20}", run.data, [run], {"frame_auc": n * 37 % 200 / 200},
            settings={"a": n % 20, "b": n // 20})
        for n in range(200)
    ]  # fmt: skip
    rows[0] = replace(rows[0], runs=[], metrics={}, error="it <broke>")
    save_comparison(Comparison("sweep", rows, {}), tmp_path)

    page = visit(vadframe.report(tmp_path))
    assert page.locator("#results tbody tr").count() == 200
    assert "it <broke>" in page.inner_text("#results")
    assert page.locator(".readout li b").all_inner_texts() == [
        "a=7, b=1", "a=14, b=2", "a=1, b=4", "a=8, b=5"
    ]  # fmt: skip
    page.click("#results th:text-is('Frame AUC')")
    assert page.locator("#results tbody tr").first.inner_text().split() == ["7", "1", "0.995"]
    assert (tmp_path / "figures/lobby-setting-2.pdf").exists()


def test_sparse_thumbnails_include_each_spike():
    levels = np.zeros(1000)
    levels[[13, 777]] = 1
    frames = timelines.peak_frames(levels, 10, np.ones(1000, bool))
    assert len(frames) == 10
    assert {13, 777} <= set(frames)


def test_noise_is_made_to_fit_its_allowance():
    noise = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    assert len(jpeg_uri(noise, 10**6)) > 50_000
    assert len(jpeg_uri(noise, 3000)) < 4100  # Base 64 takes four bytes for three.


def test_each_data_set_has_a_tab_with_its_own_timelines(compared, tmp_path, visit):
    rows = []
    for name in ("north", "south"):
        run = replace(compared.result.rows[1].runs[0], data=name, clips=[scored(name, 50, 9)])
        runs, gaps = [save_run(run, tmp_path / name)], {"frame_auc": Difference(0.1, -0.2, 0.3)}
        metrics = {"frame_auc": 0.7, "intervals": {"frame_auc": [0.6, 0.8]}}
        rows.append(Row(run.name, name, runs, metrics, "first", gaps))
    save_comparison(Comparison("compare", rows, {}), tmp_path)
    page = visit(vadframe.report(tmp_path))
    assert page.locator("#results td").all_inner_texts()[2:5] == [
        "0.700",
        "[0.600, 0.800]",
        "+0.100 [-0.200, +0.300]\nwithin noise",
    ]
    assert page.inner_text(".where b:visible") == "north, frame 9"
    page.get_by_role("tab", name="south").click()
    assert page.inner_text(".where b:visible") == "south, frame 9"


def test_a_slow_video_is_decoded_at_key_frames_and_where_it_matters(tmp_path, visit, monkeypatch):
    data = tmp_path / "lobby"
    for split, count in (("train", 20), ("test", 960)):
        (data / split).mkdir(parents=True)
        encode(data / split / f"{split}.mp4", numbered(count), f"{X264} -g 60")
    (data / "labels.csv").write_text("clip,start,end\ntest,100,100\n")
    (outside := tmp_path / "other-tool").mkdir()
    np.save(outside / "test.npy", np.isin(np.arange(960), [250, 333]).astype(float))
    vadframe.compare([outside], data, tmp_path / "out", jobs=1)
    monkeypatch.setattr(pictures, "_SLOW_PIXELS", 0)
    decoded, decode = [], decoding.decode
    monkeypatch.setattr(decoding, "decode", lambda *a: decoded.append(1) or decode(*a))

    page = visit(vadframe.report(tmp_path / "out"))
    (clip,) = json.loads(page.text_content("script[type='application/json']"))["clips"]
    shown = {picture["frame"]: picture["src"] for picture in clip["pictures"]}
    assert shown.keys() == {*range(1, 960, 60), 100, 250, 333}
    for frame, source in shown.items():
        image = cv2.imdecode(np.frombuffer(b64decode(source.split(",")[1]), np.uint8), 0)
        assert number_in(image) == frame
    assert len(decoded) < 480
