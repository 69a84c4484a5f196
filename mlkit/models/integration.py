"""Late integration: a base learner for each source, and a rule that fuses their predictions."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from mlkit.errors import InputError
from mlkit.models.gaussian_process import GaussianProcessMKL
from mlkit.models.inner_folds import Training
from mlkit.models.kernel_sets import Kernels
from mlkit.models.mkl import TunedMKL
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import CalibratedModel, Setting
from mlkit.names import look_up
from mlkit.outcomes import Outcome

BASE_LEARNERS: dict[str, Any] = {
    "classes": TunedMKL,
    "numeric": GaussianProcessMKL,
    "survival": GaussianProcessMKL,
}
RULES = ("stack", "average", "vote", "best")


def refuse_scarce_source(name: str, outcome: Outcome, groups: ArrayLike | None) -> None:
    """Refuse a source whose own samples, which have this outcome, are too few to tune on."""
    if outcome.fewest(groups) < 2:
        raise InputError(
            f"Too few training samples, of some class or with an event, have source {name}. Leave "
            "that source out."
        )


@dataclass(eq=False, repr=False)
class LateIntegration(CalibratedModel):
    """A base learner for each source, on that source's kernel, fused by a rule.

    For classes it is a tuned SVM, and otherwise a Gaussian process, and only "stack" and "best"
    apply. Each member trains on the samples that have its source, and abstains on those that do
    not.

    Parameters
    ----------
    blocks, kinds, kernels
        As for `MKLClassifier`.
    rule : {"stack", "average", "vote", "best"}
        "stack" learns a non-negative weight for each member from its out-of-fold scores; "average"
        takes the mean probability; "vote" counts the members that call each class; "best" keeps
        only the member with the best inner score, counting chance for the samples that it lacks.
        The fused score is calibrated out of fold.
    source : str, optional
        With "best", keep this source instead.
    cv, random_state : int
        The inner folds and their seed.
    outcome : {"classes", "numeric", "survival"}

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.multiomics(n=80).study
    >>> late = LateIntegration(study.blocks, study.kinds).fit(study.X, study.y)
    >>> late.fused("vote").predict_proba(study.X).shape
    (80, 2)
    """

    blocks: Blocks = None
    kinds: Kinds = None
    kernels: Kernels = None
    rule: str = "stack"
    source: str | None = None
    cv: int = 5
    random_state: int = 0
    outcome: str = "classes"

    def kernels_held(self, tables: int) -> int:
        return 1

    def fused(self, rule: str, source: str | None = None) -> Self:
        """Return a fitted copy that fuses the same members by another rule."""
        other = copy(self).set_params(rule=rule, source=source)
        other._fuse()
        return other

    def _fit(self, training: Training) -> None:
        self.members_, evidence, sources = {}, [], training.sources
        names = [source.name for source in sources]
        given = self.kernels if isinstance(self.kernels, Mapping) else {}
        by_source = {look_up(name, names, "source"): k for name, k in given.items()}
        self.present_ = np.array([source.present for source in sources])
        for source, present in zip(sources, self.present_, strict=True):
            own = replace(training, sources=[source])[present]
            refuse_scarce_source(source.name, own.outcome, own.groups)
            kernels = (
                by_source.get(source.name) if isinstance(self.kernels, Mapping) else self.kernels
            )
            member = BASE_LEARNERS[own.outcome.kind](
                kernels=kernels, cv=self.cv, random_state=self.random_state
            )
            member._fit(own)
            self.members_[source.name] = member
            evidence.append(np.zeros((len(training), member.held_out_evidence_.shape[1])))
            evidence[-1][present] = member.held_out_evidence_
        self.held_out_ = np.array(evidence)
        self._fuse()

    def _fuse(self) -> None:
        self.rule_, self.kept_ = look_up(self.rule, RULES, "fusion rule"), list(self.members_)
        self.best_params_: Setting = {}
        if self.rule_ in ("average", "vote") and not is_classifier(self):
            raise InputError(f'The rule {self.rule_} is for classes. Use "stack" or "best".')
        if self.source is not None and self.rule_ != "best":
            source = look_up(self.source, self.members_, "source")
            raise InputError(f'To keep only the source {source}, set rule="best".')
        if self.rule_ == "best":
            self.kept_ = [look_up(self.source or self._best_source(), self.members_, "source")]
            self.best_params_ = {
                "source": self.kept_[0],
                **self.members_[self.kept_[0]].best_params_,
            }
        kept = np.isin(list(self.members_), self.kept_)
        fused = self._fused(self.held_out_[kept], self.present_[kept])
        self.calibration_ = self.outcome_.calibration(fused)

    def _best_source(self) -> str:
        """A member was scored on its own samples, and does no better than chance on the others."""
        scores = np.array([member.best_score_ for member in self.members_.values()])
        leads = (scores - self.outcome_.score.chance) * self.present_.mean(axis=1)
        return list(self.members_)[leads.round(12).argmax()]

    def _fused(self, evidence: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Reduce the members' evidence, (members, samples, classes), to what is calibrated."""
        voters = np.maximum(present.sum(axis=0), 1)[:, None]
        if self.rule_ == "vote":
            votes = (evidence == evidence.max(axis=2, keepdims=True)) & present[..., None]
            return votes.sum(axis=0, keepdims=True) / voters
        if self.rule_ == "average":
            ratios = np.exp(evidence) * present[..., None]
            return np.log(ratios.sum(axis=0, keepdims=True) / voters + 1e-12)
        return evidence - evidence.mean(axis=2, keepdims=True) * (evidence.shape[2] > 1)

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        kept = [source for source in sources if source.name in self.kept_]
        present = np.array([source.present for source in kept])
        evidence = np.array([self.members_[source.name]._evidence([source]) for source in kept])
        return self.calibration_.evidence(self._fused(evidence * present[..., None], present))
