import cv2
import numpy as np
import pytest

import vadframe
from vadframe.street import CLASSES, EVENTS, Street, write_dataset


def centre_x(mask):
    return np.nonzero(mask)[1].mean() + 0.5


def test_a_seed_settles_every_frame_in_any_order():
    street = Street(seed=3, seconds=1, width=120)
    again = Street(seed=3, seconds=5, width=120)
    assert np.array_equal(again.frame_at(0.7), street.frames[7])
    assert np.array_equal(again.frame_at(0.2), street.frames[2])
    other = Street(seed=4, seconds=1, width=120, noise=0).frames.astype(int)
    assert (np.abs(other - street.frames) > 40).mean() > 0.01


def test_another_size_and_rate_show_the_same_scene():
    events = {"vehicle": 0.2, "runner": 0.5}
    small = Street(1, 2, events, width=360, fps=10, noise=0)
    large = Street(1, 2, events, width=1080, fps=30, noise=0)
    shrunk = cv2.resize(large.frame_at(large.times[45]), (360, 240), interpolation=cv2.INTER_AREA)

    def mismatch(time):
        return (np.abs(shrunk.astype(int) - small.frame_at(time)) > 40).mean()

    assert mismatch(1.5) < 0.1 * mismatch(1.6)
    assert np.array_equal(large.labels[::3], small.labels)


@pytest.mark.parametrize("event", EVENTS)
def test_labels_and_masks_cover_what_an_event_changes(event):
    street = Street(2, 4, {event: 1.0}, width=180, fps=5, noise=0)
    empty = Street(2, 4, width=180, fps=5, noise=0)
    changed = (street.frames != empty.frames).any(axis=3)
    assert street.spans == {event: (6, 19)}
    assert np.array_equal(street.masks.any(axis=(1, 2)), street.labels)
    assert changed[street.masks].mean() > 0.85  # The rest is behind walkers.
    assert not changed[:3].any()
    assert not empty.labels.any()


def test_an_event_ends_when_it_has_left():
    street = Street(2, 8, {"runner": 0.0}, width=120, fps=5, noise=0)
    _, last = street.spans["runner"]
    assert min(centre_x(street.masks[last]), 120 - centre_x(street.masks[last])) < 8
    assert np.array_equal(
        street.frames[last + 3], Street(2, width=120, noise=0).frame_at(last / 5 + 0.6)
    )


def test_a_slow_vehicle_moves_evenly_by_fractions_of_a_pixel():
    street = Street(0, 0.2, {"slow_vehicle": -8}, width=120, fps=40, grey=True, noise=0)
    rows, columns = np.nonzero(street.masks[0])
    roof = street.frames[:, rows.min() + 2, columns.min() - 2 : columns.min() + 4].sum(axis=1)
    assert abs(centre_x(street.masks[-1]) - centre_x(street.masks[0])) < 2
    assert len(np.unique(roof)) == len(street)


def test_only_the_fast_events_outrun_the_walkers():
    def speed(event):
        masks = Street(0, 1, {event: -2 - 4 * (event == "slow_vehicle")}, width=180, fps=2).masks
        return abs(centre_x(masks[1]) - centre_x(masks[0]))

    assert min(speed("vehicle"), speed("runner")) > 1.8 * speed("off_path")
    assert speed("slow_vehicle") < speed("off_path")


def test_boxes_fit_their_objects_and_grow_towards_the_camera():
    street = Street(5, 1, {"slow_vehicle": -8}, fps=2)
    objects = street.objects
    cars = objects.boxes[objects.label == CLASSES.index("car")]
    for (x0, y0, x1, y1), mask in zip(cars, street.masks, strict=True):
        assert cv2.boundingRect(mask.view(np.uint8)) == (x0, y0, x1 - x0, y1 - y0)
    people = objects.boxes[objects.label == CLASSES.index("person")]
    whole = people[(people[:, 0] > 0) & (people[:, 2] < street.width)]
    assert np.corrcoef(whole[:, 3], whole[:, 3] - whole[:, 1])[0, 1] > 0.9


def test_noise_has_the_asked_spread_and_is_new_in_each_frame():
    wall = Street(seconds=0.2, grey=True, noise=4).frames[:, :40].astype(float)
    assert np.std(wall[1] - wall[0]) == pytest.approx(4 * np.sqrt(2), rel=0.05)


def test_the_street_is_still_busy_after_an_hour():
    street = Street(width=120, noise=0)
    assert (street.frame_at(3600) != street.frame_at(3601)).any(axis=2).mean() > 0.01


def test_an_unknown_event_names_the_nearest():
    with pytest.raises(vadframe.UserError, match="Did you mean 'runner'"):
        Street(events={"runer": 1}).frame_at(0)


def test_the_written_folder_is_an_ordinary_data_set(tmp_path):
    clips = write_dataset(
        tmp_path,
        train=2,
        train_seconds=1,
        events=["runner", None],
        test_seconds=2,
        width=96,
        masks=True,
    )
    dataset = vadframe.open_dataset(tmp_path)
    [scene] = dataset.scenes
    assert [clip.count() for clip in (*scene.train, *scene.test)] == [10, 10, 20, 20]
    assert clips["1_runner"].labels.sum() == 14
    for name, clip in clips.items():
        assert np.array_equal(dataset.truth[name].labels, clip.labels)
        assert np.array_equal(list(dataset.truth[name].masks()), clip.masks)
