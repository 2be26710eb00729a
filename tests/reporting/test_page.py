import shlex
from base64 import b64decode

import cv2
import numpy as np
import pytest


def picture_in(image):
    content = b64decode(image.get_attribute("src").partition(",")[2])
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)


def choose(page, clip, frame):
    track = page.locator(".clip").filter(has_text=clip).locator(".track")
    track.evaluate("track => track.scrollIntoView({block: 'end'})")
    box = track.bounding_box()
    page.mouse.click(box["x"] + box["width"] * (frame + 0.5) / 40, box["y"] + box["height"] - 9)


@pytest.mark.parametrize("width", [1280, 360])
def test_choosing_a_point_shows_that_moment(compared, visit, width):
    page = visit(compared.folder / "report.html", width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    choose(page, compared.clip, 30)

    assert page.inner_text(".where b") == f"{compared.clip}, frame 30"
    assert page.inner_text(".where span") == "0:03.0 · labelled anomalous"
    assert page.locator(".readout li span").all_inner_texts()[1] == "3.75"
    image = page.locator(".screen img")
    differences = np.abs(compared.street.frames - picture_in(image)).mean(axis=(1, 2, 3))
    assert differences.argmin() == 30
    screen = image.bounding_box()
    assert 0 <= screen["y"] < 800 - screen["height"]

    [scored] = [c for c in compared.result.rows[0].runs[0].clips if c.clip == compared.clip]
    box = page.locator(".boxes i").bounding_box()
    middle = (box["x"] + box["width"] / 2 - screen["x"]) / screen["width"] * 120
    assert middle == pytest.approx(scored.boxes[30, ::2].mean(), abs=1)

    page.keyboard.press("ArrowLeft")
    assert page.inner_text(".where b").endswith("frame 29")


def test_names_stay_text(compared, visit):
    page = visit(compared.folder / "report.html")
    assert page.locator("#results td.pinned").first.inner_text() == compared.method
    assert page.locator(".lane span").first.inner_text() == compared.method
    assert "</script><b>bold</b>" in page.inner_text("#d1-methods")
    assert page.evaluate("window.hit") is None
    assert page.evaluate("[...document.querySelectorAll('main img')].every(i => i.naturalWidth)")

    choose(page, compared.clip, 7)
    assert shlex.split(page.inner_text(".hint code"))[3:] == [f"--frame={compared.clip}:7"]


def test_the_top_event_is_hot_where_it_happens(compared, visit):
    page = visit(compared.folder / "report.html")
    moment = page.locator("#d1-top-events .moment").first
    frame = int(moment.locator("button").get_attribute("data-frame"))
    plain, heated = map(picture_in, moment.locator("img").all())  # The other tool has no map.
    mask = cv2.resize(compared.street.masks[frame].view(np.uint8), plain.shape[1::-1])
    distance = cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3) / plain.shape[1]
    red, green, blue = np.moveaxis(heated, 2, 0)
    assert np.median(distance[red > blue + 80]) < 0.06
    red, green, blue = np.moveaxis(plain, 2, 0)
    assert np.median(distance[np.minimum(red, blue) > green + 90]) < 0.01

    moment.locator("button").click()
    assert page.inner_text(".where b") == f"{compared.clip}, frame {frame}"


def test_the_page_has_the_results_figures_and_what_was_learned(compared, visit):
    page = visit(compared.folder / "report.html")
    for row, line in zip(
        compared.result.rows, page.locator("#results tbody tr").all(), strict=True
    ):
        cells = line.locator("td").all_inner_texts()
        assert float(cells[1]) == pytest.approx(row.metrics["frame_auc"], abs=5e-4)
    assert "Frame ROC" in page.locator(".charts figcaption").all_inner_texts()
    assert "model: welford" in page.inner_text(".lessons")
