"""What befalls an appendix's folder: editors, git, other machines, forgers and later releases."""

import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode, b64encode
from io import BytesIO
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from sklearn.metrics import confusion_matrix

import mlkit
from mlkit import appendix, plots
from mlkit.appendix import folder, provenance, results, verifying
from mlkit.appendix.text import sections
from mlkit.cli import main
from mlkit.io.config import Plan

TOML = """
title = "Aged ≥ 50"
metadata = "samples.csv"
target = "status"
positive = "ill"
group = false
models = ["ridge"]
folds = 3
repeats = 2
permutations = 0
tables.genes.path = "genes.csv"
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    place, ill = tmp_path_factory.mktemp("study"), np.arange(40) % 2
    ids = pd.Index([f"s{k}" for k in range(40)], name="id")
    genes = np.random.default_rng(0).normal(size=(40, 3)) + ill[:, None]
    pd.DataFrame(genes, ids, list("abc")).to_csv(place / "genes.csv")
    pd.DataFrame({"status": np.where(ill, "ill", "well")}, ids).to_csv(place / "samples.csv")
    (place / "study.toml").write_text(TOML, "utf8")
    appendix.build(place / "study.toml", place / "out")
    return place


@pytest.fixture
def out(made, tmp_path, monkeypatch):
    """A copy of the appendix, beside its study, that `verify` need neither fit nor set again."""
    monkeypatch.setattr("mlkit.appendix.folder.analyse", lambda *_: appendix.read(made / "out"))
    monkeypatch.setattr(verifying, "write_pages", lambda _, to: shutil.copytree(made / "out", to))
    return shutil.copytree(made, tmp_path / "copy") / "out"


@pytest.fixture
def released():
    if "MLKIT_SHARED" not in os.environ:
        pytest.skip("MLKIT_SHARED does not name a folder with an appendix from release 0.2.0")
    return Path(os.environ["MLKIT_SHARED"], "released/format-1/appendix")


def rebuild(out):
    return appendix.build(out.parent / "study.toml", out)


def reseal(out, change=lambda manifest: None):
    manifest = json.loads((out / "manifest.json").read_bytes())
    manifest["files"] = {name: provenance.checksum(out / name) for name in manifest["files"]}
    change(manifest)
    (out / "manifest.json").write_text(json.dumps(manifest | {"checksum": results.seal(manifest)}))


def save(out, change):
    """Change the notebook, and save it with the marks that JupyterLab leaves."""
    notebook = nbformat.read(out / "appendix.ipynb", 4)
    change(notebook.cells)
    notebook.metadata.language_info["version"] = "3.12.1"
    notebook.cells[1].metadata["scrolled"] = True
    nbformat.write(notebook, out / "appendix.ipynb")


def scribbled(picture):
    image, buffer = Image.open(BytesIO(b64decode(picture))), BytesIO()
    ImageDraw.Draw(image).text((300, 100), "0.999", fill="black")
    image.save(buffer, "png")
    return b64encode(buffer.getvalue()).decode()


def other_figure(cells):
    data = next(o.data for c in cells for o in c.get("outputs", []) if "image/png" in o.data)
    data["image/png"] = scribbled(data["image/png"])


def reworded(cells):
    cells[2].source = "## The model had an AUC of 0.999"


def other_code(cells):
    cells[1].source += "\nresults.summary['score'] = 0.999"


def printed(cells):
    cells[3].outputs.append(nbformat.v4.new_output("stream", text="AUC 0.999"))


def hidden(cells):
    data = cells[3].outputs[0].data
    data["text/html"] = data["text/html"].replace("<p>", "<p hidden>")


def dropped(cells):
    del cells[4]


@pytest.mark.parametrize("change", [other_figure, reworded, other_code, printed, hidden, dropped])
def test_an_altered_notebook_fails_and_is_kept(out, change):
    save(out, change)
    assert "appendix.ipynb has been changed: " in appendix.verify(out).faults[0]
    with pytest.raises(mlkit.InputError, match="your own files or edits .appendix.ipynb"):
        rebuild(out)


def test_other_figures_and_references_fail_even_if_the_checksums_are_redone(out):
    save(out, other_figure)
    page, bib = (out / "appendix.html").read_text("utf8"), out / "appendix.bib"
    page = re.sub('(?<=base64,)[^"]+', lambda found: scribbled(found[0]), page)
    (out / "appendix.html").write_text(page, "utf8")
    bib.write_text(bib.read_text("utf8").replace("1982", "2028"), "utf8")
    reseal(out)
    faults = appendix.verify(out).faults
    assert [fault.split()[0] for fault in faults] == [
        f"appendix.{e}" for e in ("bib", "html", "ipynb")
    ]
    assert "Figure 1" in faults[1] and "Figure 1" in faults[2]


def test_viewing_and_saving_are_not_edits(out, made):
    save(out, lambda cells: cells.append(nbformat.v4.new_code_cell("")))
    for place in (out, out / "results"):
        (place / ".ipynb_checkpoints").mkdir()
        (place / ".ipynb_checkpoints/a-checkpoint.csv").write_text("a copy")
        (place / "._summary.csv").touch()
    assert appendix.verify(out)
    rebuild(out)
    assert (out / "appendix.ipynb").read_bytes() == (made / "out/appendix.ipynb").read_bytes()


def test_an_added_cell_verifies_and_is_kept(out):
    save(out, lambda cells: cells.insert(3, nbformat.v4.new_markdown_cell("Mine")))
    verdict = appendix.verify(out)
    assert verdict and "the 1 that someone added" in repr(verdict)
    with pytest.raises(mlkit.InputError, match="appendix.ipynb"):
        rebuild(out)


def test_the_authors_own_word_to_git_is_kept(out):
    (out / ".gitattributes").write_text("*.pdf filter=lfs\n")
    with pytest.raises(mlkit.InputError, match="gitattributes"):
        rebuild(out)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("protected", [True, False])
def test_a_clone_on_windows_verifies(out, tmp_path, protected):
    if not protected:
        (out / ".gitattributes").unlink()
    git = ["git", "-c", "core.autocrlf=true"]
    for command in (["init"], ["add", "."], ["checkout-index", "-a", f"--prefix={tmp_path}/new/"]):
        subprocess.run([*git, *command], cwd=out.parent, check=True, capture_output=True)
    clone = tmp_path / "new/out"
    assert (b"\r\n" in (clone / "appendix.tex").read_bytes()) != protected
    verdict = appendix.verify(clone)
    assert "In input genes.csv, only the line endings were converted" in repr(verdict)
    assert ("appendix.bib" in repr(verdict)) != protected
    assert not [
        f for f in verdict.faults if protected or ".pdf has been changed: its line" not in f
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.pop("versions"),
        lambda manifest: manifest.pop("inputs"),
        lambda manifest: manifest.pop("settings"),
        lambda manifest: manifest["inputs"].pop("files"),
        lambda manifest: manifest["tables"]["summary"].pop("text"),
        lambda manifest: manifest.update(versions=[]),
    ],
)
def test_a_damaged_manifest_is_named(out, capsys, change):
    reseal(out, change)
    assert main(["verify", str(out)]) == 2
    assert "manifest.json" in capsys.readouterr().err


def test_an_edited_manifest_fails_before_it_is_used(out):
    manifest = json.loads((out / "manifest.json").read_bytes())
    del manifest["study"]["classes"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert appendix.verify(out).faults == ["manifest.json has been changed."]


def test_ctrl_c_at_the_notebook_leaves_the_old_appendix(out, monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("mlkit.appendix.renderers.web.displays", interrupted)
    before = sorted(out.parent.rglob("*"))
    assert main(["appendix", str(out.parent / "study.toml"), "-o", str(out)]) == 130
    assert sorted(out.parent.rglob("*")) == before and not folder.changed(out)


def test_a_long_tmpdir_and_a_cp1252_console(out, tmp_path):
    (long := tmp_path / ("x" * 95)).mkdir()
    env = os.environ | {"TMPDIR": str(long), "PYTHONIOENCODING": "cp1252"}
    for command in (["appendix", "study.toml", "-o", "new"], ["check", "study.toml"]):
        command = [sys.executable, "-m", "mlkit", *command]
        done = subprocess.run(command, cwd=out.parent, env=env, capture_output=True, check=True)
    assert rb"Aged \u2265 50" in done.stdout and (out.parent / "new/appendix.ipynb").exists()


def test_a_study_on_another_drive(out, monkeypatch):
    def no_path(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patched:
        patched.setattr(os.path, "relpath", no_path)
        assert rebuild(out).manifest["inputs"]["study"] == "study.toml"
    with pytest.raises(mlkit.InputError, match="--study"):
        appendix.verify(out)
    assert appendix.verify(out, out.parent / "study.toml")


def test_results_that_were_never_stored_can_be_shown(made, monkeypatch):
    shown = []
    monkeypatch.setattr(
        "mlkit.appendix.renderers.web.display", lambda data, **_: shown.append(data)
    )
    plan = Plan(models=["ridge"], folds=3, repeats=1, permutations=0)
    found = appendix.analyse(mlkit.read_study(made / "study.toml"), plan)
    appendix.show(found)
    text = "".join(data.get("text/html", "") for data in shown)
    assert f"{found.summary.loc['ridge', 'score']:.3f}" in text and "<h2>Methods" in text
    with pytest.raises(mlkit.InputError, match="appendix.read"):
        appendix.show(found.summary, "Summary")


def test_stored_results_give_a_confusion_matrix(made):
    found = appendix.read(made / "out")
    rows = found.predictions.query("model == 'ridge'")
    expected = confusion_matrix(rows["truth"], rows["predicted"], labels=found.study.classes) / 2
    ax = plots.confusion(found, ax=Figure().subplots())
    assert [text.get_text() for text in ax.texts] == [f"{n:.0f}" for n in expected.flat]
    with pytest.raises(mlkit.InputError, match="compare"):
        plots.tuning(found)


def test_an_appendix_of_format_1_opens_whole(released, tmp_path):
    found = appendix.read(released)
    assert set(found.tables) == {path.stem for path in (released / "results").iterdir()}
    assert not folder.changed(released)
    folder.write(found, tmp_path / "again")
    old, new = ((p / "appendix.html").read_text("utf8") for p in (released, tmp_path / "again"))
    assert set(re.findall(r"\b0\.\d{3}\b", old)) <= set(re.findall(r"\b0\.\d{3}\b", new))
    assert old.count("<img") <= new.count("<img") and old.count("<table") <= new.count("<table")
    asked = re.findall(r'results, \\"([^\\]+)', (released / "appendix.ipynb").read_text("utf8"))
    assert asked == ["Title", *sections.document(found).sections, "References"]


def test_a_notebook_of_format_1_may_be_saved_but_not_altered(released, tmp_path):
    out = shutil.copytree(released, tmp_path / "out", copy_function=shutil.copyfile)
    save(out, lambda cells: None)
    assert not folder.changed(out)
    save(out, other_figure)
    assert folder.changed(out) == ["appendix.ipynb"]


def test_verify_refers_format_1_to_the_release_that_made_it(out, capsys):
    reseal(out, lambda manifest: manifest.update(format=1))
    assert main(["verify", str(out)]) == 2
    assert "Verify it with mlkit 0.2.0" in capsys.readouterr().err
