"""Decide whether an answer is the expected value, and if not, what is visibly wrong with it."""

from collections.abc import Callable
from typing import Any

import numpy as np

FEWEST_DECIMALS = 2  # to which a function may round its result

# What the student is told, and the change that would put such an answer right.
SLIPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "That is a percentage. Give a proportion: 0.25, say, and not 25.": lambda v: v / 100,
    "The size is right, but the sign is reversed.": lambda v: -v,
    "That is one minus the answer.": lambda v: 1 - v,
}


def same(answer: Any, expected: Any, tolerance: float, decimals: int | None = None) -> bool:
    """Compare text without regard to case, tuples part by part, and numbers to a tolerance.

    With `decimals`, a number may also have been rounded to that many places or more.

    >>> same(0.333, 1 / 3, 1e-6), same(0.333, 1 / 3, 1e-6, 2), same(0.334, 1 / 3, 1e-6, 2)
    (False, True, False)
    """
    if isinstance(expected, str):
        return isinstance(answer, str) and answer.strip().casefold() == expected.casefold()
    if isinstance(expected, tuple):
        return _count(answer) == len(expected) and all(
            same(a, e, tolerance, decimals) for a, e in zip(answer, expected, strict=True)
        )
    values = numbers(answer)
    if values is None or values.shape != np.shape(expected):
        return False
    allowed = tolerance + (0 if decimals is None else rounding_error(values, decimals))
    return bool(np.all(np.abs(values - expected) <= allowed + 1e-6 * np.abs(expected)))


def rounding_error(values: np.ndarray, decimals: int) -> np.ndarray:
    """Return how far each value may have moved, if it was rounded to `decimals` places or more."""
    places = range(decimals, 7)
    is_round = [np.abs(values - values.round(place)) < 1e-12 for place in places]
    return np.select(is_round, [0.5 * 10.0**-place for place in places])


def slip(answer: Any, expected: Any, tolerance: float, decimals: int | None = None) -> str | None:
    """Name a slip that could be made in any question, given a wrong answer of the right shape.

    >>> slip((0.9, 0.6), (0.6, 0.9), 1e-6)
    'The values are right, but in the opposite order.'
    """
    if isinstance(expected, str):
        return None
    if _count(expected) and same(list(answer)[::-1], expected, tolerance, FEWEST_DECIMALS):
        return "The values are right, but in the opposite order."
    if isinstance(expected, tuple):
        parts = zip(answer, expected, strict=True)
        wrong = [(a, e) for a, e in parts if not same(a, e, tolerance, decimals)]
        return next(filter(None, (slip(a, e, tolerance) for a, e in wrong)), None)
    values = np.asarray(answer, dtype=float)
    if not values.any():
        return None
    for message, undo in SLIPS.items():
        if same(undo(values), expected, tolerance, FEWEST_DECIMALS):
            return message
    if same(values, expected, tolerance, decimals=1):
        return "That is close, but rounded too far. Keep more decimals."
    return None


def misshapen(answer: Any, expected: Any) -> str | None:
    """Say how an answer differs from the expected one in type or shape, if it does."""
    if isinstance(expected, str):
        return None if isinstance(answer, str) else "The answer should be text, in quotes."
    if isinstance(expected, tuple):
        if _count(answer) != len(expected):
            return f"The answer should have {len(expected)} parts, with commas between them."
        return next(filter(None, map(misshapen, answer, expected)), None)
    values = numbers(answer)
    if values is None:
        return f"The answer should be numerical, and yours is a {type(answer).__name__}."
    if values.shape != np.shape(expected):
        wanted = f"shape {np.shape(expected)}" if np.ndim(expected) else "a single number"
        return f"Your answer has shape {values.shape}, where the check expected {wanted}."
    if not np.isfinite(values).all():
        return "Your answer holds nan or inf. Look for a division by zero, or a missing value."
    return None


def numbers(answer: Any) -> np.ndarray | None:
    """Return an answer as an array of floats, if it can be one."""
    try:
        return np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        return None


def _count(answer: Any) -> int | None:
    return len(answer) if isinstance(answer, tuple | list) or np.ndim(answer) else None
