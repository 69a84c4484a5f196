"""A support vector machine on a learned, weighted sum of kernels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mlkit.errors import InputError
from mlkit.kernels import normalise
from mlkit.models import kernel_sets
from mlkit.models.base import TableModel
from mlkit.models.inner_folds import GroupedFolds, Training
from mlkit.models.kernel_sets import Kernels
from mlkit.models.shared_grams import SharedGrams
from mlkit.models.sources import Blocks, Kinds, Layout, Source
from mlkit.models.tuned import Setting, TunedModel
from mlkit.names import look_up
from mlkit.solvers import gram_matrices, kernel_weights
from mlkit.solvers.svm import WeightedSVM, sparse_svms, weighted_svms
from mlkit.study import Study

METHODS = ("sparse", "easy", "alignment", "mean")


class MKLFit:
    """For each value of C, an SVM per class on its own weighted sum of one set of Gram matrices."""

    def __init__(
        self, kernels: Kernels, per_feature: bool, method: str, smoothing: float, seed: int
    ) -> None:
        self.method = look_up(method, METHODS, "MKL method")
        if not 0 < smoothing < 1:
            raise InputError(f"smoothing must lie between 0 and 1, not {smoothing}.")
        self.kernels, self.smoothing, self.seed = kernels, smoothing, seed
        self.factored = per_feature and kernels in (None, "linear", ["linear"])
        self.split_features = per_feature and not self.factored

    def fit(self, training: Training, Cs: Sequence[float]) -> "MKLFit":
        """Set `weights` (Cs, classes, kernels), `dual` (Cs, classes, samples) and `bias`."""
        if not all(0 < C < np.inf for C in Cs):
            raise InputError(f"C must be a positive number, not {min(Cs)}.")
        sources, outcome, weights = training.sources, training.outcome, None
        if isinstance(shared := sources[0], SharedGrams):
            self.kernel_set, self.positions = shared.kernel_set, shared.positions
            grams = gram_matrices.Dense(shared.against(self.positions))
        else:
            self.kernel_set = self.kernel_set_for(sources)
            sources = kernel_sets.single_features(sources) if self.split_features else sources
            competing = len(self.kernel_set.names) > 1 if self.kernel_set.uses_labels else False
            if competing and self.method != "mean":
                halves = self._cross_fitted(replace(training, sources=sources), Cs)
                weights = np.mean(list(halves), axis=0)
            grams = self.kernel_set.learn(sources, outcome.codes)
        fitted = [
            self._svms(grams, y, Cs) if weights is None else weighted_svms(grams, y, Cs, weights[k])
            for k, y in enumerate(outcome.targets)
        ]
        by_C = list(zip(*fitted, strict=True))
        self.weights, self.dual, self.bias = (
            np.array([[svm[part] for svm in row] for row in by_C]) for part in range(3)
        )
        means = grams.times(np.full(len(outcome), 1 / len(outcome)))
        self.centre = np.sum(self.weights @ means * self.dual, axis=2) + self.bias
        return self

    def kernel_set_for(self, sources: list[Source]) -> Any:
        """Return the unfitted kernels, or refuse them if they would pass the memory limit."""
        if self.factored:
            gram_matrices.refuse_if_too_large(1, len(sources[0].values))
            return kernel_sets.FeatureKernels()
        sources = kernel_sets.single_features(sources) if self.split_features else sources
        kernel_set = kernel_sets.SourceKernels(sources, self.kernels)
        gram_matrices.refuse_if_too_large(len(kernel_set.names), len(sources[0].values))
        return kernel_set

    def scores(self, sources: list) -> np.ndarray:
        """Score new rows, as (Cs, samples, classes)."""
        weights, dual = (part.reshape(self.bias.size, -1) for part in (self.weights, self.dual))
        if isinstance(shared := sources[0], SharedGrams):
            scores = np.einsum("mis,sm->is", shared.against(self.positions) @ dual.T, weights)
        else:
            sources = kernel_sets.single_features(sources) if self.split_features else sources
            scores = self.kernel_set.scores(sources, weights, dual)
        return scores.reshape(-1, *self.bias.shape).transpose(1, 0, 2) + self.bias[:, None]

    def _svms(
        self, grams: gram_matrices.GramMatrices, y: np.ndarray, Cs: Sequence[float]
    ) -> list[WeightedSVM]:
        if self.method == "sparse" and len(grams) > 1:
            return sparse_svms(grams, y, Cs)
        return weighted_svms(grams, y, Cs, self._weigh(grams, y, Cs))

    def _weigh(
        self, grams: gram_matrices.GramMatrices, y: np.ndarray, Cs: Sequence[float]
    ) -> list[np.ndarray]:
        if self.method == "mean" or len(grams) == 1:
            weights = kernel_weights.mean_weights(grams)
        elif self.method == "easy":
            weights = kernel_weights.easy_weights(grams, y, self.smoothing)
        elif self.method == "alignment":
            weights = kernel_weights.alignment_weights(grams, y)
        else:
            return [weights for weights, *_ in sparse_svms(grams, y, Cs)]
        return [weights] * len(Cs)

    def _cross_fitted(self, training: Training, Cs: Sequence[float]) -> Iterator[np.ndarray]:
        """Weigh the kernels on each half of the rows, built with the other half's labels only.

        A table of noise gives a kernel close to the identity, which an SVM values as a ridge. So
        the identity itself competes too, takes that weight, and is then dropped.
        """
        for split in training.outcome.splits(training.groups, 2, self.seed):
            other, half = (training[rows] for rows in split)
            kernel_set = kernel_sets.SourceKernels(training.sources, self.kernels)
            built = kernel_set.learn(half.sources, other.outcome.codes, other.sources)
            identity = normalise(np.eye(len(half)))
            grams = gram_matrices.Dense(np.concatenate([built.array, identity[None]]))
            weighed = [self._weigh(grams, y, Cs) for y in half.outcome.targets]
            weights = np.array(weighed)[..., :-1] + 1e-9
            yield weights / weights.sum(axis=-1, keepdims=True)


class KernelWeights(TableModel):
    """What the two SVMs on weighted kernels share: how they are fitted, and their named weights."""

    kernels: Kernels
    method: str
    smoothing: float
    random_state: int
    fit_: MKLFit

    @property
    def class_weights_(self) -> pd.DataFrame:
        weights, kernel_set = self.fit_.weights[0], self.fit_.kernel_set
        table = pd.DataFrame(weights.T, kernel_set.names, self.classes_[-len(weights) :])
        if self.blocks != "features":
            place = [self.layout_.given_order.index(owner) for owner in kernel_set.owners]
            return table.iloc[np.argsort(place, kind="stable")]
        columns = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return table.reindex(columns, fill_value=0.0) if self.fit_.factored else table

    @property
    def weights_(self) -> pd.Series:
        """Each kernel's weight, averaged over classes."""
        return self.class_weights_.mean(axis=1).rename("weight")

    @property
    def source_weights_(self) -> pd.Series:
        """The total weight of each source's kernels."""
        weights = pd.Series(self.fit_.weights[0].mean(axis=0), name="weight")
        return weights.groupby(np.array(self.fit_.kernel_set.owners)).sum()

    def kernels_held(self, tables: int) -> int:
        return 1 if self.blocks == "features" else tables

    def _unfitted(self) -> MKLFit:
        per_feature = self.blocks == "features"
        return MKLFit(self.kernels, per_feature, self.method, self.smoothing, self.random_state)


@dataclass(eq=False, repr=False)
class MKLClassifier(KernelWeights):
    """Multiple kernel learning: an SVM on a weighted sum of kernels, with the weights learned.

    It takes feature tables. Each kernel is built, centred and scaled to variance one from the
    training rows alone. With more than two classes, each is set against the rest.

    Parameters
    ----------
    blocks : dict, "features" or None
        Each source's columns, by name or position, as in `Study.blocks`. "features" gives one
        kernel per feature (linear by default). None makes one source of the whole table.
    kinds : dict or str, optional
        Each source's kind, as in `Study.kinds`. It decides preprocessing and the default kernel:
        "wide_rbf" for continuous, "microbiome" for abundance, "ibs" for genotype, "clinical".
    kernels : kernel, list or dict, optional
        A list applies to every source, and a dict is per source. A kernel is the name of a function
        in `mlkit.kernels`, a `functools.partial` of one, or your own `f(X, Z)`, which is given
        proportions, allele counts or standardised values, with gaps filled.
    method : {"sparse", "easy", "alignment", "mean"}
        The optimum of `solve_mkl`'s problem, EasyMKL's weights, the best aligned, or equal ones.
    C : float
        The price of a margin violation.
    smoothing : float
        EasyMKL's lambda, between 0 and 1.
    random_state : int
        Seeds the halves on which kernels that use the labels are weighed.
    cv : None
        Leave it unset. `compare` uses it to bring the groups to a model inside a `Pipeline`.

    Attributes
    ----------
    weights_ : Series
        Each kernel's weight, averaged over classes: named, non-negative and summing to one.
    class_weights_ : DataFrame
        The weights for each class against the rest.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.datasets.load("breast")
    >>> model = MKLClassifier(blocks=study.blocks, kinds=study.kinds).fit(study.X, study.y)
    >>> model.weights_.idxmax()
    'mrna'
    """

    blocks: Blocks = None
    kinds: Kinds = None
    kernels: Kernels = None
    method: str = "sparse"
    C: float = 1.0
    smoothing: float = 0.1
    random_state: int = 0
    cv: GroupedFolds | None = None

    def _fit(self, training: Training) -> None:
        self.fit_ = self._unfitted().fit(training, [self.C])

    def _scores(self, sources: list[Source]) -> np.ndarray:
        return self.fit_.scores(sources)[0]


@dataclass(eq=False, repr=False)
class TunedMKL(TunedModel, KernelWeights):
    """`MKLClassifier` with C chosen in inner folds, and calibrated probabilities.

    Each fold builds its Gram matrices once for all of `Cs`. The other parameters are those of
    `MKLClassifier`; `cv` and `random_state` set the inner folds.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.multiomics(n=80).study
    >>> TunedMKL(study.blocks, study.kinds).fit(study.X, study.y).weights_.index.tolist()
    ['expression', 'methylation', 'snp']
    """

    blocks: Blocks = None
    kinds: Kinds = None
    kernels: Kernels = None
    method: str = "sparse"
    Cs: Sequence[float] = (0.1, 1.0, 10.0)
    smoothing: float = 0.1
    cv: int = 5
    random_state: int = 0

    def _shared(self, sources: list[Source]) -> SharedGrams | None:
        kernel_set = self._unfitted().kernel_set_for(sources)
        if kernel_set.uses_labels or self.blocks == "features":
            return None
        return SharedGrams.of(kernel_set, kernel_set.learn(sources, np.empty(0)).array)

    def _grid(self, training: Training) -> list[Setting]:
        if not isinstance(training.sources[0], SharedGrams):
            self._unfitted().kernel_set_for(training.sources)  # or a smaller inner fold might run
        return [{"C": C} for C in sorted(self.Cs)]

    def _fit_grid(self, training: Training, grid: list[Setting]) -> MKLFit:
        return self._unfitted().fit(training, [setting["C"] for setting in grid])


def source_kernels(study: Study, kernels: Kernels = None) -> dict[str, np.ndarray]:
    """Return a study's centred, scaled kernels by name, to draw. `kernels` is as for the models.

    They are built from all samples, so they are not for scoring. By default no label is used: an
    abundance table gets "aitchison", since its usual kernel would show classes even in noise.

    >>> import mlkit
    >>> source_kernels(mlkit.datasets.load("breast"))["protein"].shape
    (150, 150)
    """
    if kernels is None:
        kernels = {name: "aitchison" for name, kind in study.kinds.items() if kind == "abundance"}
    sources = Layout(study.X, study.blocks, study.kinds).sources(study.X, new=False)
    kernel_set = kernel_sets.SourceKernels(sources, kernels)
    gram_matrices.refuse_if_too_large(len(kernel_set.names), len(study.y))
    grams = kernel_set.learn(sources, pd.factorize(study.y)[0])
    return dict(zip(kernel_set.names, grams.array, strict=True))
