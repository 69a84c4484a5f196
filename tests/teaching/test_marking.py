"""`mlkit mark`, on a class in which everything that can go wrong does."""

import json
import re
from copy import deepcopy

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook

from mlkit import cli
from mlkit.teaching import execution, lab, submissions

SET = "08_honest_evaluation"
POINTS = {"precision": 1, "adjusted": 3, "average_precision": 3, "honest_p": 3, "my_interval": 3}
SOLVED = sum(POINTS.values())
BLANK = nbformat.read(lab.NOTEBOOKS / "exercises" / f"{SET}.ipynb", 4)
SOLUTIONS = {
    c.id: c.source for c in nbformat.read(lab.NOTEBOOKS / "solutions" / f"{SET}.ipynb", 4).cells
}


def cell(notebook, name):
    return next(c for c in notebook.cells if c.id == name)


def insert_after(notebook, name, new):
    notebook.cells.insert(notebook.cells.index(cell(notebook, name)) + 1, new)


def duplicate(notebook, name):
    """Copy a cell as JupyterLab does, with its metadata and a new ID."""
    copy = deepcopy(cell(notebook, name))
    copy.id = f"{name}-copy"
    insert_after(notebook, name, copy)
    return copy


def attempt(student, **changes):
    """Return the public copy of the set, with the answers in POINTS right unless changed."""
    notebook = deepcopy(BLANK)
    right = {name: SOLUTIONS[name] for name in POINTS} | {"student_id": f"student_id = {student!r}"}
    for name, source in (right | changes).items():
        cell(notebook, name).source = source
    return notebook


def untidy():
    """Make every harmless mishap at once: each would cost marks if it were not handled."""
    notebook = attempt("untidy")
    cell(notebook, "given-1").source += "\nfrom numpy import argsort"
    assert "np.argsort" in SOLUTIONS["adjusted"]
    rounded = "\nexact = adjusted\nadjusted = lambda p: np.round(exact(p), 3)"
    cell(notebook, "adjusted").source = (
        SOLUTIONS["adjusted"].replace("np.argsort", "argsort") + rounded
    )
    insert_after(notebook, "precision", new_code_cell("check = precision = 'scratch'\nexit()"))
    insert_after(notebook, "text-2", new_code_cell("def ("))
    duplicate(notebook, "average_precision").source = cell(BLANK, "average_precision").source
    duplicate(notebook, "precision-check")
    notebook.cells.remove(cell(notebook, "honest_p-check"))
    notebook.cells.remove(cell(notebook, "given-15"))
    cell(notebook, "my_interval").cell_type = "raw"
    return notebook


def hand_in(folder, student, notebook, name=f"{SET}.ipynb"):
    path = folder / "submitted" / student / SET / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notebook if isinstance(notebook, str) else json.dumps(notebook))


def marks(folder):
    before = {p: p.read_bytes() for p in folder.glob("submitted/**/*") if p.is_file()}
    assert cli.main(["mark", str(folder), SET]) == 0
    assert before == {p: p.read_bytes() for p in folder.glob("submitted/**/*") if p.is_file()}
    return pd.read_csv(folder / "marks" / f"{SET}.csv", index_col="student")


def page(folder, student):
    return (folder / "feedback" / student / SET / f"{SET}.html").read_text("utf8")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "Ann's course"
    assert cli.main(["course", str(folder)]) == 0
    return folder


def test_every_mark_is_the_one_deserved(folder, capsys):
    with (folder / "nbgrader_config.py").open("a") as config:
        config.write("c.Execute.timeout = 10\n")
    endless = "def adjusted(p):\n    while True:\n        pass"
    hand_in(folder, "untidy", untidy(), f"{SET} (1).ipynb")
    hand_in(folder, "untidy", BLANK)
    hand_in(folder, "loop", attempt("loop", adjusted=endless, **{"sexes-work": "np.load(1)"}))
    hand_in(folder, "copier", attempt("untidy", precision="precision = 25"))
    hand_in(folder, "blank", BLANK)
    hand_in(folder, "corrupt", json.dumps(attempt("corrupt"))[:5000])
    hand_in(
        folder, "lost", (lab.NOTEBOOKS / "exercises" / "04_mlp_backprop.ipynb").read_text("utf8")
    )
    hand_in(folder, "twice", attempt("twice"))
    hand_in(folder, "twice", attempt("twice", precision="precision = 0.8"), "final.ipynb")
    hand_in(folder, "stamped", BLANK)
    hand_in(folder, "stamped", "no date", "timestamp.txt")
    (folder / "submitted" / "absent").mkdir()

    table = marks(folder)
    deserved = {"untidy": SOLVED, "loop": SOLVED - 3, "copier": SOLVED - 4, "blank": 0}
    assert table["mark"].dropna().to_dict() == deserved
    notes = {
        "loop": "had to be stopped",
        "copier": "not the folder's",
        "corrupt": f"Cannot read {SET}.ipynb",
        "lost": "questions of this set are not in",
        "twice": "several attempts",
        "stamped": "Marking failed",
        "absent": "No notebook",
    }
    assert set(table.index) == {*deserved, *notes}
    printed = capsys.readouterr().out
    for student, note in notes.items():
        assert note in table.note[student] and re.search(f"^{student} .*{note}", printed, re.M)

    assert "percentage" in page(folder, "copier") and "more than 10 seconds" in page(folder, "loop")
    for student in deserved:
        body = page(folder, student).partition("<body")[2]
        assert "1. Should she worry?</td>" in body and "Marking guide" in body
        assert not re.search(r'Traceback|site-packages|Test cell|href="[^"]*\.ipynb', body)
        assert str(folder.parent) not in body and str(lab.PACKAGE) not in body


def test_a_correction_is_marked_again_and_written_marks_are_kept(folder, monkeypatch):
    writing = {"shuffled": "Each shuffle must choose.", "sexes": "Keep people whole."}
    hand_in(folder, "ann", attempt("ann", precision="precision = 0.8", **writing))
    row = marks(folder).loc["ann"]
    assert row.checked == SOLVED - 1 and pd.isna(row["mark"])
    assert row.note == "To mark: sexes, shuffled."

    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:  # as Formgrader does
        for name, score in {"shuffled": 2, "sexes": 3.5}.items():
            grade = book.find_grade(name, SET, SET, "ann")
            grade.manual_score, grade.needs_manual_grade = score, False
        book.find_comment("sexes", SET, SET, "ann").manual_comment = "And smoking?"
        book.db.commit()
    with monkeypatch.context() as patched:
        patched.delattr(execution, "run")  # nothing has changed, so nothing should run
        assert marks(folder)["mark"]["ann"] == SOLVED - 1 + 5.5

    hand_in(folder, "ann", "")
    assert pd.isna(marks(folder)["mark"]["ann"])
    hand_in(folder, "ann", attempt("ann", **writing | {"sexes": "Smoking matters too."}))
    row = marks(folder).loc["ann"]
    assert (row.checked, row.written) == (SOLVED, 5.5)
    assert row.note == "Changed since you marked it: sexes."
    assert "And smoking?" in page(folder, "ann")


def test_cells_that_kill_the_kernel_or_will_not_stop_cost_only_themselves(tmp_path, monkeypatch):
    monkeypatch.setattr(execution, "GRACE", 0.5)
    deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: print('x')"
    sources = ["kept = 1", "import os; os._exit(1)", deaf, "print(kept)"]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    execution.run(notebook, tmp_path, seconds=2)
    shown = [[o.get("ename") or o.text for o in c.outputs] for c in notebook.cells]
    assert shown == [[], ["Stopped"], ["Stopped"], ["1\n"]]


def test_answers_in_new_cells_are_not_lost():
    notebook = attempt("ann")
    insert_after(notebook, "shuffled", new_markdown_cell("Below the blank."))
    insert_after(notebook, "sexes", new_markdown_cell("In place of the blank."))
    insert_after(notebook, "precision", new_code_cell("precision = 0.25"))
    notebook.cells = [c for c in notebook.cells if c.id not in ("sexes", "precision")]
    restored = submissions.restored(notebook, BLANK)
    assert cell(restored, "shuffled").source == "Below the blank."
    assert cell(restored, "sexes").source == "In place of the blank."
    names = {}
    for code in restored.cells[2 : restored.cells.index(cell(restored, "precision-check"))]:
        exec(code.source if code.cell_type == "code" else "", names)
    assert names["precision"] == 0.25


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', '{"cells": [{}]}', "<html>"])
def test_a_file_that_is_no_notebook_gets_no_mark(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(submissions.Unmarkable, match="Cannot read a.ipynb"):
        submissions.found(tmp_path, BLANK)


def test_a_wrong_folder_or_set_is_explained(folder, capsys):
    for words, told in [
        ([folder.parent, SET], "is not a course"),
        ([folder, "08_honest"], f"Did you mean {SET}"),
        ([folder, SET], "nothing to mark"),
    ]:
        assert cli.main(["mark", *map(str, words)]) == 2
        assert told in capsys.readouterr().err
