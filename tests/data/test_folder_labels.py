import shutil

import numpy as np
import pytest
from data.samples import anomalous, square_masks, write_frames, write_images, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

from vadframe import UserError, open_dataset
from vadframe.tables import write_csv
from vadframe.testing import check_component

HEADER = "clip,start,end,kind\n"
CLEAN = {"007": [2, 3, 4], "=café, 1": [], "gate": [0, 15, 16]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "caméra [1] 50%: 監視"
    for clip in ("train/monday", "train/gate", "test/007", "test/=café, 1", "test/gate"):
        write_video(folder / f"{clip}.mkv", 20)
    return folder


def labelled(folder, text, **options):
    (folder / "labels.csv").write_bytes(text.encode())
    return open_dataset(folder, **options)


def training(dataset):
    return {clip.name: clip.count() for clip in dataset.scenes[0].train}


@pytest.mark.parametrize(
    "text",
    [
        "clip,start,end\n007,2,4\ngate,0,0\ngate,15,16\n",
        "\ufeffEnd;Start;CLIP\r\n4;2;7\r\n;;\r\n0;0;Gate.MKV\r\n\r\n16;15;test\\gate.mkv\r\n",
        'Site 4, May\n\n clip , start , end \n "007" , 2.0 , 4.0 \ngate,0,0\ngate,15,16,,',
        "clip\tstart\tend\tnote\n007\t0:00.2\t0:00:00.4\ta, b\ngate\t0\t0s\ngate\t1.5s\t1.6 s",
        "sep=;\nclip;start;end\n007;0:00,2;0:00,49\ngate;0;0\ngate;00:01,5;00:01,6",
        HEADER + "007,2,3,Anomaly\n007,3,4\n007,9,12,normal\ngate,0,0,\ngate,15,16,event",
    ],
)
def test_typed_forms_equal_the_clean_file(folder, text):
    assert anomalous(labelled(folder, text)) == CLEAN


def test_an_edited_events_file_is_labels(folder):
    header = ["clip", "start", "end", "start_time", "why"]
    write_csv(folder / "labels.csv", header, [["=café, 1", 5, 6, 0.5, "fast, very"]])
    assert anomalous(open_dataset(folder))["=café, 1"] == [5, 6]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gait,1,2", "no clip 'gait'"),
        ("gate,5,20", "frame 20 is beyond the end of 'gate', whose 20 frames"),
        ("gate,0:01,0:02.1", "0:02.1 is beyond the end of 'gate', which lasts 0:02.000"),
        ("gate,5,4", "ends at 4, before it starts at 5"),
        ("gate,1.5,1.9", "start is '1.5'"),
        ("gate,1.000,1.000", "start is '1.000'"),
        ("gate,1,0:01", "both as plain frame numbers"),
        ("gate,-1,4", "start is '-1'"),
        ("gate,3,", "end is ''"),
        ("gate,,", "start is ''"),
        ("gate,1,2,ignor", "'ignor' is not a kind"),
        ("gate,1,2,ignore", "could be 'train/gate' or 'test/gate'"),
        ("monday,1,2", "is for training"),
        ("train/gate,1,2", "is for training"),
        ("gate,0:00,5,0:01,5", "5 cells"),
    ],
)
def test_a_faulty_row_is_named_with_its_cause(folder, row, message):
    with pytest.raises(UserError, match=f"labels.csv, line 3: .*{message}"):
        labelled(folder, f"{HEADER}007,1,2\n{row}\n")


@pytest.mark.parametrize(("column", "yes", "no"), [("Label", "van", "Normal"), ("anomaly", 1, 0)])
def test_a_row_that_another_column_calls_normal_is_not_an_anomaly(folder, column, yes, no):
    rows = f"clip,start,end,{column},kind\n007,1,2,{yes}\ngate,0,9,{no}"
    with pytest.raises(UserError, match=f"line 3: {column.lower()} is '{no}'.*'kind'"):
        labelled(folder, rows)
    assert anomalous(labelled(folder, rows + ",normal")) == CLEAN | {"007": [1, 2], "gate": []}


def test_kinds_cut_training_footage_and_leave_it_out_of_evaluation(folder):
    rows = "007,0,9,train\n007,4,5,ignore\n007,12,13\nmonday,15,19,ignore\ntrain/gate,,,ignore"
    dataset = labelled(folder, HEADER + rows)
    assert training(dataset) == {"monday 0-14": 15, "007 0-3": 4, "007 6-9": 4}
    assert np.flatnonzero(dataset.truth["007"].ignored).tolist() == list(range(10))
    assert dataset.truth["gate"].ignored is None
    check_component("folder", kind="dataset", example=folder)
    with pytest.raises(UserError, match="frame 9 of '007' is both"):
        labelled(folder, HEADER + "007,0,9,train\n007,9,12")


def test_one_long_recording_with_uneven_times(tmp_path):
    write_video(tmp_path / "test/day.mkv", 8, ticks=[0, 1, 2, 3, 620, 625, 626, 627])
    (tmp_path / "train").mkdir()
    assert training(open_dataset(tmp_path)) == {}
    dataset = labelled(tmp_path, HEADER + "day,0,0:30,train\nday,1:02.5,1:02.6")
    assert (training(dataset), anomalous(dataset)) == ({"day 0-3": 4}, {"day": [5, 6]})


@pytest.fixture
def stills(tmp_path):
    for clip in ("Train/a", "Test/north/cam", "Test/south/cam"):
        write_frames(tmp_path / clip, 4)
    return tmp_path


def test_folders_of_frames_clashing_names_and_masks(stills):
    assert open_dataset(stills).truth == {}
    write_images(stills / "masks/south/cam", square_masks(4, [2]))
    rows = HEADER + "south/cam,0:01,0:01.2"
    dataset = labelled(stills, rows, fps=2)
    assert anomalous(dataset) == {"north/cam": [], "south/cam": [2]}
    assert [mask.sum() for mask in dataset.truth["south/cam"].masks()] == [0, 0, 24, 0]
    np.testing.assert_array_equal(list(dataset.truth["north/cam"].masks()), square_masks(4, []))
    with pytest.raises(UserError, match="--fps"):
        labelled(stills, rows)
    with pytest.raises(UserError, match="could be"):
        labelled(stills, HEADER + "cam,1,2")


@pytest.mark.parametrize("name", ["labels.xlsx", "Test/labels.csv"])
def test_labels_under_another_name_are_not_passed_over(stills, name):
    (stills / name).touch()
    with pytest.raises(UserError, match=f"{name} is not read"):
        open_dataset(stills)


def test_a_clip_in_both_splits_is_noted(stills):
    shutil.copytree(stills / "Train/a", stills / "Test/copy")
    assert "'copy' is also training clip 'a'" in open_dataset(stills).notes[0]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.lists(st.lists(st.integers(0, 19), min_size=2, max_size=2).map(sorted), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([str, lambda t: f"0:{t / 10:06.3f}", lambda t: f'"{t // 10},{t % 10}s"']),
)
def test_any_spans_come_back(folder, spans, delimiter, written):
    rows = [("clip", "start", "end"), *(("007", *map(written, span)) for span in spans)]
    dataset = labelled(folder, "\n".join(map(delimiter.join, rows)))
    assert anomalous(dataset)["007"] == sorted({t for a, b in spans for t in range(a, b + 1)})


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.text('0159:.,;"s-e²\n\0 ', max_size=5), min_size=2, max_size=3))
def test_any_cells_give_labels_or_a_message(folder, cells):
    try:
        result = anomalous(labelled(folder, HEADER + ",".join(["gate", *cells])))["gate"]
    except UserError as error:
        result = "labels.csv" in str(error)
    assert result
