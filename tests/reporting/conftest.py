import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import vadframe
from vadframe.street import write_dataset

CLIP = "<img src=x onerror=window.hit=1> it's $a_$ & 50%"
METHOD = "_<script>window.hit=1 $\\nope$ {{7*7}}"


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """A recipe and another tool's scores, with awkward names. The lawn is crossed in `clip`."""
    root = tmp_path_factory.mktemp("compared")
    data = root / "lobby"
    sizes = {"train": 3, "train_seconds": 4, "test_seconds": 4, "width": 120}
    streets = write_dataset(data, events=["off_path", None], masks=True, **sizes)
    street = streets["1_off_path"]
    (data / "test/1_off_path.mp4").rename(data / f"test/{CLIP}.mp4")
    (data / "masks/1_off_path").rename(data / "masks" / CLIP)
    labels = data / "labels.csv"
    labels.write_text(labels.read_text().replace("1_off_path", CLIP))

    recipe = root / f"{METHOD}.yaml"
    recipe.write_text("extends: aad-motion\ndescription: </script><b>bold</b>\nalarm: {rate: 0.05}")
    outside = root / "other-tool"
    outside.mkdir()
    np.save(outside / f"{CLIP}.npy", np.arange(40) / 8)
    np.save(outside / "2_normal.npy", np.arange(40) % 4 / 2)
    result = vadframe.compare([recipe, outside], data, root / "out", jobs=1)
    return SimpleNamespace(
        folder=root / "out", data=data, result=result, street=street, clip=CLIP, method=METHOD
    )


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page from disk, and fails the test on any script error or request beyond the file."""
    faults, context = [], browser.new_context(offline=True)

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults
