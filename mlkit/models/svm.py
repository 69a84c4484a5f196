"""Linear and RBF support vector machines, tuned on distances that are computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlkit.errors import InputError
from mlkit.models.inner_folds import Training
from mlkit.models.shared_grams import PreparedRows, SharedGrams
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import Setting, TunedModel
from mlkit.names import look_up
from mlkit.outcomes import Outcome
from mlkit.solvers.gram_matrices import refuse_if_too_large
from mlkit.solvers.svm import classifiers, regressors

# By outcome: the solver, and the values of C for the linear kernel (times p) and the RBF kernel.
# With a number, a high C makes the fit pass through every sample, and takes libsvm very long.
SOLVERS: dict[str, Any] = {
    "classes": (classifiers, np.logspace(-1, 2, 7), np.logspace(-1, 3, 5)),
    "numeric": (regressors, np.logspace(-2, 1, 7), np.logspace(-1, 1, 5)),
}


class SVMFit:
    """An SVM for each setting and class. A setting with no `gamma` is linear."""

    def __init__(self, sources: list, outcome: Outcome, grid: list[Setting]) -> None:
        self.gammas = np.array([setting.get("gamma", 0.0) for setting in grid])
        self.positions: np.ndarray | None
        problems, solve, features = outcome.targets, SOLVERS[outcome.kind][0], None
        if isinstance(shared := sources[0], SharedGrams):
            self.rows, self.positions = shared.kernel_set, shared.positions
            [pairs] = shared.against(self.positions)
        else:
            self.rows, self.positions = PreparedRows(sources, linear=not self.gammas.any()), None
            pairs, features = self.rows.against(), None if self.gammas.any() else self.rows.train
        self.dual = np.zeros((len(grid), len(outcome), len(problems)))
        self.bias, self.centre = np.zeros((2, len(grid), len(problems)))
        for chosen, gram in self._grams(pairs):
            Cs = [grid[s]["C"] for s in chosen]
            for k, y in enumerate(problems):
                machines, binding = solve(gram, y, Cs, tol=1e-5, features=features), True
                for s, C in zip(chosen, Cs, strict=True):
                    if binding:  # once no multiplier is near C, a higher C changes nothing
                        dual, bias = next(machines)
                        binding = np.abs(dual).max() > 0.9 * C
                    self.dual[s, :, k], self.bias[s, k] = dual, bias
            if outcome.estimator_type == "classifier":  # a predicted number needs no shift
                self.centre[chosen] = gram.mean(axis=0) @ self.dual[chosen] + self.bias[chosen]

    def scores(self, sources: list) -> np.ndarray:
        pairs = self.rows.against(sources, self.positions)
        scores = np.zeros((len(self.dual), len(pairs), self.dual.shape[2]))
        for chosen, gram in self._grams(pairs):
            scores[chosen] = gram @ self.dual[chosen] + self.bias[chosen, None]
        return scores

    def _grams(self, pairs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each kernel, from inner products or distances, with the settings that use it."""
        for gamma in np.unique(self.gammas):
            yield np.flatnonzero(self.gammas == gamma), np.exp(-gamma * pairs) if gamma else pairs


@dataclass(eq=False, repr=False)
class TunedSVM(TunedModel):
    """An SVM on prepared features, with C and gamma chosen in inner folds.

    In a study large enough for one inner fold to rank the settings, only its best four go on to the
    other folds, and the rest have no score in `tuning_`.

    Parameters
    ----------
    blocks, kinds
        As for `MKLClassifier`. All sources go into one kernel.
    kernel : {"rbf", "linear"}
    Cs, gammas : list, optional
        By default, for p prepared features: linear, seven C from 0.1 / p to 100 / p; RBF, five C
        from 0.1 to 1,000 and five gamma from 1 / 64p to 4 / p.
    cv, random_state : int
        The inner folds and their seed.
    outcome : {"classes", "numeric"}
        A number is standardised, and has a lower range of C.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.linear(p=20).study
    >>> len(TunedSVM().fit(study.X, study.y).tuning_)
    25
    """

    finalists = 4

    blocks: Blocks = None
    kinds: Kinds = None
    kernel: str = "rbf"
    Cs: Sequence[float] | None = None
    gammas: Sequence[float] | None = None
    cv: int = 5
    random_state: int = 0
    outcome: str = "classes"

    def kernels_held(self, tables: int) -> int:
        return 1

    @property
    def _is_linear(self) -> bool:
        return look_up(self.kernel, ["linear", "rbf"], "SVM kernel") == "linear"

    def _shared(self, sources: list[Source]) -> SharedGrams:
        refuse_if_too_large(1, len(sources[0].values))
        return PreparedRows(sources, self._is_linear).shared()

    def _grid(self, training: Training) -> list[Setting]:
        refuse_if_too_large(1, len(training))
        sources, outcome, linear = training.sources, training.outcome, self._is_linear
        rows = getattr(sources[0], "kernel_set", None) or PreparedRows(sources, linear)
        p = rows.train.shape[1]
        _, for_linear, for_rbf = SOLVERS[look_up(outcome.kind, SOLVERS, "SVM for the outcome")]
        usual = for_linear / p if linear else for_rbf
        Cs = np.sort(usual if self.Cs is None else self.Cs).tolist()
        gammas = np.sort(
            4.0 ** np.arange(-3, 2) / p if self.gammas is None else self.gammas
        ).tolist()
        if min(Cs + gammas) <= 0:
            raise InputError("Every C and gamma must be positive.")
        return (
            [{"C": C} for C in Cs] if linear else [{"C": C, "gamma": g} for C in Cs for g in gammas]
        )

    def _fit_grid(self, training: Training, grid: list[Setting]) -> SVMFit:
        return SVMFit(training.sources, training.outcome, grid)
