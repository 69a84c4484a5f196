import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import nbformat
import pytest
import yaml
from joblib.externals.loky.process_executor import TerminatedWorkerError
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from mlkit import cli
from mlkit.appendix import provenance
from mlkit.teaching import lab


def test_imports_point_down_the_layers(root):
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and " 0 broken" in done.stdout, done.stdout


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mlkit", "--help"],
        capture_output=True,
        text=True,
    )
    assert "lab" in done.stdout and done.returncode == 0
    assert not [name for name in ("sklearn", "pandas", "matplotlib") if name in done.stderr]


def test_binder_has_the_same_environment(root):
    assert (root / "binder/environment.yml").read_text() == (root / "environment.yml").read_text()


def test_conda_and_uv_ask_for_the_same_versions(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    wanted = {r.name: r.specifier for r in map(Requirement, project["dependencies"])}
    _python, *conda, pip = yaml.safe_load((root / "environment.yml").read_text())["dependencies"]
    asked = {
        r.name.removesuffix("-base"): r.specifier for r in map(Requirement, conda + pip["pip"])
    }
    assert all(asked[name] == wanted[name] for name in set(asked) & set(wanted))
    for name in ("matplotlib", "pandas", "scikit-learn"):
        major, minor = re.search(r">=(\d+)\.(\d+)", str(asked[name])).groups()
        assert f"{major}.{int(minor) + 1}" not in asked[name]


def test_the_same_pythons_are_promised_and_tested(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    pythons = list(SpecifierSet(project["requires-python"]).filter(f"3.{k}" for k in range(30)))
    assert f"Python {pythons[0]} to {pythons[-1]}" in (root / "README.md").read_text("utf8")
    assert f"in {' '.join(pythons)};" in (root / ".ci/run").read_text()


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ("--port 8890", None, "--port 8890"),
        ("--port=8890 mine", "mine", "--port=8890"),
        ("--no-browser mine --ip 127.0.0.1", "mine", "--no-browser --ip 127.0.0.1"),
        ("mine --ServerApp.port 8890 -y", "mine", "--ServerApp.port 8890 -y"),
    ],
)
def test_an_options_value_is_not_a_folder(monkeypatch, words, folder, options):
    launched = []
    monkeypatch.setattr(lab, "launch", lambda *given: launched.append(given))
    assert cli.main(["lab", *words.split()]) == 0
    assert launched == [(folder and Path(folder), options.split())]


def lose_a_worker():
    """Raise what joblib does when the system kills one of its workers."""
    raise TerminatedWorkerError("A worker process was unexpectedly terminated.")


@pytest.mark.parametrize("work", [lambda: bytearray(2**60), lose_a_worker])
def test_lack_of_memory_is_said_in_a_line(monkeypatch, capsys, work):
    monkeypatch.setattr("mlkit.appendix.folder.build", lambda *_: work())
    assert cli.main(["appendix", "airway"]) == 2
    assert "memory ran out" in capsys.readouterr().err


def refreshing(place, source, **env):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbformat.write(notebook, place / "a.ipynb")
    command = [sys.executable, "-m", "mlkit", "refresh", "a.ipynb"]
    return subprocess.Popen(
        command, cwd=place, env=os.environ | env, stderr=subprocess.PIPE, text=True
    )


def test_refresh_works_with_a_long_tmpdir(tmp_path):
    (long := tmp_path / ("x" * 95)).mkdir()
    with refreshing(tmp_path, "6 * 7", TMPDIR=str(long)) as process:
        assert process.wait() == 0
    assert nbformat.read(tmp_path / "a.ipynb", 4).cells[0].outputs[0].data["text/plain"] == "42"


def test_refresh_says_that_a_kernel_died(tmp_path):
    with refreshing(tmp_path, "import os; os._exit(9)") as process:
        said = process.communicate()[1]
    assert process.returncode == 1 and "kernel died" in said and "Traceback" not in said


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_refresh_quietly(tmp_path, request):
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with refreshing(tmp_path, "import time; open('started', 'w'); time.sleep(60)") as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert (process.returncode, said) == (130, "mlkit: interrupted.\n")
    assert nbformat.read(tmp_path / "a.ipynb", 4).cells[0].execution_count is None


def dead_links(folder):
    pages = [path for path in folder.rglob("*") if path.suffix in (".md", ".ipynb")]
    link = r"\]\((?!https?:|#)([^)#\s]+\.\w+)"
    links = [(page, to) for page in pages for to in re.findall(link, page.read_text("utf8"))]
    assert any(to.endswith("docs/glossary.md") for _, to in links)
    targets = {(page.name, to): (page.parent / to).resolve() for page, to in links}
    return [key for key, to in targets.items() if not (to.exists() and to.is_relative_to(folder))]


def test_every_link_works_in_a_copy(tmp_path):
    lab.copy_notebooks(tmp_path)
    assert not dead_links(tmp_path) and (tmp_path / lab.FIRST).exists()


def test_a_wheel_has_the_manual_and_the_same_code(root, tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    [wheel] = builders.WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, tmp_path / "unpacked", "zip")
    script = (
        "from mlkit.teaching import lab; from mlkit.appendix import provenance;"
        "assert lab.INSTALLED; lab.arguments(None, []); print(provenance.versions()['mlkit code'])"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path / "unpacked")}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env, text=True)
    assert not dead_links(tmp_path / "mlkit-notebooks")
    assert said.split()[-1] == provenance.versions()["mlkit code"]
    assert list(tmp_path.glob("unpacked/*.data/data/share/jupyter/lab/settings/overrides.d/*"))


def test_copying_never_overwrites(tmp_path):
    (tmp_path / lab.FIRST).write_text("mine")
    copied = lab.copy_notebooks(tmp_path)
    assert (tmp_path / lab.FIRST).read_text() == "mine"
    assert len(copied) == len(lab.places()) - 1 and not lab.copy_notebooks(tmp_path)


@pytest.mark.parametrize(
    "command",
    [["check", "no-such.toml"], ["lab", __file__], ["lab", "my", "course"], ["refresh", __file__]],
)
def test_bad_input_exits_with_two(command, capsys):
    assert cli.main(command) == 2
    assert command[1] in capsys.readouterr().err
