"""`mlkit course`, and marking with real nbgrader. MLKIT_ALL_SETS=1 marks every set, not one."""

import os
import pickle
import re
import subprocess
import sys
import sysconfig
from urllib.parse import parse_qs, unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest

import mlkit
from mlkit import cli
from mlkit.exercises import Checker, Function
from mlkit.exercises.copies import students_copy
from mlkit.teaching import course, lab

MARKED = course.sets() if os.environ.get("MLKIT_ALL_SETS") else course.sets()[2:3]


def nbgrader(folder, *args):
    """Run nbgrader as if this environment were activated, since it calls alembic by name."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command, env = [sys.executable, "-m", "nbgrader", *args], os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def by_name(notebook):
    return {c.metadata.nbgrader.grade_id: c for c in notebook.cells if "nbgrader" in c.metadata}


def replaying(name, question):
    """Return a cell that satisfies the visible check by reciting its answers."""
    rngs = map(np.random.default_rng, range(question.tries))
    seen = pickle.dumps([question.right(*question.inputs(rng)) for rng in rngs])
    return (
        f"import itertools, pickle\n{name}_seen = itertools.cycle(pickle.loads({seen!r}))\n"
        f"def {name}(*args):\n    return next({name}_seen)"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course") / "Ann's course"
    assert cli.main(["course", str(folder)]) == 0
    nbgrader(folder, "generate_assignment", "*")
    return folder


@pytest.mark.parametrize("path", course.sets(), ids=lambda path: path.stem)
def test_the_release_is_the_students_copy_and_its_links_work(folder, path):
    place = folder / "release" / path.stem
    released = nbformat.read(place / path.name, 4).cells
    assert [c.source for c in released] == [c.source for c in students_copy(path).cells]
    assert not any(cell.get("outputs") for cell in released)
    links = re.findall(r"\]\((?!http)([^)#]+\.\w+)", "\n".join(c.source for c in released))
    assert links and all((place / link).exists() for link in links)
    assert not (folder / "release" / "solutions").exists()


def test_the_released_lessons_links_work(folder):
    release = folder / "release"
    targets = {
        (path.parent / link).resolve()
        for path in release.rglob("*.ipynb")
        for link in re.findall(r"\]\((?!http)([\w./]+\.\w+)[#)]", path.read_text("utf8"))
    }
    assert {release / path.stem / path.name for path in course.sets()} <= targets
    assert not [target for target in targets if not target.exists()]


@pytest.mark.parametrize("path", MARKED, ids=lambda path: path.stem)
def test_autograding_and_export(folder, path):
    from nbgrader.api import Gradebook

    solution, questions = by_name(nbformat.read(path, 4)), Checker(path.stem[:2], {}).exercises
    *shared, personal = questions
    right = {name: solution[name].source for name in questions}
    functions = {name: q for name, q in questions.items() if type(q) is Function}
    written = [n for n, c in solution.items() if c.cell_type == "markdown" and c.source[0] != "<"]
    submissions = {
        "correct": right | {"student_id": "student_id = 'Correct'"} | dict.fromkeys(written, "So."),
        "partial": {shared[0]: right[shared[0]], shared[1]: "def (", shared[2]: right[shared[2]]},
        "blank": {},
        "hard-coded": {name: replaying(name, question) for name, question in functions.items()}
        | {"student_id": "student_id = 'correct'", personal: right[personal]},
    }
    for student, answers in submissions.items():
        notebook = nbformat.read(folder / "release" / path.stem / path.name, 4)
        for name, source in answers.items():
            by_name(notebook)[name].source = source
        (folder / "submitted" / student / path.stem).mkdir(parents=True)
        nbformat.write(notebook, folder / "submitted" / student / path.stem / path.name)
    nbgrader(folder, "autograde", path.stem)
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
        for name in written:  # as the marker would
            grade = book.find_grade(name, path.stem, path.stem, "correct")
            assert grade.needs_manual_grade
            grade.manual_score = grade.max_score
        book.db.commit()
    nbgrader(folder, "export")

    grades = pd.read_csv(folder / "grades.csv").set_index(["assignment", "student_id"])
    points = {name: cell.metadata.nbgrader.get("points", 0) for name, cell in solution.items()}
    assert grades.loc[[path.stem], "score"].droplevel(0).to_dict() == {
        "correct": sum(points.values()),
        "partial": points[f"{shared[0]}-check"] + points[f"{shared[2]}-check"],
        "blank": 0,
        "hard-coded": 0,
    }
    marked = (folder / "autograded" / "hard-coded" / path.stem / path.name).read_text("utf8")
    assert all(f"✗ {name}" in marked for name in functions) and "Marking guide" in marked


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "nbgrader_config.py").write_text("mine")
    assert cli.main(["course", str(tmp_path)]) == 0
    edited = next(tmp_path.glob("source/*/*.ipynb"))
    edited.write_text("edited")
    assert cli.main(["course", str(tmp_path)]) == 0
    assert (edited.read_text(), (tmp_path / "nbgrader_config.py").read_text()) == ("edited", "mine")
    assert re.search("Wrote 0 files.*\nKept your own.*nbgrader_config", capsys.readouterr().out)
    assert cli.main(["course", str(edited)]) == 2


def test_without_nbgrader_it_names_the_extra(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    assert cli.main(["course", str(tmp_path / "new")]) == 2
    assert "mlkit-notebooks[course]" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
    assert cli.main(["mark", str(tmp_path), "03_kernels"]) == 2
    assert "mlkit-notebooks[course]" in capsys.readouterr().err


def test_links_are_printed_for_each_lesson(tmp_path, capsys):
    options = ["--repo", "https://github.com/me/kit.git/", "--hub", "https://hub.example.org/"]
    assert cli.main(["course", str(tmp_path), *options]) == 0
    printed = capsys.readouterr().out
    for lesson in lab.NOTEBOOKS.glob("[0-9]*.ipynb"):
        place = f"notebooks%2F{lesson.name}\n"
        assert f"https://mybinder.org/v2/gh/me/kit/HEAD?urlpath=lab%2Ftree%2F{place}" in printed
        assert (
            "https://hub.example.org/hub/user-redirect/git-pull"
            f"?repo=https%3A%2F%2Fgithub.com%2Fme%2Fkit&urlpath=lab%2Ftree%2Fkit%2F{place}"
        ) in printed


def test_links_survive_awkward_names():
    repo = "https://git.example.org:8443/a/b/r&d+1"
    binder, pull = map(urlsplit, course.links(repo, "a b#.ipynb").values())
    assert binder.path == "/v2/git/https%3A%2F%2Fgit.example.org%3A8443%2Fa%2Fb%2Fr%26d%2B1/HEAD"
    assert unquote(parse_qs(binder.query)["urlpath"][0]) == "lab/tree/a b#.ipynb"
    assert parse_qs(pull.query)["repo"] == [repo]
    assert unquote(parse_qs(pull.query)["urlpath"][0]) == "lab/tree/r&d+1/a b#.ipynb"


@pytest.mark.parametrize(
    "repo",
    [
        "me/kit",
        "git@github.com:me/kit.git",
        "https://github.com/me",
        "https://github.com/me/kit/tree/main",
        "https://me:password@example.org/me/kit",
    ],
)
def test_a_bad_address_is_refused_before_anything_is_written(tmp_path, repo):
    with pytest.raises(mlkit.InputError, match="--repo"):
        course.set_up(tmp_path / "new", repo)
    assert not (tmp_path / "new").exists()
