"""A site of one small lesson, built as the real one is, and read in Chromium with no network."""

import os
import shutil
import subprocess
import sys
from base64 import b64decode
from io import BytesIO
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image
from pypdf import PdfReader

from mlkit.plots.live import LiveFigure
from mlkit.teaching import lab, stored

pptx = pytest.importorskip("pptx", reason="needs the site's tools: uv sync --group site")
playwright = pytest.importorskip("playwright.sync_api")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DRAW = """\
import mlkit

def draw(ax, slope=2, shade="red", grid=False):
    ax.plot([0, 1], [0, slope], color=shade)
    ax.set_ylim(0, 3)
    ax.grid(grid)
"""
ALT = 'A line that rises, "steeply" & <straight>.'
FOLDED = {"alt": ALT, "tags": ["hide-input"]}
LONG = " + ".join(f"x_{{{k}}}" for k in range(14))
CELLS = [
    new_markdown_cell("# 7. Lines\n\nSee the [glossary](../docs/glossary.md). **Is it steep?**"),
    new_code_cell(DRAW),
    new_markdown_cell(
        f"## Slopes\n\nFirst a sum, in $\\gamma$:\n\n$$\\sqrt{{\\bar A \\odot B}} = {LONG}$$\n\n"
        "**Predict, then move.** Which slope is steepest?"
    ),
    new_code_cell(
        'mlkit.explore(draw, slope=[1, 2, 3], shade=["red", "blue"], grid=False)', metadata=FOLDED
    ),
    new_markdown_cell("<details><summary>Show the answer</summary>\n\nThe third.\n\n</details>"),
    new_markdown_cell("### Optional: proof\n\n$$a = b$$\n\n## On trial: lines bend\n\nWe look."),
    new_code_cell("import pandas as pd\npd.DataFrame({'bend': [0.125]})"),
    new_markdown_cell("**Verdict: false.** They do not."),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, docs = tmp_path_factory.mktemp("source"), lab.ROOT / "docs"
    (source / "docs").mkdir()
    (source / "notebooks/exercises").mkdir(parents=True)
    front = (docs / "index.md").read_text("utf8").partition("## Get the course")[2]
    front = front.partition("[Install and run]")[0]
    contents = "```{toctree}\n:glob:\n\n*\n../notebooks/**\n```"
    (source / "docs/index.md").write_text(f"# Kit\n\n## Get the course{front}\n{contents}", "utf8")
    (source / "docs/glossary.md").write_text("# Glossary\n\nSlope: rise over run.")
    exercise = new_notebook(cells=[new_markdown_cell("# Set 7"), new_code_cell("answer = ...")])
    for name, notebook in [("07_a", new_notebook(cells=CELLS)), ("exercises/07_a", exercise)]:
        nbformat.write(notebook, source / f"notebooks/{name}.ipynb")
        stored.refresh(source / f"notebooks/{name}.ipynb")
    command = [sys.executable, "-m", "sphinx", "-M", "html", source, source / "_site", "-c", docs]
    env = os.environ | {"MLKIT_REPOSITORY": "https://github.com/me/kit"}
    subprocess.run([*command, "-W", "-q"], env=env, check=True)
    return source / "_site/html"


@pytest.fixture
def phone(site):
    """The lesson's page, and the addresses that it has asked for. Every one must load."""
    if not BROWSER:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(
            offline=True, has_touch=True, viewport={"width": 375, "height": 700}
        )
        asked, faults = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on("pageerror", faults.append)
        page.goto((site / "notebooks/07_a.html").as_uri())
        yield SimpleNamespace(page=page, asked=asked)
        assert not faults


def pixels(picture):
    return np.asarray(Image.open(BytesIO(picture)).convert("RGB"))


def test_the_controls_show_what_the_notebook_would_draw(site, phone):
    page, image = phone.page, phone.page.locator(".live img")
    assert image.get_attribute("alt") == ALT and sum(".webp" in url for url in phone.asked) == 1
    before = image.screenshot()
    slider = page.get_by_role("slider", name="slope")
    slider.press("ArrowRight")
    assert slider.get_attribute("aria-valuetext") == "3"
    image.evaluate("image => image.decode()")
    assert image.screenshot() != before
    slider.tap(position={"x": 3, "y": 20})
    page.get_by_role("combobox", name="shade").press("ArrowDown")
    image.evaluate("image => image.decode()")
    page.get_by_role("checkbox", name="grid").tap()
    image.evaluate("image => image.decode()")
    assert "slope = 1, shade = blue, grid = True" in image.get_attribute("alt")
    settings = ", ".join(["slope=[1]", "shade=['blue']", "grid=[True]"])
    check = new_notebook(cells=[new_code_cell(f"{DRAW}mlkit.explore(draw, {settings})")])
    stored.execute(check, site)
    expected = pixels(b64decode(check.cells[0].outputs[0].data["image/png"]))
    shown = pixels((site / "notebooks" / image.get_attribute("src")).read_bytes())
    assert (shown == expected).all()


def test_a_downloaded_notebook_runs(phone, tmp_path):
    with phone.page.expect_download() as download:
        phone.page.get_by_role("link", name="Download").click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    stored.refresh(path)
    assert path.name == "07_a.ipynb" and "Live figure: slope=2" in path.read_text("utf8")


def test_a_phone_has_fonts_scrolling_formulae_and_large_figures(phone):
    page = phone.page
    page.wait_for_selector("div.math mjx-sqrt")
    page.wait_for_function("[...document.fonts].some(font => font.status === 'loaded')")
    assert page.locator("div.math").first.evaluate("box => box.scrollWidth > box.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert not page.get_by_text("explore").is_visible()
    page.locator(".live img").tap()
    assert page.locator("dialog img").bounding_box()["width"] > 600
    page.get_by_role("button", name="Close").tap()
    assert not page.locator("dialog").is_visible()


def test_pages_lead_to_binder_and_to_the_course(site):
    for name in ("07_a", "exercises/07_a"):
        page, path = (site / f"notebooks/{name}.html").read_text("utf8"), name.replace("/", "%2F")
        assert f"gh/me/kit/HEAD?urlpath=lab%2Ftree%2Fnotebooks%2F{path}.ipynb" in page
        assert (site / f"notebooks/{name}.ipynb").exists()
    [wheel] = site.glob("*.whl")
    assert f'href="../{wheel.name}"' in (site / "docs/index.html").read_text("utf8")


def test_the_book_has_its_answers_at_the_back(site):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(site / "mlkit.pdf").pages]
    _, contents, *lesson, answers, glossary = pages
    lesson = " ".join(lesson)
    assert "7. Lines" in contents and f"Figure 7.1. {ALT}" in lesson and "0.125" in lesson
    assert f"Answer 7.1 is on page {len(pages) - 1}" in lesson and "The third" not in lesson
    assert "def draw" in lesson and "explore" not in lesson
    assert "The third" in answers and "rise over run" in glossary


def test_the_deck_has_the_lessons_parts_and_its_prose_as_notes(site):
    slides = list(pptx.Presentation(site / "notebooks/07_a.pptx").slides)
    titles = [slide.shapes.title.text for slide in slides]
    trial = ["On trial", *["On trial: lines bend"] * 2]
    assert titles == ["7. Lines", "7. Lines", "Slopes", "Predict", "Slopes", "Answer", *trial]
    equation, prompt, figure, answer, _, table, _ = (slide.shapes[1] for slide in slides[2:])
    assert "First a sum, in γ" in slides[2].notes_slide.notes_text_frame.text
    assert (prompt.text, answer.text) == ("Which slope is steepest?", "The third.")
    assert "\\bar A" in equation._element.xpath(".//@descr")[0]
    assert ALT in figure._element.xpath(".//@descr")[0] and table.table.cell(1, 1).text == "0.125"


def test_a_large_grid_is_thinned_but_keeps_its_ends_and_start(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(lab.ROOT / "docs")
    from publishing import recording

    monkeypatch.setattr(recording, "MOST_FRAMES", 12)
    controls = {"a": (0.0, 1.0, 0.05), "b": ["x", "y"]}
    figure = LiveFigure(lambda ax, a=0.35, b="y": ax.set_title(f"{a} {b}"), controls, 1, (2, 2))
    found = recording.record(figure, tmp_path)
    a, b = found["controls"]
    assert (a["labels"][0], a["labels"][a["start"]], a["labels"][-1]) == ("0", "0.35", "1")
    assert (b["labels"], b["start"]) == (["x", "y"], 1)
    assert len(set(found["frames"])) == 2 * len(a["labels"]) <= 12
