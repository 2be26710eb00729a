import sys
import threading
import time
import weakref
from concurrent.futures import CancelledError
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import vadframe
from vadframe import Chunk, Grid, Objects, Regions, Rows, Training, turns
from vadframe.engine.events import EventTracker, threshold_for
from vadframe.engine.runtime import Runtime
from vadframe.engine.timings import Timings
from vadframe.fitting import fit_method
from vadframe.recipe import load_recipe
from vadframe.recipe.settings import Alarm
from vadframe.registry import find
from vadframe.video.opening import open_clip
from vadframe.video.stills import ArrayStore


@pytest.mark.parametrize(("cell", "stride"), [((5, 4), None), ((6, 6), (2, 3)), ((2, 2), (5, 5))])
def test_grids_pool_and_paint_like_plain_loops(cell, stride):
    rng = np.random.default_rng(0)
    chunk = Chunk(Chunk.of(np.zeros((7, 17, 23), np.uint8)).arrays, back=1, ahead=2)
    grid = Grid.cover(chunk, cell, stride, window=(1, 2))
    field, values = rng.normal(size=(7, 17, 23, 2)), rng.normal(size=len(grid)).astype(np.float32)
    places = list(zip(grid.frame, grid.boxes.astype(int), strict=True))
    sums = [field[t - 1 : t + 3, y0:y1, x0:x1].sum((0, 1, 2)) for t, (x0, y0, x1, y1) in places]
    np.testing.assert_allclose(grid.sum(field), sums, atol=1e-4)
    np.testing.assert_allclose(
        grid.mean(field[..., 0]), np.array(sums)[:, 0] / (4 * np.prod(cell)), atol=1e-5
    )
    assert grid.boxes[-1, 2:].tolist() == [23, 17]
    np.testing.assert_array_equal(
        grid.paint(values, 2), Regions(chunk, grid.frame, grid.boxes).paint(values, 2)
    )


def test_samples_are_uniform_seeded_and_keep_their_boxes():
    def rows(start, frames):
        grid = Grid.cover(Chunk.of(np.zeros((frames, 4, 8), np.uint8)), (4, 4))
        return Rows.of({"n": start + np.arange(len(grid)), "x": grid.boxes[:, 0]}, grid)

    data = Training([[rows(0, 100), rows(200, 1000)], [rows(2200, 900)]], seed=1)
    sample = data.sample(1000)
    assert len(set(sample["n"])) == 1000
    assert np.abs(np.histogram(sample["n"], 4, (0, 4000))[0] - 250).max() < 50
    np.testing.assert_array_equal(sample["x"], sample.regions.boxes[:, 0])
    np.testing.assert_array_equal(sample.values, data.sample(1000).values)
    grids = data.sample_grids(30)
    assert grids.regions.by_frame(grids["x"]).tolist() == [[0, 4]] * 30


def test_scorers_on_a_worked_case():
    regions = Regions(Chunk.of(np.zeros((3, 4, 4), np.uint8)), [0, 0, 0, 2], [[0, 0, 1, 1]] * 4)
    surprises = np.array([1.0, 7, 4, 2])
    assert find("scorer", "max").build().reduce(surprises, regions).tolist() == [7, 0, 2]
    assert find("scorer", "top_k").build(k=2).reduce(surprises, regions).tolist() == [5.5, 0, 2]
    causal = find("scorer", "max").build(smooth=3, ahead=0)
    assert causal.smooth(np.array([0.0, 3, 6, 0]))[2:].tolist() == [3, 3]


def test_events_are_merged_and_debounced():
    scores = np.zeros(100)
    scores[[5, 30, 31, 36, 70, 71, 99]] = [9, 2, 5, 3, 2, 2, 9]
    tracker = EventTracker(1, Alarm(min_duration=0.2, merge=0.5), rate=10)
    log = []
    for n in range(100):
        frame = np.array([n])
        started, ended = tracker.feed(
            frame, frame / 10, scores[frame], frame >= 0, lambda _, n=n: ((n,) * 4, "", "")
        )
        log += [("start", n, e.start) for e in started]
        log += [("end", n, e.start, e.end, e.peak_frame, e.box[0]) for e in ended]
    assert tracker.close() == []
    assert log == [
        ("start", 31, 30),
        ("end", 43, 30, 36, 31, 31),
        ("start", 71, 70),
        ("end", 78, 70, 71, 70, 70),
    ]


def test_thresholds_match_their_rate_and_say_when_footage_is_short():
    scores = np.random.default_rng(0).exponential(size=20_000)
    threshold, caveat = threshold_for(0.01, scores)
    assert caveat is None
    assert np.mean(scores > threshold) == pytest.approx(0.01, abs=1e-4)
    threshold, caveat = threshold_for(1e-4, scores[:1000])
    assert "too short" in caveat
    assert threshold == pytest.approx(-np.log(1e-4), rel=0.2)


def test_an_event_has_the_vehicles_time_and_place(mixture, normal, eventful):
    result = vadframe.fit(mixture, normal).score(eventful.frames, fps=10)
    event = max(result.events, key=lambda event: event.peak_score)
    first, last = eventful.spans["vehicle"]
    assert first - 4 <= event.start < event.end <= last + 4
    x0, y0, x1, y1 = event.box
    assert eventful.masks[event.peak_frame, y0:y1, x0:x1].mean() > 0.2


@pytest.mark.parametrize("recipe", ["mixture", "two_branches"])
def test_maps_on_demand_equal_kept_ones(request, recipe, normal, eventful):
    method = vadframe.fit(request.getfixturevalue(recipe), normal, fps=10)
    clip = np.concatenate([eventful.frames, *normal])
    clip[100:103] = clip[99]
    kept = np.array(method.score(clip, keep_maps=True).maps)
    frames = [279, 0, 31, 32, 101, 200]
    np.testing.assert_array_equal(method.maps(clip).at(frames), kept[frames])
    np.testing.assert_array_equal(method.maps(clip)[-1], kept[-1])


@pytest.mark.parametrize("chunk", [1, 3, 32])
def test_detections_are_held_between_examined_frames(chunk):
    @vadframe.register
    class Stamp:
        every = 4

        def detect(self, chunk):
            frame = np.flatnonzero(chunk.frames[:, 0, 0] != 4)
            boxes = np.tile([0, 0, 4, 4], (len(frame), 1))
            return Objects(frame, boxes, frame * 0, chunk.frames[frame, 0, 0] / 100, ["thing"])

    @vadframe.register
    class Sureness:
        needs = ("objects",)

        def describe(self, chunk, regions):
            return {"stamp": chunk.objects.confidence * 100 + chunk.examined[regions.frame] / 2}

    @vadframe.register
    class Echo:
        def surprise(self, rows):
            return rows["stamp"]

    clip = np.arange(11, dtype=np.uint8)[:, None, None] * np.ones((8, 8), np.uint8)
    recipe = {"detector": "stamp", "partition": "boxes", "features": "sureness", "model": "echo"}
    scores = vadframe.fit(recipe, clip).score(clip, chunk=chunk).scores
    np.testing.assert_allclose(scores, [0.5, 0, 0, 0, 0, 0, 0, 0, 8.5, 8, 8], atol=1e-5)


def test_a_flow_that_nothing_needs_does_not_run(mixture, normal):
    method = vadframe.fit(mixture | {"features": "position"}, normal, cache=False)
    assert "flow" not in method.timings.to_dict()
    with pytest.raises(vadframe.UserError, match="features 'd2' needs flow, but no flow is chosen"):
        vadframe.fit(mixture | {"flow": None}, normal)


def test_a_plugins_mistake_names_the_plugin_stage_and_clip(mixture, normal):
    @vadframe.register
    class Short:
        def describe(self, chunk, regions):
            return {"speed": np.zeros(3)}

    message = (
        r"features 'short' \(from local\) failed on clip 'array \d': .*'speed' has shape \(3,\)"
    )
    with pytest.raises(vadframe.PluginError, match=message):
        vadframe.fit(mixture | {"features": "short"}, normal)


def test_one_long_clip_is_spread_over_the_threads(mixture, normal):
    meeting, met = threading.Barrier(2, timeout=20), threading.Event()

    class Waiting:
        def estimate(self, frames):
            if scoring and not met.is_set():
                meeting.wait()
                met.set()
            return np.zeros((len(frames) - 1, *frames.shape[1:], 2), np.float32)

    vadframe.register(Waiting)
    scoring = False
    method = vadframe.fit(mixture | {"flow": "waiting"}, normal, jobs=2, cache=False)
    scoring = True
    method.score(np.concatenate(normal))
    assert met.is_set()


def test_nested_work_keeps_its_order_and_its_thread_count():
    threads = set()

    def leaf(n):
        threads.add(threading.get_ident())
        return n * n

    with Runtime(3) as runtime:
        nested = runtime.map(
            lambda a: runtime.map(lambda b: list(runtime.stream(leaf, range(a + b))), range(6)),
            range(8),
        )
    assert nested == [[[n * n for n in range(a + b)] for b in range(6)] for a in range(8)]
    assert len(threads) <= 3


def test_chunks_are_let_go_while_every_thread_has_a_clip():
    both, alive = threading.Barrier(2, timeout=20), []

    def chunks():
        for _ in range(200):
            alive.append(weakref.ref(chunk := np.zeros(1)))
            yield chunk

    def clip(_):
        both.wait()
        assert sum(runtime.stream(len, chunks())) == 200
        both.wait()
        held = sum(chunk() is not None for chunk in alive)
        both.wait()
        return held

    with Runtime(2, cache=False) as runtime:
        assert max(runtime.map(clip, range(2))) < 10


def test_an_interrupt_ends_a_fit_that_is_on_another_thread(mixture, normal):
    fitting, ended = threading.Event(), []

    class Epochs:
        def fit(self, data):
            try:
                for _ in range(500):
                    list(data)
                    fitting.set()
                    time.sleep(0.01)
            except CancelledError:
                ended.append("early")
                raise

        def surprise(self, rows):
            return np.zeros(len(rows))

    def work(nth):
        if nth:
            return fit_method(recipe, [open_clip(normal[0])], 0, runtime)
        fitting.wait(20)
        raise KeyboardInterrupt

    vadframe.register(Epochs)
    recipe = load_recipe(mixture | {"model": "epochs"})
    with pytest.raises(KeyboardInterrupt), Runtime(2, cache=False) as runtime:
        runtime.map(work, range(2))
    assert ended == ["early"]


def test_optical_flow_has_a_field_for_each_pair(eventful):
    texture = eventful.frames[0]
    frames = np.stack([np.roll(texture, (n, -n), axis=(0, 1)) for n in range(6)])
    flow = vadframe.optical_flow(np.stack([frames] * 3, axis=-1), "dis", lag=2)
    assert (flow.shape, flow.dtype) == ((4, 64, 96, 2), np.float32)
    np.testing.assert_allclose(np.median(flow, axis=(1, 2)), [[-2, 2]] * 4, atol=0.2)
    assert len(vadframe.optical_flow(frames[:1], "dis")) == 0


def test_a_flow_with_a_vector_a_block_serves_any_feature(mixture, normal):
    class Dense:
        stride = 1

        def estimate(self, frames):
            coarse = np.diff(frames[:, ::4, ::4].astype(np.float32), axis=0)
            side = 4 // self.stride
            return np.stack([coarse.repeat(side, 1).repeat(side, 2)] * 2, axis=-1)

    class Coarse(Dense):
        stride = 4

    class Blocks:
        needs = ("flow",)

        def describe(self, chunk, regions):
            totals = chunk.block_flow(4).sum(axis=(1, 2, 3)) + chunk.block_flow(6).sum(
                axis=(1, 2, 3)
            )
            return {"total": totals[regions.frame]}

    for plugin in (Dense, Coarse, Blocks):
        vadframe.register(plugin)
    recipe = mixture | {"features": ["d1", "blocks"]}
    dense, coarse = (
        (
            vadframe.fit(recipe | {"flow": flow}, normal).score(normal[0]).scores,
            vadframe.optical_flow(normal[0], flow),
        )
        for flow in ("dense", "coarse")
    )
    np.testing.assert_equal(coarse, dense)


def test_a_map_far_into_a_clip_is_found_by_seeking(mixture, normal):
    method, clip = vadframe.fit(mixture, normal), np.concatenate(normal * 2)
    kept = method.score(clip, keep_maps=True).maps
    np.testing.assert_allclose(method.maps(clip)[350], kept[350], rtol=1e-5)
    np.testing.assert_allclose(method.maps(clip)[399], kept[399], rtol=1e-5)


@pytest.mark.parametrize(("every", "seeks"), [(1, True), (3, False)])
def test_seeking_is_used_unless_a_stage_counts_frames(normal, monkeypatch, every, seeks):
    method = vadframe.fit("realtime", normal, set={"partition.every": every})
    clip = np.concatenate(normal * 3)
    kept = method.score(clip, keep_maps=True).maps[491]
    read, pixels = [], ArrayStore.pixels
    monkeypatch.setattr(ArrayStore, "pixels", lambda *a: read.append(a[1]) or pixels(*a))
    np.testing.assert_allclose(method.maps(clip)[491], kept, atol=1e-5)
    assert kept.max() > 0
    assert (min(read) > 400) == seeks


def test_an_early_map_leaves_the_rest_of_the_clip_unread(normal, monkeypatch):
    method, clip = vadframe.fit("realtime", normal), np.concatenate(normal * 3)
    kept = method.score(clip, keep_maps=True).maps[12]
    read, pixels = [], ArrayStore.pixels
    monkeypatch.setattr(ArrayStore, "pixels", lambda *a: read.append(a[1]) or pixels(*a))
    np.testing.assert_array_equal(method.maps(clip)[12], kept)
    assert kept.max() > 0
    assert max(read) < len(clip) / 3


def test_a_map_in_a_long_damaged_opening_is_the_nearest_sound_one(normal, tmp_path):
    method = vadframe.fit("realtime", normal)
    for number, frame in enumerate(np.concatenate(normal * 2)):
        (tmp_path / f"{number}.png").write_bytes(
            cv2.imencode(".png", frame)[1].tobytes() if number >= 200 else b"lost"
        )
    kept = method.score(tmp_path, keep_maps=True).maps[5]
    np.testing.assert_array_equal(method.maps(tmp_path)[5], kept)


def test_seeking_allows_for_repeated_frames(normal):
    method, clip = vadframe.fit("realtime", normal), np.concatenate(normal).repeat(4, axis=0)
    kept = method.score(clip, keep_maps=True).maps
    for frame in (530, 581, 702):
        np.testing.assert_allclose(method.maps(clip)[frame], kept[frame], atol=1e-5)


def test_waiting_for_a_turn_is_not_a_stages_cost(monkeypatch):
    now, waiting = [0.0], threading.Event()

    def perf_counter():
        read = now[0]
        if sys._getframe(1).f_code.co_name == "turn_on":
            waiting.set()
        return read

    def work():
        with timings.measure("detector"), vadframe.turn_on("card"):
            now[0] += 1

    monkeypatch.setattr(turns, "time", SimpleNamespace(perf_counter=perf_counter))
    timings, second = Timings(), threading.Thread(target=work)
    with vadframe.turn_on("card"):
        waiting.clear()
        second.start()
        waiting.wait()
        now[0] += 100
    second.join()
    assert timings.to_dict()["detector"]["seconds"] == 1


def test_training_footage_without_motion_is_pointed_out(mixture, normal):
    noise = np.random.default_rng(0).integers(0, 4, normal[0].shape, np.uint8)
    assert "nothing moves" in vadframe.fit(mixture, normal[0][:1] // 2 + noise).notes[0]
    assert vadframe.fit(mixture, normal).notes == []
