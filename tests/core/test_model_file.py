import io
import json
import zipfile
from functools import reduce
from operator import getitem

import numpy as np
import pytest

import vadframe
from vadframe import model_file, registry


@pytest.fixture
def saved(mixture, normal, tmp_path):
    path = tmp_path / "lobby.vad"
    vadframe.fit(mixture, normal).save(path)
    return path


def rewrite(path, name, change, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", compression) as archive:
        for each, data in members.items():
            archive.writestr(each, data)


def test_a_truncated_model_says_so(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(vadframe.UserError, match=r"lobby\.vad is truncated"):
        vadframe.load(saved)


def test_a_newer_format_says_so(saved):
    rewrite(saved, "model.json", lambda data: json.dumps(json.loads(data) | {"format": 99}))
    with pytest.raises(vadframe.UserError, match=r"format 99, which is newer.*Upgrade"):
        vadframe.load(saved)


def test_a_pickled_array_is_never_unpickled(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(pickled := io.BytesIO(), np.array([Trap()]))
    rewrite(saved, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(vadframe.UserError, match="damaged"):
        vadframe.load(saved)
    assert not (tmp_path / "ran").exists()


def test_a_model_beyond_the_size_limit_is_refused(saved):
    rewrite(saved, "model.json", lambda data: data + b" " * model_file.MAX_JSON_BYTES)
    with pytest.raises(vadframe.UserError, match="too large"):
        vadframe.load(saved)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("threshold", float("nan")),
        ("fitted/dict/geometry/dict/fps", 0),
        ("fitted/dict/geometry/dict/fps", "ten"),
        ("fitted/dict/geometry/dict/source", {"tuple": [96, 0]}),
        ("fitted/dict/geometry/dict/size", {"tuple": [96.5, 64]}),
        ("fitted/dict/geometry/dict/crop", {"tuple": [0, 0, 1e4, 1e4]}),
        ("fitted/dict/geometry/dict/levels", {"tuple": [5, 5]}),
        ("fitted/dict/geometry/dict/ignored", [True]),
        ("fitted/dict/calibration/dict/gains", [1, 2]),
        # Each mention is copied for a stateful stage, so a small file could fill the memory.
        ("fitted/dict/stages/dict/scorer/dict/learned/dict/more_", [{"array": 2}] * 2),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused_on_loading(saved, place, value):
    def change(data):
        *parents, last = place.split("/")
        reduce(getitem, parents, description := json.loads(data))[last] = value
        return json.dumps(description)

    rewrite(saved, "model.json", change)
    with pytest.raises(vadframe.UserError, match="damaged"):
        vadframe.load(saved)


@pytest.mark.parametrize("nth", [0, 1, 2])
@pytest.mark.parametrize("array", [np.empty(0), np.full(1, np.nan), np.ones(1, np.int8)])
def test_a_calibration_that_makes_no_sense_is_refused_on_loading(saved, nth, array):
    np.save(member := io.BytesIO(), array)
    rewrite(saved, f"arrays/{nth}.npy", lambda _: member.getvalue())
    with pytest.raises(vadframe.UserError, match="damaged"):
        vadframe.load(saved)


def test_a_compression_that_unpacks_without_a_limit_is_refused(saved):
    rewrite(saved, "model.json", bytes, zipfile.ZIP_BZIP2)
    with pytest.raises(vadframe.UserError, match="Deflate"):
        vadframe.load(saved)


def test_a_missing_plugin_is_named(mixture, normal, tmp_path):
    class Flat:
        def surprise(self, rows):
            return np.zeros(len(rows))

    with registry.registered(Flat, "flat"):
        vadframe.fit(mixture | {"model": "flat"}, normal).save(tmp_path / "flat.vad")
    with pytest.raises(vadframe.UserError, match=r"needs the model 'flat'.*vadframe.register"):
        vadframe.load(tmp_path / "flat.vad")


def test_only_alarm_settings_change_after_fitting(saved):
    method, eager = vadframe.load(saved), vadframe.load(saved, set={"alarm.rate": 0.25})
    assert np.mean(method.normal_scores > eager.threshold) == pytest.approx(0.25, abs=0.02)
    assert eager.threshold < method.threshold
    with pytest.raises(vadframe.UserError, match="only alarm settings"):
        vadframe.load(saved, set={"model.components": 2})
