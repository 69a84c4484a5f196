"""Multiple kernel learning with weights by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlkit.errors import InputError
from mlkit.models.focused_kernel import Dominance, FocusedKernel, View, feature_weights
from mlkit.models.inner_folds import Training, inner_splits, out_of_fold
from mlkit.models.kernel_sets import Kernels, SourceKernels
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import CalibratedModel
from mlkit.solvers.gaussian_process import kernel_ridge, likeliest_variances, log_likelihood
from mlkit.solvers.gram_matrices import Dense, refuse_if_too_large

FOCUS = 1 / 3  # the focused kernel's part in a prediction
DOMINANCE = 1 / 4  # the prior of a dominance deviation, where its allele count has one
MOST_WEIGHED = 1500  # samples; a few variances need no more, and each step costs their cube
MOST_REPLICATES = 4.0


@dataclass(eq=False, repr=False)
class GaussianProcessMKL(CalibratedModel):
    """Multiple kernel learning as a Gaussian process, with no hyperparameter to tune.

    Each source has a kernel, and their weights and the noise maximise the marginal likelihood of
    the standardised outcome. A third of each prediction comes from a second kernel that favours
    the features most correlated with the outcome, among them each SNP's dominance deviation.
    Inner folds serve only to calibrate.

    Parameters
    ----------
    blocks, kinds
        As for `MKLClassifier`.
    kernels : optional
        As for `MKLClassifier`, but none may use the labels. By default a source has the sum of
        wide RBF kernels on its views: presence, logarithm and square root for abundances, allele
        counts for genotypes, and otherwise each feature's rank among the training values.
    outcome : {"classes", "numeric", "survival"}
        For survival, `y` has two columns: the time and the event.
    cv, random_state : int
        The inner folds and their seed.

    Attributes
    ----------
    weights_, source_weights_ : Series
        Each kernel's weight, and each source's total: non-negative, and summing to one.
    variances_ : Series
        The variance of each kernel, and of the "noise".
    log_likelihood_ : float
        The marginal log likelihood at those variances.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.datasets.load("breast")
    >>> GaussianProcessMKL(study.blocks, study.kinds).fit(study.X, study.y).weights_.idxmax()
    'mrna'
    """

    blocks: Blocks = None
    kinds: Kinds = None
    kernels: Kernels = None
    outcome: str = "classes"
    cv: int = 5
    random_state: int = 0

    def kernels_held(self, tables: int) -> int:
        return tables

    def _fit(self, training: Training) -> None:
        sources, outcome, groups = training.sources, training.outcome, training.groups
        self.kernel_set_ = SourceKernels(sources, self.kernels, default="views")
        if self.kernel_set_.uses_labels or self.blocks == "features":
            raise InputError(
                "gp_mkl takes neither a kernel that uses the labels, such as microbiome, nor a "
                "kernel for each feature. Use mkl for those."
            )
        refuse_if_too_large(len(self.kernel_set_.names), len(outcome))
        grams = self.kernel_set_.learn(sources, outcome.targets[0])
        y = _standardised(outcome.targets)
        self._weigh(grams, y)
        gram = grams.mix(self.weights_.to_numpy())
        del grams

        # Samples of one subject share their noise, so each tells less than an independent one.
        replicates = min(len(outcome) / outcome.distinct_units(groups), MOST_REPLICATES)
        ridge = replicates * self.variances_.iloc[-1] / self.variances_.iloc[:-1].sum()
        views = self._views(sources)
        splits = inner_splits(outcome, groups, self.cv, self.random_state)
        row_sets = [*(train for train, _ in splits), np.arange(len(outcome))]
        weights = feature_weights(views, self._priors(), y, row_sets)
        weights_for = {rows.tobytes(): row for rows, row in zip(row_sets, weights, strict=True)}

        def fitted(rows: np.ndarray) -> tuple[np.ndarray, FocusedKernel]:
            centred = y[:, rows] - y[:, rows].mean(axis=1, keepdims=True)
            dual = kernel_ridge(gram[np.ix_(rows, rows)], centred, ridge)
            return dual, FocusedKernel(
                views, weights_for[rows.tobytes()], rows, centred, replicates
            )

        def scores_of(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            dual, focused = fitted(train)
            broad = gram[np.ix_(test, train)] @ dual.T
            return ((1 - FOCUS) * broad + FOCUS * focused.scores(views, test))[None]

        held_out = out_of_fold(scores_of, splits, len(outcome))
        self.best_params_: dict = {}
        self.best_score_ = float(outcome.tuning_score(np.nan_to_num(held_out[0]), outcome))
        self._calibrate(held_out, outcome)
        self.dual_, self.focused_ = fitted(row_sets[-1])

    def _weigh(self, grams: Dense, y: np.ndarray) -> None:
        if y.shape[1] > MOST_WEIGHED:
            rows = np.random.default_rng(self.random_state).permutation(y.shape[1])[:MOST_WEIGHED]
            grams, y = (
                Dense(np.array([gram[np.ix_(rows, rows)] for gram in grams.array])),
                y[:, rows],
            )
        variances = likeliest_variances(grams, y)
        self.log_likelihood_ = log_likelihood(grams, y, variances)[0]
        self.variances_ = pd.Series(variances, [*self.kernel_set_.names, "noise"], name="variance")
        self.weights_ = (self.variances_.iloc[:-1] / variances[:-1].sum()).rename("weight")
        self.source_weights_ = self.weights_.groupby(np.array(self.kernel_set_.owners)).sum()

    def _views(self, sources: list[Source], new: bool = False) -> list[View]:
        """Return the features behind each kernel, and then any genotypes' dominance deviations.

        They are zero where a sample lacks the source.
        """
        named, members = {source.name: source for source in sources}, self.kernel_set_.members
        views = [kernel.features(named[kernel.source], new) for kernel in members]
        if not new:
            genotypes = [k for k, m in enumerate(members) if named[m.source].kind == "genotype"]
            self.dominance_ = {k: Dominance.regression(views[k]) for k in genotypes}
        return [*views, *(Dominance(views[k], *line) for k, line in self.dominance_.items())]

    def _priors(self) -> list[float]:
        """Share each kernel's weight among its views. A kernel of your own adds no feature."""
        pairs = zip(self.kernel_set_.members, self.weights_, strict=True)
        priors = [weight / kernel.views if kernel.views else 0.0 for kernel, weight in pairs]
        return [*priors, *(DOMINANCE * priors[k] for k in self.dominance_)]

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        views, priors = self._views(sources, new=True), self._priors()
        weights = np.tile(self.weights_.to_numpy(), (len(self.dual_), 1))
        broad = self.kernel_set_.scores(sources, weights, self.dual_, views[: weights.shape[1]])
        focus = FOCUS * any(priors)
        scores = (1 - focus) * broad + focus * self.focused_.scores(views)
        return self.calibration_.evidence(scores[None])


def _standardised(targets: np.ndarray) -> np.ndarray:
    spread = targets.std(axis=1, keepdims=True)
    return (targets - targets.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1.0)
