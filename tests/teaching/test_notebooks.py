"""What nbval cannot see: how the notebooks are stored, and whether a broken control is caught."""

import re
import subprocess
import sys

import nbformat
import pytest

from mlkit.teaching import lab, stored

STORED = [p for p in lab.shipped() if p.suffix == ".ipynb" and p.parent.name != "exercises"]


def faults(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    checks = {
        "not run in order": [c.execution_count for c in cells] != list(range(1, len(cells) + 1)),
        "shows a warning": any(
            o.output_type == "error" or o.get("name") == "stderr" for o in outputs
        ),
        "holds a widget": "widgets" in notebook.metadata
        or any(stored.WIDGET in o.get("data", {}) for o in outputs),
        "hides from nbval": any(
            re.search("nbval|raises-exception", c.source + str(c.metadata), re.I) for c in cells
        ),
    }
    return [fault for fault, found in checks.items() if found]


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_from_one_clean_run(path):
    assert not faults(nbformat.read(path, 4))
    assert path.stat().st_size < 1.5e6


@pytest.mark.parametrize(
    "path", [p for p in lab.shipped() if p.suffix == ".ipynb"], ids=lambda p: p.stem
)
def test_links_between_notebooks_work(path):
    text = "".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)", text)
    assert not [link for link in links if not (path.parent / link).exists()]


def write(path, *sources):
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)]), path)
    return path


def test_refreshing_is_repeatable_and_faults_are_seen(tmp_path):
    live = "import mlkit; mlkit.explore(lambda ax, k=1: ax.plot([k]), k=[0, 1])"
    run = "_ = mlkit.compare(mlkit.simulate.linear(30, 5).study, 'ridge', repeats=1)"
    path = write(
        tmp_path / "a.ipynb",
        live,
        run,
        "import warnings; warnings.warn_explicit('x', UserWarning, 'f', 1)",
    )
    assert faults(nbformat.read(path, 4)) == ["not run in order"]
    stored.refresh(path)
    first, notebook = path.read_bytes(), nbformat.read(path, 4)
    assert faults(notebook) == ["shows a warning"]
    assert "image/png" in notebook.cells[0].outputs[0].data and not notebook.cells[1].outputs
    stored.refresh(path)
    assert path.read_bytes() == first


def test_a_control_that_fails_at_an_extreme_fails_its_cell(tmp_path):
    path = write(
        tmp_path / "a.ipynb", "import mlkit; mlkit.explore(lambda ax, k=1: 1 / k, k=[0, 1])"
    )
    before = path.read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "mlkit", "refresh", path], capture_output=True, text=True
    )
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert path.read_bytes() == before
