"""Try every check of every set in this process, on blank, broken and wrong answers.

nbval runs the solutions, each through both its visible check and its hidden one.
"""

import doctest
import re
import runpy
import sys
import warnings
from functools import cache, partial
from pathlib import Path

import nbformat
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import mlkit
from mlkit import cli
from mlkit.exercises import Checker, Function, Personal, Quick, checker, copies, kinds, matching
from mlkit.teaching import course, lab, stored

SETS = {path.stem: path for path in course.sets()}
PLAIN = "fit_and_report"
WRONG_ANSWERS = Path(__file__).parent / "wrong_answers"


def exercises(stem):
    return Checker(stem[:2], {}).exercises


def wrong_answers(stem):
    path = WRONG_ANSWERS / f"lesson{stem[:2]}.py"
    return runpy.run_path(path)["WRONG"] if path.exists() else []


def every(kind=object):
    return [(s, name) for s in SETS for name, e in exercises(s).items() if isinstance(e, kind)]


# Every set's plain question has the same check, so the slower tests try only the first.
DISTINCT = [(stem, name) for stem, name in every() if name != PLAIN or stem == min(SETS)]
FUNCTIONS = [(stem, name) for stem, name in DISTINCT if type(exercises(stem)[name]) is Function]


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


def edited(stem, name, right, wrong):
    """Return a checker that holds the solution with one piece of text replaced."""
    given, marker, solution = cells(stem)[name].source.partition("BEGIN SOLUTION")
    assert right in solution
    check = answering(stem)
    exec(given + marker + solution.replace(right, wrong), check.answers)
    return check


def rejection(check, name, capsys):
    """Return what the student is told, having seen that the marker gives nothing."""
    with pytest.raises(AssertionError):
        check.mark(name)
    capsys.readouterr()
    check(name)
    told = capsys.readouterr()
    assert not told.err and not told.out.startswith("✓")
    return told.out


@pytest.mark.parametrize("stem", SETS)
def test_a_blank_copy_runs_to_the_end_without_nbgrader_and_earns_nothing(stem, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    names = {}
    for cell in copies.students_copy(SETS[stem]).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    for name in exercises(stem):
        assert "no answer yet" in rejection(Checker(stem[:2], names), name, capsys)


@pytest.mark.parametrize(
    ("stem", "name", "right", "wrong", "told"),
    [(stem, *row) for stem in SETS for row in wrong_answers(stem)],
)
def test_a_plausible_mistake_is_named(stem, name, right, wrong, told, capsys):
    assert told in rejection(edited(stem, name, right, wrong), name, capsys)


@pytest.mark.parametrize(
    ("stem", "right", "wrong", "told"),
    [
        ("01", "-search.score", "search.score", "sign is reversed"),
        ("01", "StandardScaler(), ", "", "not been standardised"),
        ("02", "score(X_test, y_test)", "score(X_train, y_train)", "on the training set"),
        ("03", "score(X_test, y_test)", "best_score_", "cross-validated score"),
        ("08", 'scoring="roc_auc", ', "", "default score"),
        ("09", "search.score(X_test, y_test)", "auc(y_test, search.predict(X_test))", "classes"),
        ("p1", "search.score", "100 * search.score", "percentage"),
        ("p3", "search.score", "1 - search.score", "one minus"),
    ],
)
def test_a_mistake_in_the_plain_question_is_named(stem, right, wrong, told, capsys):
    (stem,) = (name for name in SETS if name.startswith(stem))
    check = edited(stem, PLAIN, right, wrong)
    check.answers["auc"] = roc_auc_score
    assert told in rejection(check, PLAIN, capsys)


def changed(answer, change):
    """Apply `change` to a value, or to what a function returns, part by part."""
    if callable(answer):
        return lambda *args: changed(answer(*args), change)
    if isinstance(answer, tuple):
        return tuple(changed(part, change) for part in answer)
    return change(np.asarray(answer, dtype=float))


@pytest.mark.parametrize(("stem", "name"), FUNCTIONS)
def test_a_function_may_round_its_result(stem, name):
    for decimals in [2, 5]:
        rounded = changed(solved(stem)[name], partial(np.round, decimals=decimals))
        answering(stem, **{name: rounded}).mark(name)


def test_rounding_does_not_excuse_a_wrong_value():
    third = Function(lambda rng: (), lambda: 1 / 3, {})
    assert "not right" in third.fault(lambda: 0.34) and "not right" in third.fault(lambda: 0.3334)
    assert "rounded too far" in third.fault(lambda: 0.3)
    assert "rounded too far" in Quick(0.125, {}, 0.001).fault(0.13)


@pytest.mark.parametrize(("stem", "name"), every(Quick | Personal))
def test_a_percentage_a_negated_value_and_swapped_ends_are_named(stem, name):
    right = solved(stem)[name]
    slips = {"percentage": changed(right, lambda v: 100 * v), "sign": changed(right, np.negative)}
    if np.ndim(right):
        slips["opposite order"] = right[::-1]
    for told, answer in slips.items():
        fault = answering(stem, **{name: answer}).fault(name)
        mistakes = exercises(stem)[name].mistakes
        assert told in fault or fault in {*mistakes, *mistakes.values()}


@pytest.mark.parametrize(("stem", "name"), every(Personal))
def test_data_made_before_the_id_was_typed_are_noticed(stem, name):
    check = answering(stem)
    check.data("example")
    check.answers["student_id"] = "typed later"
    assert "Run the data cell again" in check.fault(name)
    check.data("typed later")  # and the answer is still the one from the earlier data
    assert "then your answer's cell" in check.fault(name)


def test_an_answer_outlives_the_reuse_of_its_name_but_not_an_edit():
    check = Checker("08", {"precision": 0.25})
    check.remember("# Answer: precision\nprecision = 0.25")
    check.answers["precision"] = [1, 0.5]
    check.remember("precision = [1, 0.5]", "scratch")
    assert check.fault("precision") is None
    check.answers["precision"] = 0.8
    check.remember("precision = 0.8", "precision")
    assert "sensitivity" in check.fault("precision")
    check.answers["precision"] = 0.25  # put right in another cell
    assert check.fault("precision") is None


def test_a_notebook_shows_messages_and_no_tracebacks(tmp_path, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    sources = [
        "import mlkit; mlkit.exercises.begin('08', globals())",
        "mlkit.exercises.check('precision')",
        "mlkit.datasets.load('braest')",
        "# Answer: precision\nprecision = 0.25",
        "check = precision = 'scratch'",
        "mlkit.exercises.check('precision')",
    ]
    tolerant = {"tags": ["raises-exception"]}
    run = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source, metadata=tolerant) for source in sources]
    )
    stored.execute(run, tmp_path)
    blank, misspelt, right = (output for cell in run.cells for output in cell.outputs)
    assert blank.traceback == [f"… precision: {kinds.BLANK}"]
    assert len(misspelt.traceback) == 1 and "Did you mean breast" in misspelt.traceback[0]
    assert right.text == "✓ precision: Correct.\n"


def test_a_set_from_an_earlier_version_is_still_checked():
    assert Checker("01", {"fine": 0.2}).fault("fine") is None
    assert set(checker.FORMER_NAMES.values()) <= {name for _, name in every()}


@pytest.mark.parametrize(("stem", "name"), DISTINCT)
def test_nonsense_gets_a_message_and_no_marks(stem, name, capsys):
    nonsense = ["?", {}, [1, [2]], np.nan, object()]
    functions = [lambda *a: 1 / 0, lambda: 0, lambda *a: sys.exit(), lambda *a: a]
    for answer in [*nonsense, *functions, *(lambda *a, v=v: v for v in nonsense)]:
        assert rejection(answering(stem, **{name: answer}), name, capsys).startswith("✗")


@pytest.mark.parametrize(("stem", "name"), FUNCTIONS)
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
        mlkit.exercises.begin(stem[:2], check.answers)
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
    lesson = f"primer/{stem[1:]}" if stem.startswith("p") else stem
    assert f"exercises/{stem}.ipynb" in (lab.NOTEBOOKS / f"{lesson}.ipynb").read_text("utf8")
    assert {row[0] for row in wrong_answers(stem)} | {PLAIN} == set(exercises(stem))
    assert [n[:-6] for n in cells(stem) if n.endswith("-check")] == list(exercises(stem))
    personal = [isinstance(e, Personal) for e in exercises(stem).values()]
    assert personal[-1] and sum(personal) == 1
    order = list(cells(stem))
    for name in exercises(stem):
        assert cells(stem)[f"{name}-check"].outputs[0].text.startswith("✓")
        assert "<details>" in cells(stem)[order[order.index(name) - 1]].source
        assert cells(stem)[name].source.startswith(checker.LABEL.format(name) + "\n")
        assert (
            f'HIDDEN TESTS\nmlkit.exercises.mark("{name}")' in cells(stem)[f"{name}-check"].source
        )
    assert all(c.execution_count for c in cells(stem).values() if c.cell_type == "code")


@pytest.mark.parametrize("stem", SETS)
def test_the_students_copy_is_in_step_and_holds_no_secret(stem):
    path = lab.NOTEBOOKS / "exercises" / f"{stem}.ipynb"
    copy = nbformat.read(path, 4)
    assert copy == copies.students_copy(SETS[stem]), f"run: mlkit refresh {SETS[stem]}"
    assert not re.search(
        r"BEGIN |exercises\.mark|Marking guide|\*\*Explanation", path.read_text("utf8")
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
        Checker("01", {})("penalty_C")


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


@pytest.mark.parametrize("module", [checker, kinds, matching])
def test_docstring_examples(module):
    """pytest's own collection skips every folder called exercises."""
    assert doctest.testmod(module).failed == 0
