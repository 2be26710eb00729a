import numpy as np
import pytest
from evaluation.cases import dataset_of

from vadframe import Outcome, Truth, UserError
from vadframe.evaluation import read_scores

SCORES = {"Test001": [0.5, 0.25, 2.0, 1.5], "Test002": [3.0, 1e-05, -4.0, 8.0]}
ROWS = [f"{clip},{t},{score}" for clip, own in SCORES.items() for t, score in enumerate(own)]


def read(path, ignored=None, **options):
    truth = Truth(np.array([0, 0, 1, 1], bool), ignored)
    dataset = dataset_of([Outcome(clip, np.zeros(4), truth) for clip in SCORES])
    return {clip: own.tolist() for clip, own in read_scores(path, dataset, **options).items()}


@pytest.fixture
def table(tmp_path):
    def write(rows, header="clip,frame,score"):
        (tmp_path / "scores.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "scores.csv"

    return write


def test_rows_in_any_order_and_a_spreadsheets_form(table):
    assert read(table(ROWS[::-1])) == SCORES
    typed = [row.replace("Test00", "").replace(",", ";").replace(".", ",") for row in ROWS]
    assert read(table(typed, "My scores\nCLIP;Frame;Score")) == SCORES


def test_inversion(table):
    assert read(table(ROWS), invert=True)["Test001"] == [-0.5, -0.25, -2, -1.5]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[2:], r"'Test001' has no score for frame 0 \(and 1 more\). --pad start"),
        (ROWS[:-1], "'Test002' has no score for frame 3. --pad end"),
        (ROWS[:5] + ROWS[6:], "'Test002' has no score for frame 1.$"),
        (ROWS[:4], "'Test002' has no scores"),
        ([*ROWS, "01,2,7"], "'Test001' has more than one score for frame 2"),
        ([*ROWS[:-1], "Test002,3,nan"], "'Test002' has no finite score for frame 3"),
        ([*ROWS[:-1], "Test002,3,-inf"], "'Test002' has no finite score for frame 3"),
        ([*ROWS[:-1], "Test002,3,"], "'Test002' has no finite score for frame 3"),
        ([*ROWS, "Test002,4,1"], "'Test002' has a score for frame 4, but its frames are 0 to 3"),
        ([*ROWS, "Test002,1.5,1"], "line 10: '1.5' is not a frame number"),
        ([*ROWS, "Test003,0,1"], "line 10: there is no clip 'Test003'"),
    ],
)
def test_faulty_rows_are_refused_by_clip_and_frame(table, rows, message):
    with pytest.raises(UserError, match=message):
        read(table(rows))


def test_padding_fills_only_the_end_that_was_named(table):
    assert read(table(ROWS[2:]), pad="start")["Test001"] == [2, 2, 2, 1.5]
    with pytest.raises(UserError, match="frame 0"):
        read(table(ROWS[2:]), pad="end")
    with pytest.raises(UserError, match="frame 1"):
        read(table(ROWS[:1] + ROWS[2:]), pad="both")


def test_frames_that_are_not_evaluated_need_no_score(table):
    scores = read(table(ROWS[1:]), ignored=np.array([1, 0, 0, 0], bool))
    assert scores["Test001"][1:] == SCORES["Test001"][1:]


@pytest.mark.parametrize(
    ("pad", "padded"), [("start", [1, 1, 1, 2]), ("end", [1, 2, 2, 2]), ("both", [1, 1, 2, 2])]
)
def test_a_folder_of_arrays(tmp_path, pad, padded):
    np.save(tmp_path / "01.npy", np.array([1, 2], np.uint8))
    np.save(tmp_path / "02.npy", np.array([SCORES["Test002"]]))
    assert read(tmp_path, pad=pad) == {"Test001": padded, "Test002": SCORES["Test002"]}
    assert read(tmp_path, pad=pad, invert=True)["Test001"][0] == -1
    with pytest.raises(UserError, match=r"2 scores, but clip 'Test001' has 4 frames.*--pad"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(5), "5 scores"),
        (np.zeros((2, 2)), "a number a frame"),
        (np.array([print] * 4), "objects"),
        (np.array([0, np.inf, 0, 0]), "'Test001' has no finite score for frame 1"),
    ],
)
def test_faulty_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "Test001.npy", array)
    with pytest.raises(UserError, match=message):
        read(tmp_path, pad="start")
