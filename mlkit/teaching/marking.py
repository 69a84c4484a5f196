"""Mark everyone's attempt at one set, in nbgrader's gradebook, and say why anyone has no mark."""

import logging
import os
import shutil
import sys
import sysconfig
import warnings
from datetime import datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment
from nbgrader.converters.base import NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config import PyFileConfigLoader

from mlkit.errors import InputError, unknown
from mlkit.teaching import execution, feedback, submissions
from mlkit.teaching.submissions import Unmarkable

COLUMNS = ["student", "checked", "written", "mark", "out of", "note"]


def mark(folder: Path, name: str) -> str:
    """Mark the set `name` of the course in `folder`, and return the table for the lecturer."""
    # nbgrader calls alembic by name, and this environment may not have been activated.
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")
    with utils.setenv(PATH=path), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Object of type .* not in session"
        )  # nbgrader's, harmless
        assignment = Assignment(folder, name)
        rows = [assignment.row(student) for student in assignment.students()]
    table = pd.DataFrame([dict.fromkeys(COLUMNS, "") | row for row in rows])
    saved = folder / "marks" / f"{assignment.name}.csv"
    saved.parent.mkdir(exist_ok=True)
    table.to_csv(saved, index=False)
    where = f"The table is in {saved}, and each student's page is in {folder / 'feedback'}."
    return f"{_aligned([COLUMNS, *table.to_numpy().tolist()])}\n\n{where}"


class Assignment:
    """One set of a course: its folders, its released notebook and its marks."""

    def __init__(self, folder: Path, name: str) -> None:
        if not (folder / "nbgrader_config.py").is_file():
            raise InputError(f"{folder} is not a course. Make one with: mlkit course {folder}")
        self.config = PyFileConfigLoader("nbgrader_config.py", str(folder.resolve())).load_config()
        self.course = CourseDirectory(config=self.config)
        self.seconds = preprocessors.Execute(config=self.config).timeout
        self.root, self.name = Path(self.course.root), name
        sets = sorted(path.name for path in (self.root / self.course.source_directory).glob("*/"))
        if name not in sets:
            raise unknown("set", name, sets)
        self.released = self._released()

    def students(self) -> list[str]:
        """List those who have a folder of submissions, or are in the gradebook."""
        submitted = self.root / self.course.submitted_directory
        if not any(submitted.glob(f"*/{self.name}/")):
            place = self._folder(self.course.submitted_directory, "STUDENT_ID")
            raise InputError(f"There is nothing to mark. Save each student's work in {place}.")
        with self._gradebook() as book:
            enrolled = {student.id for student in book.students}
        return sorted(enrolled | {path.name for path in submitted.glob("[!.]*/")})

    def row(self, student: str) -> dict[str, str]:
        """Mark one student, write their feedback, and return their line of the table."""
        print(f"Marking {student}", file=sys.stderr, flush=True)
        page = self._folder(self.course.feedback_directory, student) / f"{self.name}.html"
        try:
            page.unlink(missing_ok=True)  # it may describe an earlier submission
            return {"student": student} | self._reported(student, self._marked(student), page)
        except Unmarkable as reason:
            return {"student": student, "note": f"No mark. {reason}"}
        except Exception as error:  # whatever one student's files do, the class gets its marks
            return {"student": student, "note": f"No mark. Marking failed with {error!r}."}

    def _reported(self, student: str, marked: NotebookNode, page: Path) -> dict[str, str]:
        """Write a student's feedback to `page`, and return their marks."""
        with self._gradebook() as book:
            entry = book.find_submission_notebook(self.name, self.name, student)
            marks = {g.name: None if g.needs_manual_grade else g.score for g in entry.grades}
            comments = {c.name: c.manual_comment for c in entry.comments if c.manual_comment}
            row = _row(entry, marked)
        total = f"{row['mark']} out of {row['out of']}" if row["mark"] else "not complete yet"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(feedback.page(marked, marks, comments, total), "utf8")
        for stamp in self._folder(self.course.autograded_directory, student).glob("timestamp.txt"):
            shutil.copyfile(stamp, page.with_name(stamp.name))  # for nbgrader release_feedback
        return row

    def _marked(self, student: str) -> NotebookNode:
        """Return a student's marked notebook, running it unless nothing has changed."""
        handed_in = self._folder(self.course.submitted_directory, student)
        notebook = submissions.restored(submissions.found(handed_in, self.released), self.released)
        path = self._folder(self.course.autograded_directory, student) / f"{self.name}.ipynb"
        earlier = nbformat.read(path, 4) if path.exists() else None
        digest = self._digest(handed_in)
        with self._gradebook() as book:
            book.update_or_create_student(student)
            entry = book.update_or_create_submission(self.name, student, timestamp=_time(handed_in))
            is_scored = any(g.auto_score is not None for g in entry.notebooks[0].grades)
        if earlier and is_scored and earlier.metadata.get("mlkit_digest") == digest:
            return earlier

        self._copy_other_files(handed_in, path)
        self._apply(preprocessors.OverwriteCells, notebook, student)  # restores the hidden tests
        with utils.setenv(NBGRADER_EXECUTION="autograde"):
            execution.run(notebook, path.parent, self.seconds)
        self._save_marks(notebook, earlier, student)
        notebook.metadata.mlkit_digest = digest
        draft = path.with_suffix(".draft")
        nbformat.write(notebook, draft)
        draft.replace(path)
        return notebook

    def _save_marks(
        self, notebook: NotebookNode, earlier: NotebookNode | None, student: str
    ) -> None:
        """Record the checks' marks. A person's mark stays, and is queried if its answer changed."""
        with self._gradebook() as book:
            grades = book.find_submission_notebook(self.name, self.name, student).grades
            by_hand = (g for g in grades if g.manual_score is not None and not g.needs_manual_grade)
            settled = {grade.name: grade.auto_score for grade in by_hand}
        self._apply(preprocessors.SaveAutoGrades, notebook, student)
        self._apply(preprocessors.AssignLatePenalties, notebook, student)
        before, now = _sources(earlier or nbformat.v4.new_notebook()), _sources(notebook)
        with self._gradebook() as book:
            for name, auto_score in settled.items():
                grade = book.find_grade(name, self.name, self.name, student)
                is_same = before.get(name) == now[name] and grade.auto_score == auto_score
                grade.needs_manual_grade = not is_same
            book.db.commit()

    def _released(self) -> NotebookNode:
        """Return the set as students get it, having nbgrader generate it if it has not."""
        path = self.root / self.course.release_directory / self.name / f"{self.name}.ipynb"
        with self._gradebook() as book:
            is_known = any(a.name == self.name and a.notebooks for a in book.assignments)
        if not (is_known and path.exists()):
            course = CourseDirectory(config=self.config, assignment_id=self.name, student_id=".")
            try:
                GenerateAssignment(coursedir=course, config=self.config, force=True).start()
            except NbGraderException as error:
                raise InputError(f"nbgrader could not generate {self.name}. {error}") from error
        return nbformat.read(path, 4)

    def _copy_other_files(self, handed_in: Path, marked: Path) -> None:
        """Put the student's and then the set's other files beside the notebook that will run."""
        marked.parent.mkdir(parents=True, exist_ok=True)
        for old in marked.parent.iterdir():
            if old != marked:
                (utils.rmtree if old.is_dir() else utils.remove)(str(old))
        for origin in [handed_in, self.root / self.course.source_directory / self.name]:
            for file in map(
                Path, utils.find_all_files(str(origin), self.course.ignore + ["*.ipynb"])
            ):
                copy = marked.parent / file.relative_to(origin)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)

    def _digest(self, handed_in: Path) -> str:
        """Summarise everything on which a student's marks depend."""
        source = self.root / self.course.source_directory / self.name
        files = [p for f in (handed_in, source) for p in sorted(f.rglob("*")) if p.is_file()]
        contents = [(file.name, sha256(file.read_bytes()).hexdigest()) for file in files]
        settings = [self.released, self.seconds, version("mlkit-notebooks")]
        return sha256(repr([contents, settings]).encode()).hexdigest()

    def _apply(self, step: Any, notebook: NotebookNode, student: str) -> None:
        names = {"notebook": self.name, "assignment": self.name, "student": student}
        quiet = logging.Logger("nbgrader", logging.ERROR)  # it warns of every test that it restores
        resources = {"nbgrader": names | {"db_url": self.course.db_url}}
        step(config=self.config, log=quiet).preprocess(notebook, resources)

    def _folder(self, stage: str, student: str) -> Path:
        return self.root / stage / student / self.name

    def _gradebook(self) -> Gradebook:
        return Gradebook(self.course.db_url, self.course.course_id)


def _row(entry: Any, marked: NotebookNode) -> dict[str, str]:
    """Describe a gradebook entry. There is no total until a person has nothing left to read."""
    written = {c.metadata.nbgrader.grade_id for c in marked.cells if submissions.is_written(c)}
    waiting = [grade for grade in entry.grades if grade.needs_manual_grade]
    penalty = entry.late_submission_penalty or 0
    named = {
        "To mark": [g.name for g in waiting if g.manual_score is None],
        "Changed since you marked it": [g.name for g in waiting if g.manual_score is not None],
    }
    notes = [f"{what}: {', '.join(sorted(names))}." for what, names in named.items() if names]
    errors = [o for c in marked.cells for o in c.get("outputs", []) if o.output_type == "error"]
    if any(error.ename == execution.STOPPED for error in errors):
        notes.append("A cell had to be stopped.")
    if any("but student_id is" in error.evalue for error in errors):
        notes.append("The ID typed in the notebook is not the folder's.")
    if penalty:
        notes.append(f"Late: {penalty:g} taken off.")
    return {
        "checked": f"{sum(g.score for g in entry.grades if g.name not in written):g}",
        "written": f"{sum(g.score for g in entry.grades if g.name in written):g}",
        "mark": "" if waiting else f"{max(entry.score - penalty, 0):g}",
        "out of": f"{entry.max_score:g}",
        "note": " ".join(notes),
    }


def _time(handed_in: Path) -> datetime | None:
    """Return when work was handed in, if nbgrader's exchange recorded that."""
    stamp = handed_in / "timestamp.txt"
    return utils.parse_utc(stamp.read_text().strip()) if stamp.exists() else None


def _sources(notebook: NotebookNode) -> dict[str, str]:
    return {c.metadata.get("nbgrader", {}).get("grade_id"): c.source for c in notebook.cells}


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
