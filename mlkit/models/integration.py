"""Intermediate and late integration of several sources, tuned in inner folds."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlkit import folds
from mlkit.errors import InputError
from mlkit.models.kernel_sets import Kernels
from mlkit.models.mkl import KernelMachines
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import CalibratedClassifier, Setting, TunedClassifier
from mlkit.outcomes.calibration import Calibration
from mlkit.study import cleaning

RULES = ("stack", "average", "vote", "best")


def refuse_scarce_source(name: str, y: ArrayLike, groups: ArrayLike | None, classes: int) -> None:
    """Refuse a source whose own samples, labelled `y`, are too few to tune a model on."""
    sizes = folds.class_sizes(y, groups)
    if len(sizes) < classes or sizes.min() < 2:
        raise InputError(
            f"Too few training samples of some class have source {name}. Leave that source out."
        )


class TunedMKL(TunedClassifier):
    """`MKLClassifier` with C chosen in inner folds, and calibrated probabilities.

    Each fold builds one stack of kernels for all of `Cs`. The other parameters are those of
    `MKLClassifier`; `cv` and `random_state` set the inner folds.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.multiomics(n=80).study
    >>> TunedMKL(study.blocks, study.kinds).fit(study.X, study.y).weights_.index.tolist()
    ['expression', 'methylation', 'snp']
    """

    def __init__(
        self,
        blocks: Blocks = None,
        kinds: Kinds = None,
        kernels: Kernels = None,
        method: str = "sparse",
        Cs: Sequence[float] = (0.1, 1.0, 10.0),
        smoothing: float = 0.1,
        cv: int = 5,
        random_state: int = 0,
    ) -> None:
        self.blocks = blocks
        self.kinds = kinds
        self.kernels = kernels
        self.method = method
        self.Cs = Cs
        self.smoothing = smoothing
        self.cv = cv
        self.random_state = random_state

    @property
    def weights_(self) -> pd.Series:
        """Each kernel's weight, averaged over classes."""
        weights = self.machines_.weights[0].mean(axis=0)
        return pd.Series(weights, self.machines_.bank.names, name="weight")

    @property
    def source_weights_(self) -> pd.Series:
        """The total weight of each source's kernels."""
        return self.weights_.groupby(np.array(self.machines_.bank.owners)).sum()

    def _grid(self, sources: list[Source], codes: np.ndarray) -> list[Setting]:
        self._unfitted().refuse_if_too_large(sources)
        return [{"C": C} for C in sorted(self.Cs)]

    def _machines(
        self,
        sources: list[Source],
        codes: np.ndarray,
        groups: np.ndarray | None,
        grid: list[Setting],
    ) -> KernelMachines:
        return self._unfitted().fit(sources, codes, groups, [setting["C"] for setting in grid])

    def _unfitted(self) -> KernelMachines:
        per_feature = self.blocks == "features"
        return KernelMachines(
            self.kernels, per_feature, self.method, self.smoothing, self.random_state
        )


class LateIntegration(CalibratedClassifier):
    """One tuned SVM for each source, on that source's kernel, fused by a rule.

    Each member trains on the samples that have its source, and abstains on those that do not.

    Parameters
    ----------
    blocks, kinds, kernels
        As for `MKLClassifier`.
    rule : {"stack", "average", "vote", "best"}
        "stack" learns a non-negative weight for each member from its out-of-fold scores; "average"
        takes the mean probability; "vote" counts the members that call each class; "best" keeps
        only the member with the best inner AUC. The fused score is calibrated out of fold.
    source : str, optional
        With "best", keep this source instead.
    cv, random_state : int
        The inner folds and their seed.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.multiomics(n=80).study
    >>> late = LateIntegration(study.blocks, study.kinds).fit(study.X, study.y)
    >>> late.fused("vote").predict_proba(study.X).shape
    (80, 2)
    """

    def __init__(
        self,
        blocks: Blocks = None,
        kinds: Kinds = None,
        kernels: Kernels = None,
        rule: str = "stack",
        source: str | None = None,
        cv: int = 5,
        random_state: int = 0,
    ) -> None:
        self.blocks = blocks
        self.kinds = kinds
        self.kernels = kernels
        self.rule = rule
        self.source = source
        self.cv = cv
        self.random_state = random_state

    def fused(self, rule: str, source: str | None = None) -> Self:
        """Return a fitted copy that fuses the same members by another rule."""
        other = copy(self).set_params(rule=rule, source=source)
        other._fuse()
        return other

    def _fit(self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None) -> None:
        self.codes_, self.members_ = codes, {}
        names = [source.name for source in sources]
        given = self.kernels if isinstance(self.kernels, Mapping) else {}
        by_source = {cleaning.find(name, names, "source"): k for name, k in given.items()}
        self.present_ = np.array([source.present for source in sources])
        self.held_out_ = np.zeros((len(sources), len(codes), codes.max() + 1))
        for source, present, held_out in zip(sources, self.present_, self.held_out_, strict=True):
            units = None if groups is None else groups[present]
            refuse_scarce_source(source.name, codes[present], units, len(self.classes_))
            kernels = (
                by_source.get(source.name) if isinstance(self.kernels, Mapping) else self.kernels
            )
            member = TunedMKL(kernels=kernels, cv=self.cv, random_state=self.random_state)
            member._fit([source.rows(present)], codes[present], units)
            self.members_[source.name], held_out[present] = member, member.held_out_evidence_
        self._fuse()

    def _fuse(self) -> None:
        self.rule_, self.kept_ = cleaning.find(self.rule, RULES, "fusion rule"), list(self.members_)
        self.best_params_: Setting = {}
        if self.source is not None and self.rule_ != "best":
            source = cleaning.find(self.source, self.members_, "source")
            raise InputError(f'To keep only the source {source}, set rule="best".')
        if self.rule_ == "best":
            best = max(self.members_, key=lambda name: round(self.members_[name].best_score_, 12))
            self.kept_ = [cleaning.find(self.source or best, self.members_, "source")]
            self.best_params_ = {
                "source": self.kept_[0],
                **self.members_[self.kept_[0]].best_params_,
            }
        kept = np.isin(list(self.members_), self.kept_)
        self.calibration_ = Calibration(
            self._fused(self.held_out_[kept], self.present_[kept]), self.codes_
        )

    def _fused(self, evidence: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Reduce the members' evidence, (members, samples, classes), to what is calibrated."""
        voters = np.maximum(present.sum(axis=0), 1)[:, None]
        if self.rule_ == "vote":
            votes = (evidence == evidence.max(axis=2, keepdims=True)) & present[..., None]
            return votes.sum(axis=0, keepdims=True) / voters
        if self.rule_ == "average":
            ratios = np.exp(evidence) * present[..., None]
            return np.log(ratios.sum(axis=0, keepdims=True) / voters + 1e-12)
        return evidence - evidence.mean(axis=2, keepdims=True)

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        kept = [source for source in sources if source.name in self.kept_]
        present = np.array([source.present for source in kept])
        evidence = np.array([self.members_[source.name]._evidence([source]) for source in kept])
        return self.calibration_.evidence(self._fused(evidence * present[..., None], present))
