"""Folders of frames, and arrays."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from video.made import numbered, numbers_shown, pictures

from vadframe import UserError, open_clip
from vadframe.video.clip import View


def write(folder, frames, name="{}.png", first=1):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, first):
        path = folder / name.format(number)
        path.write_bytes(cv2.imencode(path.suffix.lower(), frame)[1])
    return folder


@pytest.mark.parametrize("name", ["{}.png", "{:03}.TIF", "cam2_{}.JPG", "frame {}.bmp"])
def test_frames_are_in_numeric_order_among_stray_files(tmp_path, name):
    folder = write(tmp_path / "é 100% [a]:b.1", numbered(12), name)
    for stray in (".DS_Store", "._1.png", "Thumbs.db", "notes.txt", "1.png~"):
        (folder / stray).write_text("litter")
    write(folder, numbered(1), "mask.png")
    clip, notes = open_clip(folder), []
    assert numbers_shown(clip, notes) == list(range(12))
    assert notes == ["left out 1 image(s) not named like the frames, such as mask.png"]
    assert (clip.name, clip.fps, clip.times()) == (folder.name, None, None)
    assert [frame.time for frame in clip.frames([])] == [None] * 12


def test_a_stated_rate_gives_times():
    clip = open_clip(numbered(6), fps=4).span(2, 99)
    assert [frame.time for frame in clip.frames([])] == list(clip.times()) == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize("code", [cv2.COLOR_RGB2BGR, cv2.COLOR_RGB2BGRA])
def test_colour_images_match_rgb_arrays(tmp_path, code):
    rgb = np.random.default_rng(0).integers(0, 256, (1, 20, 30, 3), np.uint8)
    view = View(30, 20, colour=True)
    for source in (rgb, write(tmp_path / "a", [cv2.cvtColor(rgb[0], code)])):
        [picture] = pictures(open_clip(source), view)
        assert np.array_equal(picture.rgb, rgb[0])
        assert np.abs(picture.grey - rgb[0] @ [0.299, 0.587, 0.114]).max() < 0.51


def test_grey_footage_can_be_asked_for_in_colour_and_cannot_be_overwritten():
    frames = numbered(1)
    [picture] = pictures(open_clip(frames), View(96, 64, colour=True))
    assert np.array_equal(picture.rgb, np.stack([frames[0]] * 3, axis=-1))
    with pytest.raises(ValueError, match="read-only"):
        picture.grey[:] = 0
    assert frames.flags.writeable


@pytest.mark.parametrize("size", [(48, 32), (12, 8), (32, 16), (19, 13)])
def test_scaling_down_averages_areas(size):
    frame = cv2.GaussianBlur(numbered(9)[-1], (0, 0), 1)
    [picture] = pictures(open_clip(frame[None]), View(*size))
    exact = cv2.resize(frame.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    assert np.abs(picture.grey - exact).mean() < 2


def test_a_view_crops_within_the_clips_own_crop():
    frames = numbered(1)
    clip = open_clip(frames, crop=(10, 32, 90, 64))
    assert (clip.width, clip.height) == (80, 32)
    [picture] = pictures(clip, View(40, 8, crop=(0.25, 0.5, 0.75, 0.75)))
    assert np.array_equal(picture.grey, frames[0, 48:56, 30:70])


@pytest.mark.parametrize(
    ("name", "dtype", "unit"),
    [("{}.png", np.uint16, 1), ("{}.tif", np.int16, -1), ("{}.tif", np.float32, 0.01)],
)
def test_thermal_frames_keep_their_contrast_on_one_scale(tmp_path, name, dtype, unit):
    raw = np.tile(np.linspace(7000, 7300, 40), (4, 30, 1))
    raw[2, :10, :10] = 7500  # Something warm passes.
    raw[:, 0, 0] = 30000  # A stuck pixel.
    greys = [
        p.grey for p in pictures(open_clip(write(tmp_path / "a", (raw * unit).astype(dtype), name)))
    ]
    assert np.ptp(greys[0][20]) > 90
    assert all(np.array_equal(grey[10:], greys[0][10:]) for grey in greys)
    assert abs(int(greys[2][5, 5]) - int(greys[2][20, -1])) > 50


def test_the_models_levels_win_over_the_clips():
    frames = np.array([900, 1000, 1400, 2000, 3000], np.uint16).repeat(64).reshape(5, 8, 8)
    shown = pictures(open_clip(frames), View(8, 8, levels=(1000, 2000)))
    assert [p.grey[0, 0] for p in shown] == [0, 0, 102, 255, 255]


def test_an_ordinary_picture_in_sixteen_bits_is_its_eight_bit_copy():
    frames = numbered(3)
    assert np.array_equal([p.grey for p in pictures(open_clip(frames * np.uint16(257)))], frames)


@pytest.mark.parametrize("name", ["{}.jpg", "{}.png", "{}.tif"])
def test_a_damaged_image_keeps_its_number(tmp_path, name):
    folder = write(tmp_path / "a", numbered(5), name, first=0)
    half = folder / name.format(3)
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    (folder / name.format(0)).write_bytes(b"")
    assert numbers_shown(open_clip(folder)) == [None, 1, 2, None, 4]


def test_exif_rotation_is_honoured(tmp_path):
    jpeg = cv2.imencode(".jpg", np.rot90(numbered(6)[5]).copy())[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    header = b"\xff\xe1" + struct.pack(">H", len(exif) + 2)
    (tmp_path / "1.jpg").write_bytes(jpeg[:2] + header + exif + jpeg[2:])
    clip = open_clip(tmp_path)
    assert (clip.width, clip.height, numbers_shown(clip)) == (96, 64, [5])


def test_another_resolution_is_scaled_and_another_shape_is_refused(tmp_path):
    frames = list(numbered(3))
    frames[1] = cv2.resize(frames[1], None, fx=2, fy=2)
    assert numbers_shown(open_clip(write(tmp_path, frames))) == [0, 1, 2]
    write(tmp_path, [frames[2][:, :64]], first=3)
    with pytest.raises(UserError, match=r"3\.png is 64 × 64.*first frame is 96 × 64"):
        numbers_shown(open_clip(tmp_path))


@pytest.mark.parametrize("place", [1, 2])
def test_an_image_beyond_the_size_limit_is_refused_by_its_header(tmp_path, place):
    path = write(tmp_path, numbered(2)) / f"{place}.png"
    data = bytearray(path.read_bytes())
    struct.pack_into(">II", data, 16, 30000, 20000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(UserError, match=f"{place}.png is too large.*limit"):
        pictures(open_clip(tmp_path))


def test_the_digest_follows_the_content_and_nothing_else(tmp_path):
    frames = numbered(4)
    clip = open_clip(write(tmp_path / "a", frames))
    assert clip.digest() == open_clip(write(tmp_path / "b", frames, "x{:03}.png")).digest()
    assert clip.digest() == clip.span(0, 4, "other").digest()
    frames[3, 63, 95] ^= 1
    others = [
        clip.span(0, 3),
        clip.span(1, 4),
        open_clip(tmp_path / "a", fps=5),
        open_clip(tmp_path / "a", crop=(0, 1, 96, 64)),
        open_clip(write(tmp_path / "c", frames)),
        open_clip(frames),
        open_clip(frames.reshape(4, 96, 64)),
    ]
    assert len({each.digest() for each in [clip, *others]}) == 8


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (np.zeros((2, 8, 8)), {}, "uint8.*not float64"),
        (np.zeros((8, 8), np.uint8), {}, r"not \(8, 8\)"),
        (np.zeros((8, 8, 3), np.uint8), {}, r"not \(8, 8, 3\)"),
        (np.zeros((2, 3, 8, 8), np.uint8), {}, r"not \(2, 3, 8, 8\)"),
        (np.zeros((0, 8, 8), np.uint8), {}, "no frames"),
        (np.zeros((2, 8, 8), np.uint8), {"fps": float("nan")}, "frame rate"),
        (np.zeros((2, 8, 8), np.uint8), {"crop": (0, 0, 9, 8)}, "inside its 8 × 8"),
        (3, {}, "path or a NumPy array"),
        ("absent.mp4", {}, "absent.mp4 does not exist"),
    ],
)
def test_bad_input_names_its_cause(source, options, message):
    with pytest.raises(UserError, match=message):
        open_clip(source, **options)


def test_ucsd_has_one_frame_that_does_not_decode(real_data):
    clip = open_clip(next(real_data.glob("*/UCSDped1/Test/Test017")))
    assert [n for n, picture in enumerate(pictures(clip)) if picture is None] == [141]
    assert (clip.count(), clip.width, clip.height) == (200, 238, 158)
