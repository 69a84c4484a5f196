"""A support vector machine on a learned, weighted sum of kernels."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mlkit import folds
from mlkit.errors import InputError
from mlkit.kernels import normalise
from mlkit.models import kernel_sets
from mlkit.models.base import TableClassifier, one_versus_rest
from mlkit.models.kernel_sets import Kernels
from mlkit.models.sources import Blocks, Kinds, Layout, Source, rows
from mlkit.solvers import gram_matrices, kernel_weights
from mlkit.solvers.svm import Machine, sparse_machines, weighted_machines
from mlkit.study import Study, cleaning

METHODS = ("sparse", "easy", "alignment", "mean")


class KernelMachines:
    """For each value of C, an SVM per class on its own weighted sum of one stack of kernels."""

    def __init__(
        self, kernels: Kernels, per_feature: bool, method: str, smoothing: float, seed: int
    ) -> None:
        self.method = cleaning.find(
            "easy" if method == "easymkl" else method, METHODS, "MKL method"
        )
        if not 0 < smoothing < 1:
            raise InputError(f"smoothing must lie between 0 and 1, not {smoothing}.")
        self.kernels, self.smoothing, self.seed = kernels, smoothing, seed
        self.factored = per_feature and kernels in (None, "linear", ["linear"])
        self.split_features = per_feature and not self.factored

    def fit(
        self,
        sources: list[Source],
        codes: np.ndarray,
        groups: np.ndarray | None,
        Cs: Sequence[float],
    ) -> "KernelMachines":
        """Set `weights` (Cs, classes, kernels), `dual` (Cs, classes, samples) and `bias`."""
        if not all(0 < C < np.inf for C in Cs):
            raise InputError(f"C must be a positive number, not {min(Cs)}.")
        self.refuse_if_too_large(sources)
        sources = kernel_sets.single_features(sources) if self.split_features else sources
        self.bank = (
            kernel_sets.FeatureBank()
            if self.factored
            else kernel_sets.SourceBank(sources, self.kernels)
        )
        cross_fit = self.bank.uses_labels and len(self.bank.names) > 1 and self.method != "mean"
        if cross_fit:
            weights = np.mean(list(self._cross_fitted(sources, codes, groups, Cs)), axis=0)
        stack, problems = self.bank.learn(sources, codes), one_versus_rest(codes)
        fitted = [
            weighted_machines(stack, y, Cs, weights[k])
            if cross_fit
            else self._machines(stack, y, Cs)
            for k, y in enumerate(problems)
        ]
        by_C = list(zip(*fitted, strict=True))
        self.weights, self.dual, self.bias = (
            np.array([[machine[part] for machine in row] for row in by_C]) for part in range(3)
        )
        return self

    @property
    def centre(self) -> np.ndarray:
        """The mean training score: the bias, since the kernels are centred."""
        return self.bias

    def refuse_if_too_large(self, sources: list[Source]) -> None:
        """Refuse a stack past the memory limit, before any work is done."""
        sources = kernel_sets.single_features(sources) if self.split_features else sources
        count = 1 if self.factored else len(kernel_sets.SourceBank(sources, self.kernels).names)
        gram_matrices.refuse_if_too_large(count, len(sources[0].values))

    def scores(self, sources: list[Source]) -> np.ndarray:
        """Score new rows, as (Cs, samples, classes)."""
        sources = kernel_sets.single_features(sources) if self.split_features else sources
        weights, dual = (part.reshape(self.bias.size, -1) for part in (self.weights, self.dual))
        scores = self.bank.scores(sources, weights, dual) + self.bias.ravel()
        return scores.reshape(-1, *self.bias.shape).transpose(1, 0, 2)

    def _machines(
        self, stack: gram_matrices.Stack, y: np.ndarray, Cs: Sequence[float]
    ) -> list[Machine]:
        if self.method == "sparse" and len(stack) > 1:
            return sparse_machines(stack, y, Cs)
        return weighted_machines(stack, y, Cs, self._weigh(stack, y, Cs))

    def _weigh(
        self, stack: gram_matrices.Stack, y: np.ndarray, Cs: Sequence[float]
    ) -> list[np.ndarray]:
        if self.method == "mean" or len(stack) == 1:
            weights = kernel_weights.mean_weights(stack)
        elif self.method == "easy":
            weights = kernel_weights.easy_weights(stack, y, self.smoothing)
        elif self.method == "alignment":
            weights = kernel_weights.alignment_weights(stack, y)
        else:
            return [weights for weights, *_ in sparse_machines(stack, y, Cs)]
        return [weights] * len(Cs)

    def _cross_fitted(
        self,
        sources: list[Source],
        codes: np.ndarray,
        groups: np.ndarray | None,
        Cs: Sequence[float],
    ) -> Iterator[np.ndarray]:
        """Weigh the kernels on each half of the rows, built with the other half's labels only.

        A table of noise gives a kernel close to the identity, which an SVM values as a ridge. So
        the identity itself competes too, takes that weight, and is then dropped.
        """
        for other, half in folds.stratified(codes, groups, 2, self.seed):
            bank = kernel_sets.SourceBank(sources, self.kernels)
            grams = bank.learn(rows(sources, half), codes[other], rows(sources, other)).grams
            identity = normalise(np.eye(len(half)))
            stack = gram_matrices.Dense(np.concatenate([grams, identity[None]]))
            weighed = [self._weigh(stack, y, Cs) for y in one_versus_rest(codes[half])]
            weights = np.array(weighed)[..., :-1] + 1e-9
            yield weights / weights.sum(axis=-1, keepdims=True)


class MKLClassifier(TableClassifier):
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

    def __init__(
        self,
        blocks: Blocks = None,
        kinds: Kinds = None,
        kernels: Kernels = None,
        method: str = "sparse",
        C: float = 1.0,
        smoothing: float = 0.1,
        random_state: int = 0,
        cv: folds.GroupedFolds | None = None,
    ) -> None:
        self.blocks = blocks
        self.kinds = kinds
        self.kernels = kernels
        self.method = method
        self.C = C
        self.smoothing = smoothing
        self.random_state = random_state
        self.cv = cv

    def _fit(self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None) -> None:
        per_feature = self.blocks == "features"
        machines = KernelMachines(
            self.kernels, per_feature, self.method, self.smoothing, self.random_state
        )
        self.machines_ = machines.fit(sources, codes, groups, [self.C])
        weights, bank = machines.weights[0], machines.bank
        table = pd.DataFrame(weights.T, bank.names, self.classes_[-len(weights) :])
        if not per_feature:
            place = [self.layout_.given_order.index(owner) for owner in bank.owners]
            table = table.iloc[np.argsort(place, kind="stable")]
        elif machines.factored:
            columns = getattr(self, "feature_names_in_", range(self.n_features_in_))
            table = table.reindex(columns, fill_value=0.0)
        self.class_weights_ = table
        self.weights_ = table.mean(axis=1).rename("weight")

    def _scores(self, sources: list[Source]) -> np.ndarray:
        return self.machines_.scores(sources)[0]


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
    bank = kernel_sets.SourceBank(sources, kernels)
    gram_matrices.refuse_if_too_large(len(bank.names), len(study.y))
    return dict(zip(bank.names, bank.learn(sources, pd.factorize(study.y)[0]).grams, strict=True))
