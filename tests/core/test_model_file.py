import io
import json
import zipfile

import numpy as np
import pytest

import vadframe
from vadframe import model_file, registry


@pytest.fixture
def saved(mixture, normal, tmp_path):
    path = tmp_path / "lobby.vad"
    vadframe.fit(mixture, normal).save(path)
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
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
