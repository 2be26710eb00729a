import pytest
from video.made import encode, numbered

from vadframe import UserError, find_clips
from vadframe.video.listing import list_sources


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(root, paths=None):
    return [(name, str(path.relative_to(root))) for name, path in list_sources(paths or root)]


def test_videos_and_frame_folders_are_found_in_natural_order(tmp_path):
    touch(tmp_path, "cam10.MP4", "cam2.mkv", "day/Test1/1.tif", "day/Test1_gt/1.bmp", "v1.2/1.png")
    touch(tmp_path, "._cam2.mkv", ".git/a.mp4", "__MACOSX/b.mp4", "labels.csv", "cam2.jpg")
    (tmp_path / "day/loop").symlink_to(tmp_path)
    assert listed(tmp_path) == [
        ("cam2", "cam2.mkv"),
        ("cam10", "cam10.MP4"),
        ("Test1", "day/Test1"),
        ("v1.2", "v1.2"),
    ]


def test_results_beside_the_footage_are_not_footage(tmp_path):
    touch(tmp_path, "cam.mp4", "out/cam.overlay.mp4", "run/report.html", "run/figures/cam-1.png")
    assert listed(tmp_path) == [("cam", "cam.mp4")]
    assert listed(tmp_path, tmp_path / "out/cam.overlay.mp4")[0][0] == "cam.overlay"


def test_only_clashing_names_become_paths(tmp_path):
    touch(tmp_path, "a/cam.mp4", "b/cam/1.png", "b/door.mp4", "c/x.avi", "c/x.mp4")
    assert [name for name, _ in listed(tmp_path)] == [
        "a/cam",
        "b/cam",
        "door",
        "c/x.avi",
        "c/x.mp4",
    ]


def test_given_paths_keep_their_order_and_count_once(tmp_path):
    touch(tmp_path, "b.mp4", "a.odd")
    paths = [tmp_path / name for name in ("b.mp4", "a.odd", "absent.mp4", ".")]
    assert listed(tmp_path, paths) == [("b", "b.mp4"), ("a", "a.odd"), ("absent", "absent.mp4")]


def test_the_current_folder_is_named(tmp_path, monkeypatch):
    touch(tmp_path, "lobby/1.png")
    monkeypatch.chdir(tmp_path / "lobby")
    assert list_sources(".")[0].name == "lobby"


def test_found_clips_are_open_and_named(tmp_path):
    for folder, count in (("a", 2), ("b", 3)):
        (tmp_path / folder).mkdir()
        encode(tmp_path / folder / "cam.mp4", numbered(count))
    assert [(c.name, c.count()) for c in find_clips(tmp_path)] == [("a/cam", 2), ("b/cam", 3)]


def test_a_folder_without_footage_says_so(tmp_path):
    touch(tmp_path, "notes.txt")
    with pytest.raises(UserError, match="holds no"):
        find_clips(tmp_path)
