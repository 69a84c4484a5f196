"""Self-checking exercises. The set for lesson NN has its checks in the module `lessonNN`.

A set's cells call the functions here by their full names, which no variable can hide.
"""

from typing import Any

from IPython import get_ipython

from mlkit.errors import InputError
from mlkit.exercises.checker import Checker
from mlkit.exercises.kinds import Function, Personal, Quick

__all__ = ["Checker", "Function", "Personal", "Quick", "begin", "check", "data", "mark"]

_begun: Checker | None = None


def begin(lesson: str, answers: dict[str, Any]) -> None:
    """Start on a lesson's set, whose answers will be among `answers`, the notebook's globals."""
    global _begun
    _begun = Checker(lesson, answers)
    if shell := get_ipython():
        shell.events.register("post_run_cell", _after_cell)  # a second time has no effect


def check(name: str) -> None:
    """Say whether an answer is right, and if not, what seems to be wrong."""
    _checker()(name)


def mark(name: str) -> None:
    """Raise AssertionError unless an answer is right on inputs that `check` never tries."""
    _checker().mark(name)


def data(student_id: object) -> tuple:
    """Return the data for the set's personal question, which are the same for the same ID."""
    return _checker().data(student_id)


def _checker() -> Checker:
    if _begun is None:
        raise InputError("Run the first code cell of this notebook, then try again.")
    return _begun


def _after_cell(result: Any) -> None:
    if result is not None:  # None is a cell that was cancelled
        _checker().remember(result.info.raw_cell, result.info.cell_id)
