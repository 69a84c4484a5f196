"""Try the answers in a notebook: kindly for the student, and strictly for the marker."""

import os
import traceback
import warnings
from contextlib import redirect_stderr
from hashlib import sha256
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from mlkit.errors import unknown
from mlkit.exercises.kinds import BLANK, Function, Personal, Quick

HIDDEN_SEED = 1000  # the visible check counts its seeds up from 0
LABEL = "# Answer: {}"  # the first line of an answer's cell
STALE = (
    "Your data were made before you typed this ID. "
    "Run the data cell again, and then your answer's cell."
)
# A course made with version 0.2 asks for these.
FORMER_NAMES = {
    "fine": "penalty_C",
    "slopes": "gradients",
    "my_street": "my_margin",
    "blame": "weight_gradient",
    "softmax_slopes": "softmax_gradients",
    "strangers": "out_of_bag",
    "my_says": "my_weights",
}


class WrongAnswer(AssertionError):
    """An answer that earns no marks. A notebook shows the message with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Checker:
    """Check the answers to one lesson's exercises.

    Parameters
    ----------
    lesson : str
        The first two characters of the set's file name, such as "03" or "p1".
    answers : dict
        The notebook's `globals()`. An answer is the variable named after its exercise.

    Examples
    --------
    >>> check = Checker("02", {"slack": None})
    >>> check("slack")  # doctest: +ELLIPSIS
    … slack: There is no answer yet. ...
    """

    def __init__(self, lesson: str, answers: dict[str, Any]) -> None:
        lessons = sorted(path.stem[-2:] for path in Path(__file__).parent.glob("lesson??.py"))
        if lesson not in lessons:
            raise unknown("exercise set", lesson, lessons)
        self.lesson, self.answers = lesson, answers
        self.exercises = import_module(f"mlkit.exercises.lesson{lesson}").EXERCISES
        self.remembered: dict[str, Any] = {}
        self.data_made_for: list[str] = []
        # nbgrader runs a submission in autograded/STUDENT/ASSIGNMENT.
        self.stage = os.environ.get("NBGRADER_EXECUTION")
        self.enrolled = _tidy(Path.cwd().parent.name) if self.stage == "autograde" else None

    def __call__(self, name: str) -> None:
        """Say whether an answer is right, and if not, what seems to be wrong."""
        if self.stage == "autograde":  # `mark` follows, and has the last word
            return
        fault = self.fault(name)
        if fault and self.stage == "validate":  # nbgrader's Validate button notices only errors
            raise WrongAnswer(_verdict(name, fault))
        print(_verdict(name, fault))

    def mark(self, name: str) -> None:
        """Raise AssertionError unless an answer is right on inputs that the check never tries."""
        if fault := self.fault(name, HIDDEN_SEED):
            raise WrongAnswer(_verdict(name, fault))
        if self.stage == "autograde":
            print(_verdict(name, None))

    def data(self, student_id: object) -> tuple:
        """Return the data for the set's personal question, which are the same for the same ID."""
        if not _tidy(student_id):
            print("These are practice data. Fill in student_id to get your own.")
        self.data_made_for.append(_tidy(student_id))
        (question,) = (e for e in self.exercises.values() if isinstance(e, Personal))
        return question.inputs(np.random.default_rng(self._seed(student_id)))

    def remember(self, source: str, cell_id: str | None = None) -> None:
        """Keep the answer left by a cell that has just run, in case its name is used again."""
        for name in self.exercises:
            if cell_id == name or LABEL.format(name) in source.splitlines():
                self.remembered[name] = self.answers.get(name)

    def fault(self, name: str, first_seed: int = 0) -> str | None:
        """Return what is wrong with an answer, or None if it is right.

        The answer is what its own cell left or, failing that, what its name holds now.
        """
        exercise = self.exercises.get(FORMER_NAMES.get(name, name))
        if exercise is None:
            raise unknown("exercise", name, self.exercises)
        latest = self.answers.get(name)
        own = self.remembered.get(name, latest)
        fault = self._tried(exercise, own, first_seed)
        if fault is None or latest is own:
            return fault
        latest_fault = self._tried(exercise, latest, first_seed)
        return latest_fault if latest_fault is None or _is_blank(fault) else fault

    def _tried(self, exercise: Quick | Function, answer: Any, first_seed: int) -> str | None:
        if answer is None or answer is ...:
            return BLANK
        try:
            # nbgrader gives no marks to a cell that writes to stderr, even a harmless warning.
            with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
                if isinstance(exercise, Quick):
                    return exercise.fault(answer)
                if isinstance(exercise, Personal):
                    return self._personal_fault(exercise, answer)
                return exercise.fault(answer, first_seed)
        except NotImplementedError:
            return BLANK
        except (Exception, SystemExit) as error:
            return _crash(error, answer)

    def _personal_fault(self, exercise: Personal, answer: Any) -> str | None:
        typed = _tidy(self.answers.get("student_id"))
        if not typed:
            return "Fill in student_id, then run the cells from there to here again."
        if self.enrolled not in (None, typed):
            return f"This was handed in by {self.enrolled!r}, but student_id is {typed!r}."
        fault = exercise.fault(answer, self._seed(typed))
        if fault is None:
            return None
        data_are_stale = self.data_made_for[-1:] not in ([], [typed])
        earlier = {"", *self.data_made_for} - {typed}
        answer_is_stale = any(not exercise.fault(answer, self._seed(old)) for old in earlier)
        return STALE if data_are_stale or answer_is_stale else fault

    def _seed(self, student_id: object) -> int:
        return int.from_bytes(sha256(f"{self.lesson} {_tidy(student_id)}".encode()).digest())


def _is_blank(fault: str) -> bool:
    return "no answer yet" in fault


def _verdict(name: str, fault: str | None) -> str:
    if fault is None:
        return f"✓ {name}: Correct."
    return f"{'…' if _is_blank(fault) else '✗'} {name}: {fault}"


def _tidy(student_id: object) -> str:
    return "" if student_id is None else str(student_id).strip().casefold()


def _crash(error: BaseException, answer: Any) -> str:
    """Describe an error, with the last line of the answer's own cell that it passed through."""
    cell = getattr(getattr(answer, "__code__", None), "co_filename", None)
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == cell]
    where = f" at `{lines[-1]}`" if lines and lines[-1] else ""
    return f"Trying your answer stopped{where}, with {type(error).__name__}: {error}"
