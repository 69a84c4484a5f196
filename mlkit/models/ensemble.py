"""The mean of several models' predictions."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier

from mlkit.models.base import OutcomeModel


class Ensemble(OutcomeModel):
    """Average the probabilities, numbers or risks of `members`, a dict of estimators by name."""

    outcome_: Any

    def __init__(self, members: dict[str, Any], outcome: str = "classes") -> None:
        self.members = members
        self.outcome = outcome

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self.of([clone(model).fit(X, y, groups) for model in self.members.values()])

    def of(self, fitted: list[Any]) -> Self:
        """Take members that are fitted already."""
        self.members_, self.outcome_ = fitted, fitted[0].outcome_
        self.best_params_: dict = {}
        return self

    def kernels_held(self, tables: int) -> int:
        return max(model.kernels_held(tables) for model in self.members.values())

    def _decisions(self, X: Any) -> np.ndarray:
        if not is_classifier(self):
            return np.mean([model._decisions(X) for model in self.members_], axis=0)
        evidence = np.log(self.predict_proba(X).clip(1e-300) / self.outcome_.prevalence)
        return evidence[:, 1] - evidence[:, 0] if len(self.classes_) == 2 else evidence

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.mean([model.predict_proba(X) for model in self.members_], axis=0)

    def predict_risk(self, X: Any, time: float) -> np.ndarray:
        return np.mean([model.predict_risk(X, time) for model in self.members_], axis=0)
