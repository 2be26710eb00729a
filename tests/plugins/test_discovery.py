"""Plugins as they lie in site-packages, met by a new process."""

import json
import os
import subprocess
import sys

import pytest

HOOK = """
from vadframe import Component, hookimpl
@hookimpl
def {hook}():
    yield Component("{name}", "{target}", requires={requires}, extra="gpu")
"""


@pytest.fixture(scope="module")
def vadframe_with_plugins(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    dis = "vadframe_plugins.flow.dis.flow:Dis"
    plugins = {
        "rival": HOOK.format(hook="vadframe_flow", name="dis", target=dis, requires=()),
        "needy": HOOK.format(hook="vadframe_flow", name="deep", target=dis, requires=["absent"]),
        "misspelt": HOOK.format(hook="vadframe_flows", name="x", target=dis, requires=()),
        "exploding": "raise RuntimeError('no licence')",
    }
    for name, source in plugins.items():
        (site / f"{name}.py").write_text(source)
        (info := site / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[vadframe]\n{name} = {name}\n")

    def run(*arguments):
        command = [sys.executable, "-m", "vadframe", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return run


def test_a_broken_plugin_is_listed_and_takes_nothing_down(vadframe_with_plugins):
    listed = json.loads(vadframe_with_plugins("plugins", "--json").stdout)
    errors = {plugin["distribution"]: plugin["error"] for plugin in listed["broken"]}
    assert errors.keys() == {"exploding", "misspelt"}
    assert "no licence" in errors["exploding"]
    assert "vadframe_flows" in errors["misspelt"]
    assert {"robust", "deep"} <= {component["name"] for component in listed["components"]}


@pytest.mark.parametrize("command", [("plugins", "exploding"), ("recipes",)])
def test_a_broken_plugin_is_named_where_its_parts_are_missed(vadframe_with_plugins, command):
    done = vadframe_with_plugins(*command)
    assert "exploding failed to load: RuntimeError: no licence" in done.stdout + done.stderr


def test_a_clash_is_an_error_only_when_chosen(vadframe_with_plugins):
    def choose(flow):
        return vadframe_with_plugins("recipes", "thesis-d1", "--set", f"flow={flow}")

    assert choose("robust").returncode == choose("rival:dis").returncode == 0
    clash = choose("dis")
    assert clash.returncode == 2
    assert "'rival:dis'" in clash.stderr
    assert "'vadframe:dis'" in clash.stderr


def test_a_missing_extra_prints_the_install_command(vadframe_with_plugins, tmp_path):
    done = vadframe_with_plugins(
        "fit", "thesis-d1", "any.mp4", "--set", "flow=deep", "--out", tmp_path / "m.vad"
    )
    assert done.returncode == 2
    assert 'pip install "needy[gpu]"' in done.stderr
