import pytest

from vadframe import UserError, match_clip, read_table


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t.csv", ["clip", "score"], optional=["note"])

    return read


def test_columns_come_in_the_order_asked_with_their_lines(read):
    table = read("title\n\nScore,other,Clip\n1,x,a\n\n,,\n2,y,b\n")
    assert list(table.rows()) == [("a", "1", ""), ("b", "2", "")]
    assert table.lines == [4, 7]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("clip,score\na,1.234\na,-1E-3\na,−2", [1.234, -0.001, -2]),
        ("clip;score\na;1,234\na;2", [1.234, 2]),
        ('clip,score\na,"1,234"\na,"0,5"', [1.234, 0.5]),
    ],
)
def test_decimal_marks(read, text, numbers):
    assert read(text).numbers("score").tolist() == numbers


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('clip,score\na,"1,234"', "line 2: the comma in score '1,234'"),
        ("clip;score\na;1.5\na;1,5", "line 3: the comma"),
        ("clip,score\na,0,5", "line 2: this row has 3 cells"),
        ("clip,score\na,high", "line 2: score 'high' is not a number"),
        ("clip,score,Score\na,1,2", "two columns named 'score'"),
        ("clip;value\na;1", "has clip, value, but not score"),
        ("", "needs a header row"),
        ('clip,score,note\na,1,"open\nb,2,\n', "quote"),
        ("clip,score\né,1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_faulty_or_ambiguous_files_name_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content).numbers("score")


@pytest.mark.parametrize(
    ("typed", "names", "meant"),
    [
        ("1", ["1", "01"], "1"),
        ("1", ["01", "10", "Test001"], "01"),
        ("01", ["Test001", "Test010"], "Test001"),
        ("Test002", ["01", "02"], "02"),
        ("1_14", ["01_0014", "01_0140"], "01_0014"),
        ("cam.v2", ["cam", "Cam.v2"], "Cam.v2"),
        ("C:\\footage\\Lobby.MP4", ["lobby", "old lobby"], "lobby"),
        ("cafe\u0301", ["café"], "café"),
        ("test/a/cam.mp4", ["a/cam", "b/cam"], "a/cam"),
    ],
)
def test_names_that_match(typed, names, meant):
    assert match_clip(typed, names) == meant


@pytest.mark.parametrize(
    ("typed", "names", "message"),
    [
        ("1", ["01", "001"], "could be '01' or '001'"),
        ("1", ["day1", "night1"], "could be"),
        ("Train001", ["Test001", "01"], "no clip"),
        ("clip.2", ["clip"], "no clip"),
        ("14", ["01_0014"], "no clip"),
        ("a/cam", ["b/cam"], "no clip"),
        ("", ["a"], "no clip"),
    ],
)
def test_names_that_do_not(typed, names, message):
    with pytest.raises(UserError, match=message):
        match_clip(typed, names)
