import os
import subprocess
import sys
import textwrap
import types
from importlib import metadata

import numpy as np
import pytest

import vadframe
from vadframe import registry, sources
from vadframe.cache import Cache
from vadframe.kernels import round_to_halves, widen_halves


def cached_stages(timings):
    return {stage for stage, spent in timings.to_dict().items() if spent["cached"]}


def test_flow_and_fits_are_reused_only_for_the_same_content(mixture, normal, eventful, tmp_path):
    def reused(clips=normal, **changes):
        return cached_stages(vadframe.fit(mixture, clips, cache=tmp_path, set=changes).timings)

    assert reused() == set()
    assert reused() == {"model fit", "model calibrate"}
    assert reused(**{"model.components": 3}) == {"flow"}
    assert reused(**{"flow.lag": 2}) == set()
    edited = [clip.copy() for clip in normal]
    edited[2][17, 5, 5] ^= 1
    assert not reused(edited) & {"flow", "model fit"}


def test_a_fit_is_not_reused_with_another_decoder(mixture, normal, tmp_path, monkeypatch):
    vadframe.fit(mixture, normal, cache=tmp_path)
    monkeypatch.setattr(
        "importlib.metadata.version",
        lambda name, real=metadata.version: real(name) + "+1" * (name == "av"),
    )
    assert "model fit" not in cached_stages(vadframe.fit(mixture, normal, cache=tmp_path).timings)


def test_damaged_entries_are_computed_again(mixture, normal, eventful, tmp_path):
    def scores():
        return vadframe.fit(mixture, normal, cache=tmp_path).score(eventful.frames).scores

    expected = scores()
    entries = sorted(tmp_path.glob("*/*"))
    assert len(entries) > 10
    for nth, path in enumerate(entries):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 0x40
        path.write_bytes([data, path.read_bytes()[:-20], b""][nth % 3])
    np.testing.assert_array_equal(scores(), expected)


def test_a_cache_that_cannot_be_written_only_warns(mixture, normal, tmp_path, caplog):
    (tmp_path / "file").touch()
    method = vadframe.fit(mixture, normal, cache=tmp_path / "file" / "cache")
    assert method.threshold == vadframe.fit(mixture, normal, cache=False).threshold
    assert caplog.text.count("without writing to the cache") == 1


def test_footage_too_long_for_the_cap_still_runs(mixture, normal, tmp_path, monkeypatch):
    monkeypatch.setenv("VADFRAME_CACHE_GB", "0.002")
    method = vadframe.fit(mixture, normal, cache=tmp_path)
    assert method.threshold == vadframe.fit(mixture, normal, cache=False).threshold
    assert 0 < sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 2e6


def test_the_entry_used_longest_ago_goes_first(tmp_path):
    cache = Cache(tmp_path, limit=3500)
    for age, key in enumerate("abc"):
        cache.put("flow", key, np.zeros(1000, np.uint8))
        os.utime(cache._path("flow", key), (age, age))
    cache.get("flow", "a")
    cache.put("flow", "d", np.zeros(1000, np.uint8))
    assert [key for key in "abcd" if cache.get("flow", key) is not None] == ["a", "c", "d"]


def test_clear_leaves_other_files(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("VADFRAME_CACHE", str(tmp_path))
    Cache().put("flow", "key", np.zeros(10))
    (tmp_path / "flow" / "thesis.txt").write_text("mine")
    assert "1 entries" in cli("cache", "info").out
    assert cli("cache", "clear").code == 0
    assert [path.name for path in tmp_path.glob("*/*")] == ["thesis.txt"]


def test_rounding_is_half_precision():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=5000) * 10.0 ** rng.uniform(-6, 3, 5000)).astype(np.float32)
    rounded, halves, widened = values.copy(), np.empty(5000, np.int16), np.empty(5000, np.float32)
    assert round_to_halves(rounded.view(np.int32), halves)
    widen_halves(halves, widened.view(np.int32))
    np.testing.assert_array_equal(widened, rounded)
    np.testing.assert_array_equal(halves.view(np.float16), rounded)
    np.testing.assert_allclose(rounded, values, rtol=2**-11, atol=2**-14)
    assert not round_to_halves(np.float32([1, np.nan]).view(np.int32), halves[:2])


NOTEBOOK = """
import numpy as np, vadframe
GAIN = {gain}
def scaled(field):
    return field * GAIN
@vadframe.register
class Mine:
    def estimate(self, frames):
        return scaled(np.ones((len(frames) - 1, *frames.shape[1:], 2), np.float32))
"""


def test_editing_a_notebook_component_invalidates_its_entries(normal, tmp_path):
    recipe = {"flow": "mine", "partition": "pooled", "features": "flow_vector", "model": "welford"}

    def flow_was_cached(gain):
        exec(NOTEBOOK.format(gain=gain), {"__name__": "__main__"})
        method = vadframe.fit(recipe, normal[:1], cache=tmp_path, jobs=2)
        return "flow" in cached_stages(method.score(normal[1]).timings)

    assert [flow_was_cached(gain) for gain in (1, 1, 2, 1)] == [False, True, False, True]


INDIRECT = """
import numpy as np, types, vadframe, helpers
def scaled(field):
    return field * {gain}
class Tool:
    def apply(self, field):
        return field * {gain}
use = {use}
@vadframe.register
class Mine:
    def estimate(self, frames):
        return {call}(np.ones((len(frames) - 1, *frames.shape[1:], 2), np.float32))
"""


@pytest.mark.parametrize(
    ("use", "call"),
    [
        ("Tool().apply", "use"),
        ("types.SimpleNamespace(step=scaled)", "use.step"),
        ("setattr(helpers, 'step', scaled)", "helpers.step"),
    ],
)
def test_code_behind_an_object_or_module_is_in_a_notebooks_hash(monkeypatch, use, call):
    def hashed(gain):
        for name in ("helpers", "notebook"):
            monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
        exec(INDIRECT.format(gain=gain, use=use, call=call), vars(sys.modules["notebook"]))
        return sources.source_digest(registry.find("flow", "mine"))

    assert hashed(2) == hashed(2) != hashed(3)


def test_a_global_changed_after_fitting_does_not_spoil_the_cache(normal, tmp_path):
    recipe = {"flow": "mine", "partition": "pooled", "features": "flow_vector", "model": "welford"}
    exec(NOTEBOOK.format(gain=1), notebook := {"__name__": "__main__"})
    method = vadframe.fit(recipe, normal[:1], cache=tmp_path)
    for gain in (5, 1):
        notebook["GAIN"] = gain
        cached, fresh = (method.score(normal[1], cache=cache) for cache in (tmp_path, False))
        np.testing.assert_array_equal(cached.scores, fresh.scores)


@pytest.mark.parametrize("edited", ["flows/mine.py", "flows/sibling.py", "constants.py"])
def test_editing_an_installed_plugin_changes_its_hash(tmp_path, edited):
    package = tmp_path / "outside"
    (package / "flows").mkdir(parents=True)
    for name in ("__init__", "constants", "unrelated", "flows/__init__", "flows/sibling"):
        (package / f"{name}.py").write_text("GAIN = 1\n")
    (package / "flows/mine.py").write_text(
        "from ..constants import GAIN\nclass Mine:\n    def estimate(self, frames): ...\n"
    )
    script = textwrap.dedent("""
        from vadframe import Component, registry, sources
        entry = registry.Entry("flow", Component("mine", "outside.flows.mine:Mine"), "outside", "1")
        print(sources.source_digest(entry))
    """)

    def hash_after(edit):
        with (package / edit).open("a") as file:
            file.write("OTHER = 2\n")
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    before = hash_after("unrelated.py")
    assert hash_after("unrelated.py") == before
    assert hash_after(edited) != before
