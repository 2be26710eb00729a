import pickle
import shutil

import numpy as np
import pytest
from data.samples import (
    anomalous,
    square_masks,
    write_avenue,
    write_cells,
    write_frames,
    write_ucsd,
    write_video,
)
from typer.testing import CliRunner

from vadframe import UserError, open_dataset
from vadframe.cli.data import app
from vadframe.testing import check_component
from vadframe.video.clip import View


def opened(folder, layout):
    check_component(layout, kind="dataset", example=folder)
    dataset = open_dataset(folder)
    assert dataset.layout == layout
    return dataset


def masks_of(truth):
    return np.array(list(pickle.loads(pickle.dumps(truth)).masks()))


def names(clips):
    return [clip.name for clip in clips]


@pytest.fixture
def ucsd(tmp_path):
    return write_ucsd(tmp_path / "archive/UCSDped2")


def test_ucsd_with_its_litter(ucsd):
    dataset = opened(ucsd, "ucsd")
    assert (dataset.name, dataset.layout) == ("UCSDped2", "ucsd")
    assert anomalous(dataset) == {"Test001": [2, 3, 4, 5], "Test002": [0, 1, 4, 5]}
    assert dataset.truth["Test001"].masks is None
    np.testing.assert_array_equal(masks_of(dataset.truth["Test002"]), square_masks(6, [0, 1, 4, 5]))
    assert dataset.scenes[0].train[0].fps == 10
    assert open_dataset(ucsd, fps=30).scenes[0].test[0].fps == 30
    assert open_dataset(dataset) is dataset


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("Test001/006.tif", "'Test001' has 5 frames, but .* labels frames 3 to 6"),
        ("Test002_gt/frame001.bmp", "'Test002' has 6 frames, but .* has 5 masks"),
        ("UCSDped2.m", "one file of labels"),
    ],
)
def test_ucsd_counts_are_checked(ucsd, removed, message):
    (ucsd / "Test" / removed).unlink()
    with pytest.raises(UserError, match=message):
        open_dataset(ucsd)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("archive", "inside it: .*UCSDped2"),
        (".", "inside it: .*UCSDped2"),
        ("archive/UCSDped2/Test", "part of one: give .*UCSDped2"),
        ("archive/UCSDpde2", "does not exist. Did you mean 'UCSDped2'"),
    ],
)
def test_a_near_miss_names_the_right_folder(ucsd, tmp_path, path, message):
    with pytest.raises(UserError, match=message):
        open_dataset(tmp_path / path)


def test_an_unknown_folder_is_told_what_is_needed(tmp_path):
    with pytest.raises(UserError, match=r"train/ and test/.*Known layouts: .*avenue"):
        open_dataset(tmp_path)


def test_info(ucsd):
    lines = CliRunner().invoke(app, ["info", str(ucsd), "--clips"]).stdout.splitlines()
    assert lines[0] == "UCSDped2: ucsd layout"
    assert "  test    2 clips, 12 frames, 24 × 16, 10 frames/s" in lines
    assert "    Test002  6 frames, anomalous 0-1 4-5" in lines
    assert "  labels  8 anomalous frames, masks for 1 clip" in lines


@pytest.mark.parametrize(
    ("name", "frames", "positives", "masked"), [("ped1", 7200, 4045, 10), ("ped2", 2010, 1648, 12)]
)
def test_real_ucsd_has_the_published_counts(real_data, name, frames, positives, masked):
    truths = open_dataset(real_data / f"UCSD_Anomaly_Dataset.v1p2/UCSD{name}").truth.values()
    labels = np.concatenate([truth.labels for truth in truths])
    assert (len(labels), labels.sum()) == (frames, positives)
    assert sum(truth.masks is not None for truth in truths) == masked


def test_real_extracted_ped2_has_the_circulated_labels(shared_data):
    dataset = open_dataset(shared_data / "ped2")
    labels = np.concatenate([truth.labels for truth in dataset.truth.values()])
    np.testing.assert_array_equal(labels, np.load(shared_data / "labels/frame_labels_ped2.npy")[0])
    assert dataset.scenes[0].test[0].fps == 10


@pytest.fixture
def extracted(tmp_path):
    for clip in ("training/frames/01", "testing/frames/01", "testing/frames/02"):
        write_frames(tmp_path / "mall" / clip, 4, name="{:03d}.jpg")
    return tmp_path / "mall"


def test_extracted_frames_with_either_kind_of_labels(extracted):
    expected = {"01": [0, 2, 3], "02": []}
    assert open_dataset(extracted).truth == {}
    np.save(extracted.parent / "frame_labels_mall.npy", [[1, 0, 1, 1, 0, 0, 0, 0]])
    assert anomalous(open_dataset(extracted)) == expected
    write_cells(extracted / "mall.mat", "gt", [[[1, 3], [1, 4]], []])
    dataset = opened(extracted, "extracted")
    assert anomalous(dataset) == expected
    assert "mall.mat: 3 of 8" in dataset.notes[0]

    np.save(extracted / "frame_labels_mall.npy", [1, 1, 1, 1, 0, 0, 0, 1])
    with pytest.raises(UserError, match="differ on 2 frames"):
        open_dataset(extracted)


@pytest.mark.parametrize(
    ("array", "message"),
    [([0] * 7, "8 frames, but .* 7 labels"), ([2] * 8, "0 or 1"), ([print] * 8, "cannot be read")],
)
def test_faulty_arrays_of_labels(extracted, array, message):
    np.save(extracted / "frame_labels_mall.npy", array)
    with pytest.raises(UserError, match=message):
        open_dataset(extracted)


@pytest.mark.parametrize("kept", [0, 10, 127, 140, -9])
def test_a_truncated_matlab_file(extracted, kept):
    path = extracted / "mall.mat"
    write_cells(path, "gt", [[[1], [2]], [[1], [2]]])
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"mall\.mat"):
        open_dataset(extracted)


def test_a_clip_in_both_splits_is_refused(extracted):
    shutil.copytree(extracted / "testing/frames/02", extracted / "training/frames/17")
    with pytest.raises(UserError, match="'02' is also training clip '17'"):
        open_dataset(extracted)


@pytest.mark.parametrize("labels_in", ["Avenue Dataset", "."])
def test_avenue(tmp_path, labels_in):
    dataset = opened(write_avenue(tmp_path / "Avenue Dataset", tmp_path / labels_in), "avenue")
    assert anomalous(dataset) == {"01": [1, 2], "10": [4]}
    np.testing.assert_array_equal(masks_of(dataset.truth["10"]), square_masks(5, [4]))
    assert "ground_truth_demo" in dataset.notes[0]
    write_video(dataset.folder / "testing_videos/10.avi", 4)
    with pytest.raises(UserError, match=r"'10' has 4 frames, but .* has 5 masks"):
        open_dataset(dataset.folder)


def test_shanghaitech_has_a_scene_a_camera(tmp_path):
    for clip in ("01_001", "01_002", "02_001", "13_001"):
        write_video(tmp_path / f"training/videos/{clip}.avi", 3, fps=24)
    for clip in ("01_0014", "02_0128"):
        write_frames(tmp_path / "testing/frames" / clip, 4, name="{:03d}.jpg")
        for kind, array in (("frame", [0, 1, 0, 0]), ("pixel", square_masks(4, [1]))):
            (tmp_path / f"testing/test_{kind}_mask").mkdir(exist_ok=True)
            np.save(tmp_path / f"testing/test_{kind}_mask/{clip}.npy", array)
    dataset = opened(tmp_path, "shanghaitech")
    assert [(scene.name, names(scene.train), names(scene.test)) for scene in dataset.scenes] == [
        ("01", ["01_001", "01_002"], ["01_0014"]),
        ("02", ["02_001"], ["02_0128"]),
    ]
    assert dataset.scenes[0].test[0].fps == 24
    assert anomalous(dataset)["02_0128"] == [1]
    np.testing.assert_array_equal(masks_of(dataset.truth["01_0014"]), square_masks(4, [1]))


def test_street_scene_boxes_become_corners(tmp_path):
    for clip in ("Train/Train001", "Test/Test001"):
        write_frames(tmp_path / clip, 4, name="{:05d}.jpg", first=1)
    path = tmp_path / "Test/Test001/Test001_gt.txt"
    path.write_text("00002.jpg 7 10 8 4 6\n\n00004.jpg 9 5.5 5.5 3 3\n")
    dataset = opened(tmp_path, "street_scene")
    assert anomalous(dataset) == {"Test001": [1, 3]}
    assert dataset.truth["Test001"].tracks.tolist() == [[1, 7, 8, 5, 12, 11], [3, 9, 4, 4, 7, 7]]
    for text, message in (("00005.jpg 1 1 1 1 1", "no frame 00005"), ("00001.jpg 1", "expected")):
        path.write_text(text)
        with pytest.raises(UserError, match=f"line 1: .*{message}"):
            open_dataset(tmp_path)


def test_umn_is_split_cropped_and_trained_on_its_first_frames(tmp_path):
    frames = np.full((7739, 40, 8), 255, np.uint8)
    frames[:, 32:] = (np.arange(7739) % 251)[:, None, None]
    write_video(tmp_path / "Crowd-Activity-All.avi", frames, fps=30)
    dataset = opened(tmp_path, "umn")
    assert dataset.average_scenes
    assert list(dataset.truth) == [f"{number:02d}" for number in range(1, 12)]
    assert [len(scene.test) for scene in dataset.scenes] == [2, 6, 3]
    assert [scene.train[0].count() for scene in dataset.scenes] == [400, 311, 400]
    left_out = {clip: t.ignored.sum() for clip, t in dataset.truth.items() if t.ignored.any()}
    assert left_out == {"01": 400, "03": 311, "09": 400}
    assert anomalous(dataset)["02"] == list(range(1300 - 626, 1439 - 626 + 1))
    assert sum(len(truth.labels) for truth in dataset.truth.values()) == 7739

    second = dataset.scenes[0].test[1]
    assert (second.width, second.height) == (8, 8)
    assert (next(second.frames([])).render(View(8, 8)).grey == 625 % 251).all()

    write_video(tmp_path / "Crowd-Activity-All.avi", frames[:50])
    with pytest.raises(UserError, match=r"50 frames, but .* 7739"):
        open_dataset(tmp_path)
