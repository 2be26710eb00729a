"""The features object_classes and the model object_prior, on both kinds of partition."""

import numpy as np
import pytest

from vadframe import Chunk, Grid, Objects, Rows, Training, UserError
from vadframe_plugins.features.aad import ObjectClassesParams
from vadframe_plugins.features.aad.object_classes import ObjectClasses
from vadframe_plugins.model.aad import ObjectPriorParams
from vadframe_plugins.model.aad.object_prior import ObjectPrior
from vadframe_plugins.partition.aad import PooledParams
from vadframe_plugins.partition.aad.boxes import Boxes
from vadframe_plugins.partition.aad.pooled import Pooled

CLASSES = ("person", "bicycle", "car", "dog")
PATH, RACK, LAWN = (8, 8, 16, 24), (48, 8, 60, 16), (28, 28, 36, 36)


def chunk_of(frames, every=1, start=0):
    """Each frame is a list of (class, box)."""
    found = [(n, box, CLASSES.index(name)) for n, frame in enumerate(frames) for name, box in frame]
    columns = list(zip(*found, strict=True)) or [[], [], []]
    objects = Objects(*columns, np.linspace(1, 0.8, len(found)), CLASSES)
    examined = (start + np.arange(len(frames))) % every == 0
    return Chunk.of(np.zeros((len(frames), 40, 64), np.uint8), objects=objects, examined=examined)


def described(chunk, regions, **params):
    return Rows.of(ObjectClasses(ObjectClassesParams(**params)).describe(chunk, regions), regions)


@pytest.fixture(params=[Pooled(PooledParams()), Boxes(None)], ids=["pooled", "boxes"])
def rows_of(request):
    def rows(*args, **options):
        chunk = chunk_of(*args, **options)
        return described(chunk, request.param.divide(chunk))

    return rows


def fitted(rows, **params):
    model = ObjectPrior(ObjectPriorParams(**{"smoothing": 1, "reach": 0, **params}))
    model.fit(Training([[rows]]))
    return model


def peaks(model, rows):
    values = model.surprise(rows).values
    return [frame.max(initial=0) for frame in rows.regions.by_frame(values)]


def reason(model, rows):
    surprise = model.surprise(rows)
    return surprise.why(int(surprise.values.argmax()))


@pytest.mark.parametrize("slots", [2, 4])
def test_cells_hold_the_classes_that_touch_them_most_certain_first(slots):
    rng = np.random.default_rng(0)
    corners = rng.uniform(-9, 60, (4, 12, 2)).round()
    boxes = np.concatenate([corners, corners + rng.integers(1, 30, corners.shape)], axis=2)
    whole = chunk_of([[(rng.choice(CLASSES), box) for box in frame] for frame in boxes])
    chunk = Chunk(whole.arrays, 1, 1, whole.objects)
    grid, objects = Grid.cover(chunk, (7, 6), stride=(5, 6)), chunk.objects
    codes = described(chunk, grid, slots=slots)["class"]
    for held, frame, cell in zip(codes, grid.frame, grid.boxes, strict=True):
        touches = (objects.boxes[:, :2] < cell[2:]) & (objects.boxes[:, 2:] > cell[:2])
        labels = objects.label[(objects.frame == frame) & touches.all(axis=1)]
        assert list(held) == [*dict.fromkeys(labels + 1), *[0] * slots][:slots]


def test_a_box_holds_its_own_object_and_not_those_that_overlap_it():
    chunk = chunk_of([[("person", PATH), ("bicycle", (6, 12, 18, 26))], [], [("dog", LAWN)]])
    rows = described(chunk, Boxes(None).divide(chunk), slots=2)
    words = [[rows.labels["class"][int(code)] for code in row] for row in rows["class"]]
    assert words == [["person", "nothing"], ["bicycle", "nothing"], ["dog", "nothing"]]


def test_surprise_is_the_negative_log_of_the_smoothed_share_in_that_place(rows_of):
    normal = [[("person", PATH), ("bicycle", RACK)]] * 7 + [[("dog", PATH)]] * 2
    model = fitted(rows_of(normal), adapt=False)
    frames = [[(name, PATH)] for name in ("person", "dog", "bicycle")]
    frames += [[("bicycle", RACK)], [("person", LAWN)], []]
    shares = [7.25 / 10, 2.25 / 10, 0.25 / 10, 7.25 / 8, 0.25 / 1, 1]
    assert peaks(model, rows_of(frames)) == pytest.approx(-np.log(shares))
    assert reason(model, rows_of(frames)) == "bicycle where none has been seen"
    assert reason(model, rows_of(frames[:2])) == "dog where it is rare: seen 2× among 9 objects"


def test_held_detections_count_once_and_keep_their_score(rows_of):
    model = fitted(rows_of([[("person", PATH)]] * 27, every=3))
    assert model.totals_.max() == 9
    shares = np.repeat([0.25 / 10, 1.25 / 11, 2.25 / 12], 3)
    car = [[("car", PATH)]]
    parts = [rows_of(car * length, every=3, start=at) for at, length in ((0, 1), (1, 4), (5, 4))]
    assert [peak for part in parts for peak in peaks(model, part)] == pytest.approx(-np.log(shares))


def test_the_reason_is_that_of_the_moment(rows_of):
    model = fitted(rows_of([[("person", PATH)]]))
    rows = rows_of([[("car", PATH)]])
    surprise = model.surprise(rows)
    model.surprise(rows_of([[("car", PATH)]] * 5))
    assert surprise.why(int(surprise.values.argmax())) == "car where none has been seen"


def test_reach_forgives_a_box_that_wobbles(rows_of):
    normal = rows_of([[("bicycle", (48, 8, 52, 12))]] * 9)
    moved = rows_of([[("bicycle", (52, 8, 56, 12))]])
    assert peaks(fitted(normal), moved) == pytest.approx([-np.log(0.25)])
    assert peaks(fitted(normal, reach=4), moved) == pytest.approx([-np.log(9.25 / 10)])


def test_footage_without_any_object(rows_of):
    model = fitted(rows_of([[], []]))
    assert peaks(model, rows_of([[], []])) == [0, 0]
    assert peaks(model, rows_of([[("car", PATH)]])) == pytest.approx([np.log(4)])


def test_other_features_are_refused():
    grid = Grid.cover(chunk_of([[]]), (40, 64))
    with pytest.raises(UserError, match="needs the features object_classes"):
        fitted(Rows.of({"dx": np.zeros(1)}, grid))
