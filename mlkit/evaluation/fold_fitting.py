"""Fit models on one fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlkit.evaluation.design import Fold
from mlkit.evaluation.register import Entry
from mlkit.models.integration import LateIntegration
from mlkit.study import Study
from mlkit.study.alleles import AS_TRAINED


def table_for(study: Study, name: str) -> pd.DataFrame:
    """Return what a model is shown: the "features", the "covariates", the "batch" or "nothing"."""
    if name == "covariates":
        return study.metadata[study.covariates]
    if name == "batch" and study.batches is not None:
        return ("batch " + study.batches).to_frame()
    return study.X if name == "features" else pd.DataFrame({"nothing": 0.0}, study.y.index)


@dataclass(eq=False)
class Data:
    """All that a job needs of a study, and the models to fit to it."""

    tables: dict[str, pd.DataFrame]
    y: pd.Series
    groups: pd.Series | None
    classes: list
    entries: Mapping[str, Entry]

    @classmethod
    def of(cls, study: Study, entries: Mapping[str, Entry]) -> "Data":
        tables = {e.table: table_for(study, e.table).copy(deep=False) for e in entries.values()}
        for table in tables.values():
            table.attrs = dict(AS_TRAINED)
        return cls(tables, study.y, study.groups, study.classes, entries)

    def codes(self, y: pd.Series) -> np.ndarray:
        """Number labels by their place in `classes`."""
        return pd.Index(self.classes).get_indexer(y)

    def fitted(self, train: np.ndarray, y: pd.Series) -> Iterator[tuple[str, Any]]:
        """Fit each model on the rows `train`. Late integrations share one set of members."""
        groups, late = None if self.groups is None else self.groups.iloc[train], None
        tables = {name: table.iloc[train] for name, table in self.tables.items()}
        for name, entry in self.entries.items():
            model = entry.estimator
            if late is not None and isinstance(model, LateIntegration):
                yield name, late.fused(model.rule, model.source)
                continue
            model = clone(model).fit(tables[entry.table], y.iloc[train], groups)
            late = model if isinstance(model, LateIntegration) else late
            yield name, model


def log_probabilities(model: Any, X: pd.DataFrame, classes: Sequence) -> np.ndarray:
    """Return a column for each of `classes`, in their order."""
    columns = pd.Index(model.classes_).get_indexer(classes)
    return np.log(model.predict_proba(X)[:, columns].clip(1e-300))


def ranking(logs: np.ndarray) -> np.ndarray:
    """Return the scores that AUC ranks: log-odds with two classes, since probabilities saturate."""
    return np.diff(logs) if logs.shape[1] == 2 else logs


@dataclass
class Outcome:
    """One model's predictions for one fold, and what it had learned."""

    logs: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)
    tuning: pd.DataFrame | None = None
    weights: pd.Series | None = None
    source_weights: pd.Series | None = None
    coefficients: pd.DataFrame | None = None


def run_fold(data: Data, fold: Fold, y: pd.Series | None = None) -> dict[str, Outcome]:
    """Fit every model on a fold's training rows, and predict its test rows."""
    outcomes = {}
    for name, model in data.fitted(fold.train, data.y if y is None else y):
        held_out = data.tables[data.entries[name].table].iloc[fold.test]
        learner = getattr(model, "model_", model)
        outcomes[name] = Outcome(
            log_probabilities(model, held_out, data.classes),
            model.best_params_,
            getattr(learner, "tuning_", None),
            getattr(learner, "weights_", None),
            getattr(learner, "source_weights_", None),
            getattr(learner, "effects_", None) if getattr(learner, "l1_ratio", 0) else None,
        )
    return outcomes
