"""The three kinds of checked exercise. Each says what is wrong with an answer, or gives None."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from mlkit.exercises.matching import FEWEST_DECIMALS, misshapen, numbers, rounding_error, same, slip

BLANK = "There is no answer yet. Write one in the cell above, run that cell, then run this one."
Inputs = Callable[[np.random.Generator], tuple]


@dataclass
class Quick:
    """A question whose answer is a number, a letter or a tuple of them.

    `mistakes` maps each tempting wrong answer to what the student is told.

    >>> Quick(0.25, {4: "That is upside down."}).fault(4)
    'That is upside down.'
    """

    right: Any
    mistakes: Mapping[Any, str]
    tolerance: float = 1e-6

    def fault(self, answer: Any) -> str | None:
        if same(answer, self.right, self.tolerance):
            return None
        for wrong, message in self.mistakes.items():
            if same(answer, wrong, self.tolerance):
                return message
        return (
            misshapen(answer, self.right)
            or slip(answer, self.right, self.tolerance)
            or "That is not it. Try working it through on paper."
        )


@dataclass
class Function:
    """A function to write, which must agree with `right` on arguments drawn by `inputs`.

    `mistakes` maps what the student is told to a function that makes that mistake. Where many
    results are right, `view` turns an array into something that they all share. The function may
    round its result to two decimals or more.

    >>> double = Function(lambda rng: (rng.normal(),), lambda x: 2 * x, {"Twice!": lambda x: x})
    >>> double.fault(lambda x: x + x), double.fault(lambda x: x)
    (None, 'Twice!')
    """

    inputs: Inputs
    right: Callable
    mistakes: Mapping[str, Callable]
    tolerance: float = 1e-6
    tries: int = 5
    view: Callable | None = None
    _results: dict = field(default_factory=dict, init=False, repr=False)
    decimals: ClassVar[int | None] = FEWEST_DECIMALS

    def fault(self, answer: Any, first_seed: int = 0) -> str | None:
        if not callable(answer):
            return "This should be a function. Keep the line that starts with `def`."
        for seed in range(first_seed, first_seed + self.tries):
            result = answer(*self._arguments(seed))
            if result is None or result is ...:
                return "There is no answer yet: the function does not `return` anything."
            if fault := self._fault_in(result, seed):
                return fault
        return None

    def _arguments(self, seed: int) -> tuple:
        return deepcopy(self.inputs(np.random.default_rng(seed)))

    def _result_of(self, function: Callable, seed: int) -> Any:
        """Run `right` or a mistake once for each seed, however often a student tries the check."""
        if (function, seed) not in self._results:
            self._results[function, seed] = self._viewed(function(*self._arguments(seed)))
        return self._results[function, seed]

    def _fault_in(self, result: Any, seed: int) -> str | None:
        tolerance = self.tolerance + self._viewed_rounding(result)
        result, expected = self._viewed(result), self._result_of(self.right, seed)
        if same(result, expected, tolerance, self.decimals):
            return None
        if fault := misshapen(result, expected):
            return fault
        for decimals in (None, self.decimals):  # an exact match is the likelier explanation
            for message, mistake in self.mistakes.items():
                if same(result, self._result_of(mistake, seed), tolerance, decimals):
                    return message
        return slip(result, expected, tolerance, self.decimals) or (
            "The values are not right, and it is not a mistake that this check knows. "
            "Open the hints, and try a case small enough to work by hand."
        )

    def _viewed(self, result: Any) -> Any:
        return result if self.view is None else self.view(result)

    def _viewed_rounding(self, result: Any) -> float:
        """Return how far the view may have moved because the result was rounded."""
        sizes = numbers(result)
        if self.view is None or self.decimals is None or sizes is None:
            return 0.0
        largest = np.abs(sizes) + rounding_error(sizes, self.decimals)
        return np.max(self.view(largest) - self.view(np.abs(sizes)))


class Personal(Function):
    """A question on data that `inputs` simulates from the student's ID. The answer is a value.

    >>> Personal(lambda rng: (rng.normal(size=9),), np.mean, {}).fault(5.0, first_seed=1)[:24]
    'The values are not right'
    """

    decimals = None  # the question says how many it needs

    def fault(self, answer: Any, first_seed: int = 0) -> str | None:
        return self._fault_in(answer, first_seed)


def ask(
    kind: type[Function], inputs: Inputs, right: Callable, tol: float = 1e-6, **told: str
) -> Function:
    """Make a check whose mistakes are `right(..., slip=name)`, for each name in `told`.

    >>> def double(x, slip=""):
    ...     return x if slip == "once" else 2 * x
    >>> ask(Function, lambda rng: (rng.normal(),), double, once="Twice!").fault(lambda x: x)
    'Twice!'
    """
    return kind(inputs, right, {text: partial(right, slip=s) for s, text in told.items()}, tol)
