"""Fisher's discriminant in a kernel's feature space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlkit import kernels
from mlkit.errors import InputError
from mlkit.models.base import OutcomeModel, in_order_of
from mlkit.models.kernel_sets import RECIPES
from mlkit.names import look_up
from mlkit.outcomes import Classes
from mlkit.solvers.fisher import solve_fisher
from mlkit.solvers.gram_matrices import refuse_if_too_large


@dataclass(eq=False, repr=False)
class KernelFisherDiscriminant(OutcomeModel):
    """The direction in feature space that parts the class means most, relative to their spread.

    With two classes it maximises ``(w'(m1 - m0))² / (w'Sw + penalty w'w)``, where S is the pooled
    within-class covariance (dividing by n), and cuts midway between the means. Like `SVC`, it
    uses the features as given: scale them in a `Pipeline`.

    Parameters
    ----------
    kernel : str or callable
        The name of a function in `mlkit.kernels`, your own `f(X, Z)`, or "precomputed".
    gamma, degree : float, int
        For "rbf" and "polynomial".
    penalty : float
        The ridge added to S.

    Examples
    --------
    >>> xor = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> KernelFisherDiscriminant().fit(xor, list("aabb")).predict([[0.9, 0.1]]).tolist()
    ['b']
    """

    kernel: str | Callable = "rbf"
    gamma: float | None = None
    degree: int = 2
    penalty: float = 1e-2

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the training samples."""
        self.X_fit_, labels = validate_data(self, X, in_order_of(X, y), dtype=float)
        self.outcome_ = outcome = Classes.of(labels)
        self.codes_ = outcome.codes
        if not self.penalty > 0:
            raise InputError(f"penalty must be positive, not {self.penalty}.")
        refuse_if_too_large(1, len(labels))
        gram = self._gram(self.X_fit_)
        if self.kernel not in RECIPES:
            kernels.check(gram, getattr(self.kernel, "__name__", str(self.kernel)))
        self.means_ = gram.mean(axis=0)
        self.dual_coef_, self.intercept_ = solve_fisher(
            kernels.centre(gram), self.codes_, self.penalty
        )
        return self

    def _decisions(self, X: ArrayLike) -> np.ndarray:
        """Score each class; with two classes, the second's lead over the first."""
        check_is_fitted(self)
        gram = self._gram(validate_data(self, X, reset=False, dtype=float))
        scores = kernels.centre_on(gram, self.means_) @ self.dual_coef_ + self.intercept_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _gram(self, X: np.ndarray) -> np.ndarray:
        if callable(self.kernel):
            return np.asarray(self.kernel(X, self.X_fit_), dtype=float)
        name = look_up(self.kernel, [*RECIPES.keys() - {"views"}, "precomputed"], "kernel")
        if name == "precomputed":
            return X
        settings: dict[str, dict] = {
            "rbf": {"gamma": self.gamma},
            "polynomial": {"gamma": self.gamma, "degree": self.degree},
            "microbiome": {"y": self.codes_},
        }
        return RECIPES[name].function(X, self.X_fit_, **settings.get(name, {}))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
