"""Try every check of every set in this process, on right, blank, broken and wrong answers."""

import doctest
import re
import runpy
import sys
import warnings
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest

import mlkit
from mlkit import cli, lab, stored
from mlkit.exercises import Checker, Function, Personal, Quick, checker, copies, kinds
from mlkit.teaching import course

SETS = {path.stem: path for path in course.sets()}
WRONG_ANSWERS = Path(__file__).parent / "wrong_answers"


def exercises(stem):
    return Checker(stem[:2], {}).exercises


def wrong_answers(stem):
    path = WRONG_ANSWERS / f"lesson{stem[:2]}.py"
    return runpy.run_path(path)["WRONG"] if path.exists() else []


def every(kind=object):
    return [(s, name) for s in SETS for name, e in exercises(s).items() if isinstance(e, kind)]


def role(cell):
    return cell.metadata.get("nbgrader", {})


@cache
def cells(stem):
    return {role(c).get("grade_id", c.id): c for c in nbformat.read(SETS[stem], 4).cells}


@cache
def solved(stem):
    """Run a set's given cells and checked answers. nbval runs the rest."""
    names = {}
    for name, cell in cells(stem).items():
        if cell.cell_type == "code" and not name.endswith(("-work", "-check")):
            exec(cell.source, names)
    return names


def answering(stem, **answers):
    return Checker(stem[:2], solved(stem) | answers)


def rejection(check, name, capsys):
    """Return what the student is told, having seen that the marker gives nothing."""
    with pytest.raises(AssertionError):
        check.mark(name)
    capsys.readouterr()
    check(name)
    told = capsys.readouterr()
    assert not told.err and not told.out.startswith("✓")
    return told.out


@pytest.mark.parametrize(("stem", "name"), every())
def test_the_solution_passes(stem, name):
    assert answering(stem).fault(name) is None
    answering(stem).mark(name)


@pytest.mark.parametrize("stem", SETS)
def test_a_blank_copy_runs_to_the_end_without_nbgrader_and_earns_nothing(stem, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    names = {}
    for cell in copies.students_copy(SETS[stem]).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    for name in exercises(stem):
        assert "no answer yet" in rejection(names["check"], name, capsys)


@pytest.mark.parametrize(
    ("stem", "name", "right", "wrong", "told"),
    [(stem, *row) for stem in SETS for row in wrong_answers(stem)],
)
def test_a_plausible_mistake_is_named(stem, name, right, wrong, told, capsys):
    given, marker, solution = cells(stem)[name].source.partition("BEGIN SOLUTION")
    assert right in solution
    check = answering(stem)
    exec(given + marker + solution.replace(right, wrong), check.answers)
    assert told in rejection(check, name, capsys)


@pytest.mark.parametrize(("stem", "name"), every())
def test_nonsense_gets_a_message_and_no_marks(stem, name, capsys):
    nonsense = ["?", {}, [1, [2]], np.nan, object()]
    functions = [lambda *a: 1 / 0, lambda: 0, lambda *a: sys.exit(), lambda *a: a]
    for answer in [*nonsense, *functions, *(lambda *a, v=v: v for v in nonsense)]:
        assert rejection(answering(stem, **{name: answer}), name, capsys).startswith("✗")


@pytest.mark.parametrize(("stem", "name"), [e for e in every(Function) if e not in every(Personal)])
def test_replaying_the_visible_answers_earns_nothing(stem, name):
    question = exercises(stem)[name]
    seen = [
        question.right(*question.inputs(np.random.default_rng(k))) for k in range(question.tries)
    ]
    replay = iter(seen * 2)
    check = answering(stem, **{name: lambda *args: next(replay)})
    assert question.tries >= 3 and check.fault(name) is None
    with pytest.raises(AssertionError):
        check.mark(name)


@pytest.mark.parametrize(("stem", "name"), every(Personal))
def test_each_student_has_their_own_answer(stem, name):
    order = list(cells(stem))
    after_the_id = order[order.index("student_id") + 1 : order.index(name) + 1]
    for student in ["s1024", " Zoë ", 20270001]:
        check = answering(stem, student_id=student)
        assert check.fault(name), "the published answer passes for another student"
        for cell in map(cells(stem).get, after_the_id):
            if cell.cell_type == "code":
                exec(cell.source, check.answers)
        assert check.fault(name) is None


@pytest.mark.parametrize(("stem", "name"), every(Personal))
def test_marking_uses_the_id_that_nbgrader_knows(stem, name, tmp_path, monkeypatch):
    answers = solved(stem)
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    for student, passes in [("Example", True), ("friend", False)]:
        (tmp_path / student / stem).mkdir(parents=True)
        monkeypatch.chdir(tmp_path / student / stem)
        assert (Checker(stem[:2], answers).fault(name) is None) == passes


@pytest.mark.parametrize("stem", SETS)
def test_a_set_is_complete(stem):
    text = "\n".join(cell.source for cell in cells(stem).values())
    points = sum(role(cell).get("points", 0) for cell in cells(stem).values())
    promised = re.findall(r"^## \d.*\(([\d +]+) points?\)$", text, re.MULTILINE)
    assert len(promised) >= 5 and sum(map(int, re.findall(r"\d+", str(promised)))) == points
    assert re.search(rf"carry\s{points}\spoints", text) and "Marking guide" in text
    assert (lab.NOTEBOOKS / f"{stem}.ipynb").exists()
    assert {row[0] for row in wrong_answers(stem)} == set(exercises(stem))
    assert [n[:-6] for n in cells(stem) if n.endswith("-check")] == list(exercises(stem))
    personal = [isinstance(e, Personal) for e in exercises(stem).values()]
    assert personal[-1] and sum(personal) == 1
    order = list(cells(stem))
    for name in exercises(stem):
        assert "<details>" in cells(stem)[order[order.index(name) - 1]].source
        assert f'HIDDEN TESTS\ncheck.mark("{name}")' in cells(stem)[f"{name}-check"].source
    assert all(c.execution_count for c in cells(stem).values() if c.cell_type == "code")


@pytest.mark.parametrize("stem", SETS)
def test_the_students_copy_is_in_step_and_holds_no_secret(stem):
    path = lab.NOTEBOOKS / "exercises" / f"{stem}.ipynb"
    copy = nbformat.read(path, 4)
    assert copy == copies.students_copy(SETS[stem]), f"run: mlkit refresh {SETS[stem]}"
    assert not re.search(
        r"BEGIN |check\.mark|Marking guide|\*\*Explanation", path.read_text("utf8")
    )
    for cell in copy.cells:
        assert not cell.get("outputs")
        if role(cell).get("solution"):
            assert copies.CODE_STUB in cell.source or cell.source == copies.TEXT_STUB
        if isinstance(exercises(stem).get(role(cell).get("grade_id")), Quick | Personal):
            names = {}
            exec(cell.source, names)
            assert names[role(cell)["grade_id"]] is None
        for link in re.findall(r"\]\((?!http)([^)#]+\.\w+)", cell.source):
            assert (path.parent / link).exists()


def test_every_students_copy_has_a_solution():
    assert {path.stem for path in (lab.NOTEBOOKS / "exercises").glob("*.ipynb")} == set(SETS)


def test_a_warning_or_a_changed_argument_costs_no_marks(capsys):
    def untidy(X, y):
        warnings.warn("harmless", stacklevel=1)
        print("debugging", file=sys.stderr)
        X /= X.std(axis=0)
        return np.abs(X.T @ (y - y.mean())).max() / len(y)

    Checker("01", {"lambda_max": untidy}).mark("lambda_max")
    assert not capsys.readouterr().err


def test_a_crash_is_traced_to_the_students_line():
    def half_written(X, y):
        return X @ y

    assert "`return X @ y`" in Checker("01", {"lambda_max": half_written}).fault("lambda_max")


def test_the_validate_button_sees_a_blank(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    with pytest.raises(AssertionError, match="no answer yet"):
        Checker("01", {})("fine")


def test_a_misspelt_name_is_refused():
    with pytest.raises(mlkit.InputError, match="Did you mean sweep"):
        Checker("01", {})("sweeep")
    with pytest.raises(mlkit.InputError, match="no exercise set"):
        Checker("99", {})


def test_refresh_rewrites_only_that_students_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "execute", lambda notebook, folder: None)
    (tmp_path / "solutions").mkdir()
    first, second = list(SETS.values())[:2]
    for path in [first, second]:
        (tmp_path / "solutions" / path.name).write_bytes(path.read_bytes())
    monkeypatch.chdir(tmp_path / "solutions")
    assert cli.main(["refresh", first.name]) == 0
    (written,) = (tmp_path / "exercises").iterdir()
    assert nbformat.read(written, 4) == copies.students_copy(first)


def test_an_unclosed_solution_is_refused(tmp_path):
    cell = nbformat.v4.new_code_cell("### BEGIN SOLUTION\nsecret = 1")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "a.ipynb")
    with pytest.raises(mlkit.InputError, match="no partner"):
        copies.students_copy(tmp_path / "a.ipynb")


@pytest.mark.parametrize("module", [checker, kinds])
def test_docstring_examples(module):
    """pytest's own collection skips every folder called exercises."""
    assert doctest.testmod(module).failed == 0
