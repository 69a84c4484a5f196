"""`mlkit lab` in a real browser."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from io import BytesIO

import nbformat
import numpy as np
import pytest
from PIL import Image

from mlkit import appendix
from mlkit.teaching import lab

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH")
QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
LIVE = "import mlkit\nmlkit.explore(lambda ax, k=1: ax.plot([0, k, 1]), k=[1, 2, 3])"
MENU = "import mlkit\nmlkit.explore(lambda ax, word: ax.set_title(word), word=['a', 'b', 'c'])"
BAR = "_ = mlkit.compare(mlkit.simulate.linear(40, 5).study, 'ridge')\nprint('finished')"


def wait_for(find, what):
    for _ in range(900):
        if found := find():
            return found
        time.sleep(0.1)
    pytest.fail(f"Gave up waiting for {what}.")


@contextmanager
def server(home, copy=True):
    """Start `mlkit lab` with settings of its own, and yield what it says of itself."""
    places = ["CONFIG", "DATA", "RUNTIME"]
    env = os.environ | {f"JUPYTER_{place}_DIR": str(home / place) for place in places}
    offline = ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    never = "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    command = [
        sys.executable,
        "-m",
        "mlkit",
        "lab",
        *[home / "course"] * copy,
        "--no-browser",
        *offline,
        never,
    ]
    with subprocess.Popen(command, env=env) as process:
        try:
            file = home / "RUNTIME" / f"jpserver-{process.pid}.json"
            yield json.loads(wait_for(lambda: file.exists() and file.read_text(), "the server"))
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def run_all(page):
    page.click(".lm-MenuBar-itemLabel:text-is('Run')")
    page.click(".lm-Menu-itemLabel:text-is('Run All Cells')")


def try_the_slider(page):
    image = page.locator("img.widget-image").first
    before = image.screenshot()
    page.locator(".noUi-handle").press("ArrowRight")
    wait_for(lambda: image.screenshot() != before, "the slider's figure to change")


def try_the_menu(page):
    """It must take the arrow keys, and its own arrow must show in the dark theme."""
    menu, image = page.locator(".widget-dropdown select"), page.locator("img.widget-image").last
    pixels = np.asarray(Image.open(BytesIO(menu.screenshot())).convert("L"))
    corner = pixels[5:-5, -22:-3]
    assert np.median(corner) < 80 and corner.max() > 180
    before = image.get_attribute("src")
    menu.focus()
    for key, word in [("ArrowDown", "b"), ("ArrowDown", "c"), ("ArrowUp", "b")]:
        page.keyboard.press(key)
        playwright.expect(menu).to_have_value(word)
    wait_for(lambda: image.get_attribute("src") != before, "the menu's figure to change")


def test_controls_are_live_and_leave_pictures(page, tmp_path):
    theme = tmp_path / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    theme.mkdir(parents=True)
    (theme / "themes.jupyterlab-settings").write_text('{"theme": "JupyterLab Dark"}')
    path = tmp_path / "course" / "live.ipynb"
    path.parent.mkdir()
    cells = [nbformat.v4.new_code_cell(source) for source in (LIVE, MENU, BAR)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
    page.set_viewport_size({"width": 1280, "height": 1600})
    with server(tmp_path) as about:
        assert about["token"] and about["hostname"] == "localhost"
        page.goto(f"{about['url']}lab/tree/live.ipynb?token={about['token']}")
        page.wait_for_selector(".jp-StatusBar-TextItem:has-text('Idle')")
        run_all(page)
        page.wait_for_selector(".jp-OutputArea-output:has-text('finished')")
        try_the_slider(page)
        try_the_menu(page)
        page.keyboard.press("Control+s")
        wait_for(lambda: "finished\\n" in path.read_text(), "the notebook to be saved")
        page.goto("about:blank")
    assert [shown.get("text") for shown in nbformat.read(path, 4).cells[2].outputs] == [
        "finished\n"
    ]
    with server(tmp_path) as about:
        page.goto(f"{about['url']}lab/tree/live.ipynb?token={about['token']}")
        page.wait_for_selector(".jp-Notebook:visible .jp-RenderedImage img[src^='data:image/png']")
        assert not page.get_by_text("model not found").count()


def test_an_appendix_can_be_built_again_after_it_was_opened_run_and_saved(page, tmp_path):
    study, out = lab.NOTEBOOKS / "example_study/study.toml", tmp_path / "course/out"
    draft = {"models": ["gp_mkl"], "folds": 3, "repeats": 1, "permutations": 0}
    appendix.build(study, out, **draft)
    written = (out / "appendix.ipynb").read_bytes()
    with server(tmp_path) as about:
        page.goto(f"{about['url']}lab/tree/out/appendix.pdf?token={about['token']}")
        wait_for(lambda: list(out.glob(".ipynb_checkpoints/*.pdf")), "a checkpoint")
        page.goto(f"{about['url']}lab/tree/out/appendix.ipynb?reset")
        page.wait_for_selector(".jp-StatusBar-TextItem:has-text('Idle')")
        page.locator(".jp-CodeCell .jp-InputPrompt").first.click()
        page.keyboard.press("Control+Enter")
        page.wait_for_selector(".jp-InputPrompt:has-text('[*]')", state="detached")
        run_all(page)

        def saved_after_the_run():
            page.keyboard.press("Control+s")
            page.wait_for_timeout(500)
            last = written.count(b'"cell_type": "code"') + 1
            return (out / "appendix.ipynb").read_text().count(f'"execution_count": {last},') == 2

        wait_for(saved_after_the_run, "the notebook to be run and saved")
        page.goto("about:blank")
    assert appendix.verify(out)
    appendix.build(study, out, **draft)
    assert (out / "appendix.ipynb").read_bytes() == written


@pytest.mark.parametrize("copy", [True, False], ids=["copy", "clone"])
def test_a_lessons_link_opens_the_manual_as_a_page(page, tmp_path, copy):
    with server(tmp_path, copy) as about:
        page.goto(f"{about['url']}?token={about['token']}")
        page.wait_for_selector(".lm-TabBar-tab:has-text('00_start_here')")
        page.locator(".jp-Notebook:visible a[href*='docs/data.md']").first.click()
        page.wait_for_selector(".jp-MarkdownViewer:visible td:has-text('airway')")
        page.goto("about:blank")
