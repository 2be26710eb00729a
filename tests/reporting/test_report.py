import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import vadframe
from vadframe.registry import registered


@pytest.fixture
def copied(compared, tmp_path):
    return shutil.copytree(compared.folder, tmp_path / "out")


def test_figures_suit_a_paper_and_keep_names_as_text(compared):
    figures = compared.folder / "figures"
    assert {"lobby-roc.pdf", "lobby-timeline.svg", "lobby-top-events.pdf"} <= {
        path.name for path in figures.iterdir()
    }
    assert b"/Type3" not in (figures / "lobby-roc.pdf").read_bytes()
    texts = [*ElementTree.parse(figures / "lobby-roc.svg").getroot().itertext()]
    auc = compared.result.rows[0].metrics["frame_auc"]
    assert f"{compared.method} ({auc:.3f})" in texts


def test_a_chosen_frame_gets_its_heat_maps(compared, copied, cli):
    ran = cli("report", copied, "--frame", "2_normal:17", "--method", compared.method)
    assert (ran.code, ran.out) == (0, f"{copied / 'report.html'}\n")
    page = (copied / "report.html").read_text()
    chosen = page.partition("<h2>Chosen frames")[2].partition("</section>")[0]
    assert "2_normal, frame 17" in chosen
    assert chosen.count("data:image/jpeg") == 2
    assert "other-tool" not in chosen
    assert (copied / "figures/lobby-2_normal-frame-17.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--frame", "2_normal", "Write CLIP:N"),
        ("--frame", "2_normal:-1", "Write CLIP:N"),
        ("--frame", "2_normal:40", "its frames are 0 to 39"),
        ("--frame", "2_norml:3", "Did you mean '2_normal'"),
        ("--method", "other_tool", "Did you mean 'other-tool'"),
        ("--data", "no-such-folder", "no-such-folder"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(copied, cli, option, value, message):
    before = {path: path.read_bytes() for path in copied.rglob("*") if path.is_file()}
    ran = cli("report", copied, option, value)
    assert (ran.code, message in ran.err) == (2, True)
    assert {path: path.read_bytes() for path in copied.rglob("*") if path.is_file()} == before


def test_footage_that_has_moved(compared, copied, tmp_path):
    complete = (copied / "report.html").read_text()
    moved = compared.data.rename(tmp_path / "elsewhere")
    try:
        page = vadframe.report(copied).read_text()
        assert "moved or changed" in page
        assert '"pictures":[]' in page
        assert (copied / "report-earlier.html").read_text() == complete
        with pytest.raises(vadframe.UserError, match="--data"):
            vadframe.report(copied, frames=["2_normal:3"])
        assert vadframe.report(copied, data=[moved]).read_text() == complete
    finally:
        moved.rename(compared.data)


def test_other_footage_under_the_same_names_is_refused(compared, copied, tmp_path):
    other = shutil.copytree(compared.data, tmp_path / "other")
    shutil.copy(other / "train/walkers_1.mp4", other / "test/2_normal.mp4")
    with pytest.raises(vadframe.UserError, match="is not the footage"):
        vadframe.report(copied, data=[other])


class Sketchy(vadframe.Stage):
    def surprise(self, rows):
        return np.abs(rows.values).max(axis=1)

    def draw(self, axes):
        raise RuntimeError("out of ink")


def test_unlabelled_footage_and_a_plugin_that_cannot_draw(compared, tmp_path, visit):
    data = shutil.copytree(
        compared.data, tmp_path / "raw", ignore=shutil.ignore_patterns("labels.csv", "masks")
    )
    with registered(Sketchy, "sketchy"):
        vadframe.run("aad-motion", data, tmp_path / "out", set=["model=sketchy"], jobs=1)
    page = visit(tmp_path / "out/report.html")
    assert page.locator("h2").all_inner_texts() == ["Top events", "Timelines", "Methods"]
    assert "out of ink" in page.inner_text(".gaps")
    assert "labelled" not in page.inner_text(".where span")
    assert page.locator("#d1-top-events .moment").first.locator("img").count() == 2
