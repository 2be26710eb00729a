"""Sound videos of every kind give the right frames, numbers and times."""

import pickle
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from video.made import X264, X265, encode, ffmpeg, number_in, numbered, numbers_shown, pictures

from vadframe import UserError, open_clip
from vadframe.video import decoding
from vadframe.video.clip import View

KINDS = {
    "h264.mp4": f"{X264} -bf 2",
    "h264.mkv": f"{X264} -bf 2",
    "h264.ts": f"{X264} -bf 2",
    "h264.avi": f"{X264} -bf 3",
    "h264.flv": f"{X264} -bf 2",
    "bare.h264": f"{X264} -bf 2",
    "gradual-refresh.mp4": f"{X264} -intra-refresh 1",
    "fragmented.mp4": f"{X264} -movflags frag_keyframe+empty_moov",
    "h265.mov": X265,
    "h265-10-bit.mkv": f"{X265} -pix_fmt yuv420p10le",
    "mjpeg.avi": "-c:v mjpeg -q:v 3",
    "mpeg4.avi": "-c:v mpeg4 -q:v 3 -bf 2",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 3 -bf 2",
    "raw.avi": "-c:v rawvideo -pix_fmt bgr24",
    "vp9.webm": "-c:v libvpx-vp9 -pix_fmt yuv420p -g 12 -deadline realtime",
}
SOUND_FIRST = "-f lavfi -t 7 -i sine=r=8000 -map 1:a -map 0:v -c:a aac"


@pytest.mark.parametrize("name", KINDS)
def test_frames_come_in_order_with_their_times(tmp_path, name):
    clip = pickle.loads(pickle.dumps(open_clip(encode(tmp_path / name, numbered(), KINDS[name]))))
    notes = []
    assert numbers_shown(clip, notes) == list(range(48))
    assert (clip.count(), clip.fps, clip.width, clip.height, notes) == (48, 10, 96, 64, [])
    assert [frame.number for frame in clip.frames([])] == list(range(48))
    assert [frame.time for frame in clip.frames([])] == pytest.approx(np.arange(48) / 10)
    assert clip.levels() is None
    for start in (11, 12, 25, 38):
        assert numbers_shown(clip.span(start, start + 3)) == [start, start + 1, start + 2]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_late_span_decodes_only_what_is_near_it(tmp_path, monkeypatch, suffix):
    frames = numbered(700)
    frames[:, 32:] = 0
    clip = open_clip(encode(tmp_path / f"long.{suffix}", frames, f"{X264} -bf 2"))
    decoded, decode = [], decoding.decode
    monkeypatch.setattr(decoding, "decode", lambda *a: decoded.append(1) or decode(*a))
    span = clip.span(600, 690).span(53, 57, "part")
    assert numbers_shown(span) == [653, 654, 655, 656]
    assert len(decoded) < (36 if suffix == "avi" else 18)
    assert (span.name, span.count(), clip.count()) == ("part", 4, 700)
    assert [(f.number, round(f.time, 6)) for f in span.frames([])][:2] == [(0, 0), (1, 0.1)]
    assert span.times() == pytest.approx([0, 0.1, 0.2, 0.3])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_titles_need_not_be_utf_8(tmp_path, suffix):
    titles = "-metadata title=Entr_e -metadata:s:v title=Entr_e"
    file = encode(tmp_path / f"a.{suffix}", numbered(), f"{X264} {titles}")
    assert b"Entr_e" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"Entr_e", "Entrée".encode("latin-1")))
    assert numbers_shown(open_clip(file)) == list(range(48))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_longer_sound_track_may_come_first(tmp_path, suffix):
    clip = open_clip(encode(tmp_path / f"a.{suffix}", numbered(), f"{SOUND_FIRST} {X264}"))
    notes = []
    assert numbers_shown(clip, notes) == list(range(48))
    assert (clip.fps, notes) == (10, [])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_variable_rate_and_a_jump_come_through_in_the_times(tmp_path, suffix):
    kept = [n for n in range(48) if n not in (5, 9, 10) and not 20 <= n < 35]
    keep = "-vf select=not(eq(n\\,5)+between(n\\,9\\,10)+between(n\\,20\\,34)) -fps_mode vfr"
    clip = open_clip(encode(tmp_path / f"a.{suffix}", numbered(), f"{keep} {X264}"))
    assert numbers_shown(clip) == kept
    assert clip.times() == pytest.approx(np.array(kept) / 10)
    assert clip.fps == 10


def test_a_rate_is_not_rounded(tmp_path):
    clip = open_clip(encode(tmp_path / "a.mkv", numbered(), fps="30000/1001"))
    assert clip.fps == pytest.approx(30000 / 1001, rel=1e-6)


@pytest.mark.parametrize(("name", "expected"), [("a.mjpeg", 8), ("a.avi", 10)])
def test_a_stated_rate_counts_only_where_the_video_has_none(tmp_path, name, expected):
    clip = open_clip(encode(tmp_path / name, numbered(9), KINDS["mjpeg.avi"]), fps=8)
    assert (clip.fps, clip.times()[8]) == pytest.approx((expected, 8 / expected))


def test_joined_recordings_keep_their_order_with_a_break_between(tmp_path):
    frames = numbered()
    halves = [encode(tmp_path / f"{n}.ts", frames[n : n + 24]).read_bytes() for n in (0, 24)]
    (tmp_path / "joined.ts").write_bytes(b"".join(halves))
    clip = open_clip(tmp_path / "joined.ts")
    assert numbers_shown(clip) == list(range(48))
    assert np.diff(clip.times()) == pytest.approx([0.1] * 23 + [2.0] + [0.1] * 23)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    ffmpeg(
        "-ss", 1.7, "-i", encode(tmp_path / "a.mp4", numbered()), "-c", "copy", tmp_path / "b.mp4"
    )
    clip, notes = open_clip(tmp_path / "b.mp4"), []
    assert numbers_shown(clip, notes) == list(range(17, 48))
    assert (clip.count(), clip.times()[0], notes) == (31, 0, [])


@pytest.mark.parametrize("stated", [0, 20, 5000])
def test_the_count_in_the_header_is_not_believed(tmp_path, stated):
    path = encode(tmp_path / "a.avi", numbered(), KINDS["mjpeg.avi"])
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, stated)
    struct.pack_into("<I", data, data.index(b"strh") + 40, stated)
    path.write_bytes(data)
    clip = open_clip(path)
    assert (clip.count(), numbers_shown(clip)) == (48, list(range(48)))


def blocks_of_colour(height=64, width=96):
    colours = np.random.default_rng(1).integers(0, 256, (4, 6, 3), np.uint8)
    return np.stack([cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)] * 2)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotated_video_stands_as_a_player_shows_it(tmp_path, degrees):
    plain = encode(tmp_path / "a.mp4", blocks_of_colour(), f"{X264} -qp 0")
    data = bytearray(plain.read_bytes())
    cos, sin = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    (tmp_path / "turned.mp4").write_bytes(data)
    ffmpeg("-i", tmp_path / "turned.mp4", "-frames:v", 1, tmp_path / "shown.png")
    shown = cv2.imread(str(tmp_path / "shown.png"), cv2.IMREAD_COLOR_RGB)
    clip = open_clip(tmp_path / "turned.mp4")
    assert (
        (clip.height, clip.width) == shown.shape[:2] == ((64, 96) if degrees == 180 else (96, 64))
    )
    view = View(20, 24, crop=(0.25, 0.0, 1.0, 0.5), colour=True)
    ours, theirs = pictures(clip, view)[0], pictures(open_clip(shown[None]), view)[0]
    assert np.abs(ours.grey.astype(int) - theirs.grey).mean() < 2
    assert np.abs(ours.rgb.astype(int) - theirs.rgb).mean() < 5


@pytest.mark.parametrize(
    "options",
    [
        "-c:v libx264 -qp 0 -pix_fmt yuv444p",
        "-c:v libx264 -qp 0 -pix_fmt yuv444p -vf scale=out_color_matrix=bt709 -colorspace bt709",
        "-c:v ffv1 -pix_fmt yuv444p -vf scale=out_range=pc -color_range pc",
        "-c:v ffv1 -pix_fmt yuv444p10le",
        "-c:v mjpeg -q:v 1 -pix_fmt yuvj444p",
        "-c:v png",
    ],
)
@pytest.mark.parametrize(("size", "error"), [((97, 65), 0.7), ((30, 20), 2.0)])
def test_video_of_odd_size_has_the_greys_and_colours_of_its_array(tmp_path, options, size, error):
    rgb = blocks_of_colour(65, 97)
    clip = open_clip(encode(tmp_path / "a.mkv", rgb, options))
    picture = pictures(clip, View(*size, colour=True))[0]
    expected = cv2.resize(rgb[0], size, interpolation=cv2.INTER_AREA)
    assert (clip.width, clip.height) == (97, 65)
    assert np.abs(picture.grey - expected @ [0.299, 0.587, 0.114]).mean() < error
    assert np.abs(picture.rgb.astype(int) - expected).mean() < 3 * error
    assert np.array_equal(pictures(clip, View(*size))[0].grey, picture.grey)


def test_sixteen_bit_video_matches_its_array(tmp_path):
    thermal = numbered(6).astype(np.uint16) + 7000
    video, array = open_clip(encode(tmp_path / "a.mkv", thermal, "-c:v ffv1")), open_clip(thermal)
    assert video.levels() == array.levels()
    assert np.array_equal([p.grey for p in pictures(video)], [p.grey for p in pictures(array)])
    assert numbers_shown(video) == list(range(6))


@pytest.mark.parametrize(
    "options",
    [
        f"{X264} -bf 0",
        f"{X264}:open-gop=1 -bf 3",
        f"{X264} -intra-refresh 1",
        f"{X265} -bf 3",
        "-c:v mpeg4 -q:v 3 -g 12 -bf 2",
        "-c:v mpeg2video -q:v 3 -g 12 -bf 2",
        "-c:v libvpx-vp9 -g 12 -deadline realtime",
    ],
)
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_span_has_the_same_pixels_wherever_it_starts(tmp_path, options, suffix):
    clip = open_clip(encode(tmp_path / f"a.{suffix}", numbered(60), options))
    whole = [picture.grey for picture in pictures(clip, View(96, 64))]
    for start in range(20, 52):
        notes = []
        frames = list(clip.span(start, start + 8).frames(notes))
        np.testing.assert_array_equal(
            [f.render(View(96, 64)).grey for f in frames], whole[start:][:8]
        )
        assert not notes
        assert not any(frame.cut for frame in frames)


def test_frames_render_later_on_other_threads(tmp_path):
    frames = list(open_clip(encode(tmp_path / "a.mp4", numbered())).frames([]))
    with ThreadPoolExecutor(4) as pool:
        shown = pool.map(lambda f: number_in(f.render(View(96, 64, colour=True)).rgb), frames[::-1])
    assert list(shown) == list(range(47, -1, -1))


def test_large_video_gives_the_same_frames_on_several_threads(tmp_path):
    clip = open_clip(encode(tmp_path / "a.mp4", numbered(20), f"-vf scale=768:512 {X264}"))
    assert numbers_shown(clip.with_threads(4)) == list(range(20))


@pytest.mark.parametrize("name", ["10:00.mp4", "cam%d.mp4", "café [1] 100% (b).MP4", "-x.mp4"])
def test_any_file_name_is_a_file_name(tmp_path, monkeypatch, name):
    encode(tmp_path / name, numbered(3), f"{X264} -f mp4")
    monkeypatch.chdir(tmp_path)
    clip = open_clip(name)
    monkeypatch.chdir("/")
    assert (clip.name, numbers_shown(clip)) == (name[:-4], [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"),
        ("notes.txt", "The camera over the door.\n" * 200),
    ],
)
def test_playlists_and_text_are_not_videos(tmp_path, name, text):
    encode(tmp_path / "real.ts", numbered(3))
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f"{name} is not a video"):
        open_clip(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-t", 0.2, "-i", "sine", tmp_path / "a.mp4")
    with pytest.raises(UserError, match="no video track"):
        open_clip(tmp_path / "a.mp4")


def test_a_video_beyond_the_size_limit_is_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F10:1 Cmono\nFRAME\n" + bytes(999))
    with pytest.raises(UserError, match=r"12000 × 12000.*limit"):
        open_clip(tmp_path / "a.y4m")


def test_pyav_is_imported_only_for_a_video():
    code = (
        "import sys, numpy, vadframe; vadframe.open_clip(numpy.zeros((1, 8, 8), 'uint8'));"
        "sys.exit('av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
