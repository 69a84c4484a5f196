"""Ridge, lasso and elastic-net regression, tuned over a whole path at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlkit.errors import InputError
from mlkit.kernels import centre_on
from mlkit.models.features import Features
from mlkit.models.inner_folds import Training
from mlkit.models.shared_grams import PreparedRows, SharedGrams
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import Setting, TunedModel
from mlkit.outcomes import Outcome
from mlkit.solvers.penalised_path import dual_ridge_path, penalised_path


class PathFit:
    """A linear model for each C and target."""

    def __init__(
        self, sources: list[Source], outcome: Outcome, Cs: np.ndarray, l1_ratio: float
    ) -> None:
        self.features = Features(sources)
        X = self.features.learn(sources)
        paths = [penalised_path(X, loss, Cs, l1_ratio) for loss in outcome.losses()]
        self.coef, self.centre = (np.stack(part, axis=-1) for part in zip(*paths, strict=True))
        if l1_ratio == 1:
            _share_among_copies(X, self.coef)

    def scores(self, sources: list[Source]) -> np.ndarray:
        X = self.features.apply(sources)
        return np.tensordot(X, self.coef, (1, 1)).transpose(1, 0, 2) + self.centre[:, None]


class DualRidgeFit:
    """`PathFit` for ridge on a large, wide training set, from the Gram matrix that folds share."""

    def __init__(self, shared: SharedGrams, outcome: Outcome, Cs: np.ndarray) -> None:
        self.rows, self.positions = shared.kernel_set, shared.positions
        [gram] = shared.against(self.positions)
        self.features, self.means = self.rows.features, gram.mean(axis=0)
        centred = centre_on(gram, self.means, out=gram)
        paths = [dual_ridge_path(centred, loss, Cs) for loss in outcome.losses()]
        dual, self.centre = (np.stack(part, axis=-1) for part in zip(*paths, strict=True))
        self.dual = dual - dual.mean(axis=1, keepdims=True)  # which centres the training rows

    @property
    def coef(self) -> np.ndarray:
        """The coefficients, as (Cs, features, targets), of a fit to all the shared rows."""
        return (self.rows.train.T @ self.dual.astype(self.rows.train.dtype)).astype(float)

    def scores(self, sources: list) -> np.ndarray:
        pairs = self.rows.against(sources, self.positions)
        return (pairs - self.means) @ self.dual + self.centre[:, None]


def _share_among_copies(X: np.ndarray, coef: np.ndarray) -> None:
    """Give equal coefficients to columns that are equal up to sign, such as SNPs in perfect LD.

    The lasso's objective is the same for any split among them, so rounding would otherwise decide.
    `coef` is (Cs, features, classes). Copies are found by two projections, and then checked.
    """
    near = 1000 * np.finfo(X.dtype).eps
    directions = np.random.default_rng(0).normal(0, len(X) ** -0.5, (2, len(X)))
    major, minor = np.abs(directions.astype(X.dtype) @ X)
    order, used = major.argsort(), np.flatnonzero(coef.any(axis=(0, 2)))
    first, last = np.searchsorted(major[order], [major[used] - near, major[used] + near])
    for k in np.flatnonzero(last - first > 1):
        column, others = X[:, used[k]], order[first[k] : last[k]]
        others = others[np.abs(minor[others] - minor[used[k]]) <= near]
        if len(others) == 1:
            continue
        signs = np.sign(column @ X[:, others])
        same = np.abs(X[:, others] * signs - column[:, None]).max(axis=0) <= near
        copies, signs = others[same], signs[same, None]
        coef[:, copies] = signs * (signs * coef[:, copies]).mean(axis=1, keepdims=True)


@dataclass(eq=False, repr=False)
class TunedLinear(TunedModel):
    """Penalised logistic, least-squares or Cox regression, with C chosen in inner folds.

    With an L1 penalty, in a study large enough for one inner fold to rank the values of C, only its
    best six go on to the other folds, and the rest have no score in `tuning_`.

    Parameters
    ----------
    blocks, kinds
        As for `MKLClassifier`.
    l1_ratio : float
        0 for ridge, 1 for the lasso, and between them the elastic net.
    Cs : int or list
        scikit-learn's C, or how many to try. With an L1 penalty they rise a hundredfold from the
        value that keeps no feature. For ridge they run from 0.01 / p to 1,000 / p.
    cv, random_state : int
        The inner folds and their seed.
    outcome : {"classes", "numeric", "survival"}
        A number is standardised first. For survival, `y` has two columns: the time and the event.

    Attributes
    ----------
    coef_ : DataFrame
        A row for each prepared feature, and a column for each class against the rest, or one for
        the outcome. The features are standardised.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.linear(p=20, informative=1, auc=0.95).study
    >>> TunedLinear(l1_ratio=1).fit(study.X, study.y).coef_.abs().idxmax().item()
    'x01'
    """

    blocks: Blocks = None
    kinds: Kinds = None
    l1_ratio: float = 0.0
    Cs: int | Sequence[float] = 20
    cv: int = 5
    random_state: int = 0
    outcome: str = "classes"

    @property
    def finalists(self) -> int | None:  # type: ignore[override]
        """The weakest L1 penalties keep most features, and take most of the time."""
        return 6 if self.l1_ratio else None

    @property
    def coef_(self) -> pd.DataFrame:
        coef = self.fit_.coef[0] * self.outcome_.unit
        return pd.DataFrame(coef, self.fit_.features.names, self.outcome_.target_names)

    @property
    def effects_(self) -> pd.DataFrame:
        """The rows of `coef_` that are not zero, by feature and by the level of a category.

        The columns of a two-level category mirror each other, so they are given as one: the second
        level, in alphabetical order, against the first.
        """
        coef = self.coef_
        used = coef.any(axis=1).to_numpy()
        coef, levels, signs = coef[used], [], []
        for name, code in zip(coef.index, self.fit_.features.levels[used], strict=True):
            mirrored = code == 0 and len(self.layout_.levels[name]) == 2
            code = 1 if mirrored else code
            levels.append(self.layout_.level_name(name, code))
            signs.append(-1 if mirrored else 1)
        return coef.mul(signs, axis=0).groupby([coef.index, np.array(levels, dtype=str)]).sum()

    def _shared(self, sources: list[Source]) -> SharedGrams | None:
        is_wide = sum(len(source.features) for source in sources) > len(sources[0].values)
        is_ridge = self.l1_ratio == 0
        return PreparedRows(sources, linear=True).shared() if is_wide and is_ridge else None

    def _grid(self, training: Training) -> list[Setting]:
        sources, outcome = training.sources, training.outcome
        if not 0 <= self.l1_ratio <= 1 or np.min(self.Cs) <= 0:
            raise InputError("l1_ratio must lie from 0 to 1, and Cs must be positive.")
        if not isinstance(self.Cs, int):
            return [{"C": C} for C in sorted(self.Cs)]
        is_shared = isinstance(sources[0], SharedGrams)
        X = sources[0].kernel_set.train if is_shared else Features(sources).learn(sources)
        if self.l1_ratio == 0:
            Cs = np.logspace(-2, 3, self.Cs) / X.shape[1]
        else:  # no feature is kept while the penalty outweighs the steepest gradient
            residuals = [loss.residuals(np.full(len(X), loss.start)) for loss in outcome.losses()]
            steepest = np.abs(np.array(residuals, dtype=X.dtype) @ X).max()
            Cs = np.logspace(0, 2, self.Cs) * self.l1_ratio / max(steepest, 1e-6)
        return [{"C": C} for C in Cs.tolist()]

    def _fit_grid(self, training: Training, grid: list[Setting]) -> PathFit | DualRidgeFit:
        Cs = np.array([setting["C"] for setting in grid])
        if isinstance(shared := training.sources[0], SharedGrams):
            return DualRidgeFit(shared, training.outcome, Cs)
        return PathFit(training.sources, training.outcome, Cs, self.l1_ratio)


class TunedLogistic(TunedLinear):
    """`TunedLinear`, under the name that suits its default outcome, classes."""
