"""Damaged videos keep every frame's number, so that labels stay aligned."""

import pytest
from video.made import X264, X265, encode, numbered, numbers_shown, packet, pictures, wipe

from vadframe import UserError, open_clip

MJPEG = "-c:v mjpeg -q:v 3"


@pytest.mark.parametrize("sound_bytes", [0, 1000])
def test_a_bad_packet_among_key_frames_costs_that_frame_alone(tmp_path, sound_bytes):
    path = encode(tmp_path / "a.avi", numbered(), MJPEG)
    position, size = packet(path, 28)
    wipe(path, position + sound_bytes, size - sound_bytes)
    clip = open_clip(path)
    assert numbers_shown(clip) == [None if n == 28 else n for n in range(48)]
    assert not any(frame.cut for frame in clip.frames([]))


@pytest.mark.parametrize(
    ("b_frames", "damaged", "cuts"), [(0, [28], [29, 36]), (2, [28, 29, 30, 31, 32], [33, 36])]
)
def test_a_flaw_is_cut_off_where_it_appears_and_where_it_clears(tmp_path, b_frames, damaged, cuts):
    path = encode(tmp_path / "a.mp4", numbered(), f"{X264} -bf {b_frames}")
    wipe(path, *packet(path, 28))
    clip, notes = open_clip(path), []
    assert [n for n, shown in enumerate(numbers_shown(clip, notes)) if shown is None] == damaged
    assert notes == [
        f"a bad packet before frame {cuts[0]} may leave flaws up to the next key frame"
    ]
    assert [frame.number for frame in clip.frames([]) if frame.cut] == cuts
    assert [frame.cut for frame in clip.span(36, 38).frames([])] == [True, False]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", X265),
        ("a.mkv", X264),
        ("a.ts", X264),
        ("a.ts", X265),
        ("a.flv", X264),
        ("a.avi", X264),
        ("a.avi", MJPEG),
        ("a.avi", "-c:v mpeg4 -q:v 3"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuv420p -g 12 -deadline realtime"),
    ],
)
def test_packets_that_vanish_in_a_hole_keep_their_numbers(tmp_path, name, options):
    path = encode(tmp_path / name, numbered(60), options)
    position, size = packet(path, 28)
    wipe(path, position - 200, 3 * size)
    clip = open_clip(path)
    shown = numbers_shown(clip)
    assert clip.count() == len(shown) == 60
    assert (shown[:22], shown[36:]) == (list(range(22)), list(range(36, 60)))
    assert None in shown
    assert clip.times() == pytest.approx([n / 10 for n in range(60)])
    assert numbers_shown(clip.span(27, 40)) == shown[27:40]


def test_threads_find_the_same_damage(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(36), f"-vf scale=768:512 {X264} -bf 2")
    position, size = packet(path, 16)
    wipe(path, *packet(path, 4))
    wipe(path, position + size // 2, size // 2)
    wipe(path, *packet(path, 35))
    alone, threaded = (
        [p and p.grey.tobytes() for p in pictures(open_clip(path).with_threads(n))] for n in (1, 4)
    )
    assert alone == threaded
    assert alone[6] is alone[18] is None


def test_a_recording_that_starts_between_key_frames_counts_from_its_first_packet(tmp_path):
    path = encode(tmp_path / "a.ts", numbered(), f"{X264} -bf 0")
    path.write_bytes(path.read_bytes()[packet(path, 8)[0] :])
    assert numbers_shown(open_clip(path)) == [None] * 4 + list(range(12, 48))


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("mp4", "-movflags +faststart"),
        ("mkv", ""),
        ("ts", ""),
        ("ts", f"{X265}:bframes=0"),
        ("avi", ""),
        ("flv", ""),
    ],
)
def test_a_truncated_video_is_read_as_far_as_it_goes_and_says_so(tmp_path, suffix, options):
    path = encode(tmp_path / f"a.{suffix}", numbered(), f"{X264} -bf 0 {options}")
    position, size = packet(path, 28)
    path.write_bytes(path.read_bytes()[: position + size // 2 + 1])
    clip, notes = open_clip(path), []
    shown = numbers_shown(clip, notes)
    assert shown in (list(range(28)), [*range(28), None])
    assert clip.count() == len(shown)
    assert f"truncated, or its header is wrong: it ends after {len(shown)} frames" in notes[0]


def test_an_mp4_without_its_index_says_so(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered())
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UserError, match=r"a\.mp4 has lost its index"):
        open_clip(path)


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "is empty"), (b"\x07" * 9999, "is not a video")]
)
def test_a_file_that_was_never_a_video_says_so(tmp_path, data, message):
    (tmp_path / "a.mp4").write_bytes(data)
    with pytest.raises(UserError, match=message):
        open_clip(tmp_path / "a.mp4")


def test_a_video_with_no_good_packet_says_so(tmp_path):
    path = encode(tmp_path / "a.mov", numbered(1), MJPEG)
    wipe(path, *packet(path, 0))
    with pytest.raises(UserError, match="no frame that can be decoded"):
        open_clip(path)
