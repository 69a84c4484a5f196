"""Fit models on one fold."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlkit.evaluation.design import Fold
from mlkit.evaluation.entries import Entry
from mlkit.models.ensemble import Ensemble
from mlkit.models.integration import LateIntegration
from mlkit.outcomes import Outcome
from mlkit.study import Study
from mlkit.study.alleles import AS_TRAINED


def table_for(study: Study, name: str) -> pd.DataFrame:
    """Return what a model is shown: the "features", "covariates", "both", "batch" or "nothing"."""
    if name == "covariates":
        return study.metadata[study.covariates]
    if name == "batch" and study.batches is not None:
        return ("batch " + study.batches).to_frame()
    if name == "both":
        covariates = table_for(study, "covariates").add_prefix("covariate ")
        return pd.concat([study.nuisance.features, covariates], axis=1)
    if name == "features":
        return study.nuisance.features
    return pd.DataFrame({"nothing": 0.0}, study.y.index)


@dataclass(eq=False)
class Job:
    """All that a worker needs of a study, and the models to fit to it."""

    tables: dict[str, pd.DataFrame]
    outcome: Outcome
    groups: pd.Series | None
    entries: Mapping[str, Entry]

    @classmethod
    def of(cls, study: Study, entries: Mapping[str, Entry]) -> "Job":
        names = dict.fromkeys(entry.table for entry in entries.values())
        tables = {name: table_for(study, name).copy(deep=False) for name in names}
        for table in tables.values():
            table.attrs = dict(AS_TRAINED)
        return cls(tables, study.outcome, study.groups, entries)

    def fitted(self, train: np.ndarray) -> Iterator[tuple[str, Any]]:
        """Fit each model on the rows `train`.

        Late integrations share one set of base learners, and an ensemble shares its members.
        """
        groups = None if self.groups is None else self.groups.iloc[train]
        y = self.outcome[train].y.set_axis(next(iter(self.tables.values())).index[train])
        members = {m for e in self.entries.values() if e.record for m in e.record.members}
        shared: dict[str, Any] = {}

        def fit(model: Any, table: str, key: str | None) -> Any:
            if key not in shared:
                model = clone(model).fit(self.tables[table].iloc[train], y, groups)
                if key is None:
                    return model
                shared[key] = model
            return shared[key]

        for name, entry in self.entries.items():
            model = entry.estimator
            if isinstance(model, LateIntegration):
                yield name, fit(model, entry.table, "late").fused(model.rule, model.source)
            elif isinstance(model, Ensemble):
                yield (
                    name,
                    copy(model).of([fit(m, entry.table, n) for n, m in model.members.items()]),
                )
            else:
                yield name, fit(model, entry.table, next(iter(members & set(entry.names)), None))


@dataclass
class FoldResult:
    """One model's prediction for one fold, and what it had learned."""

    prediction: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)
    tuning: pd.DataFrame | None = None
    weights: pd.Series | None = None
    source_weights: pd.Series | None = None
    coefficients: pd.DataFrame | None = None


def run_fold(job: Job, fold: Fold) -> dict[str, FoldResult]:
    """Fit every model on a fold's training rows, and predict its test rows."""
    results = {}
    for name, model in job.fitted(fold.train):
        held_out = job.tables[job.entries[name].table].iloc[fold.test]
        learner = getattr(model, "model_", model)
        results[name] = FoldResult(
            job.outcome.predicted_by(model, held_out),
            model.best_params_,
            getattr(learner, "tuning_", None),
            getattr(learner, "weights_", None),
            getattr(learner, "source_weights_", None),
            getattr(learner, "effects_", None) if getattr(learner, "l1_ratio", 0) else None,
        )
    return results


def fold_score(outcome: Outcome, fold: Fold, prediction: np.ndarray) -> Any:
    """Score one or more predictions of a fold's test rows."""
    return outcome[fold.test].score_of(prediction, outcome[fold.train])
