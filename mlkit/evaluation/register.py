"""The models that `compare` knows by name, and those it adds without being asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import get_tags

from mlkit.errors import InputError
from mlkit.models.adapter import OwnModel
from mlkit.models.base import TableClassifier
from mlkit.models.integration import LateIntegration, TunedMKL, refuse_scarce_source
from mlkit.models.kernel_sets import Kernels
from mlkit.models.learners import TunedLearner
from mlkit.models.linear import TunedLogistic
from mlkit.models.svm import TunedSVM
from mlkit.solvers import gram_matrices
from mlkit.study import Study, cleaning

MODELS = {
    "ridge": partial(TunedLogistic, l1_ratio=0.0),
    "lasso": partial(TunedLogistic, l1_ratio=1.0),
    "elastic_net": partial(TunedLogistic, l1_ratio=0.5),
    "linear_svm": partial(TunedSVM, kernel="linear"),
    "rbf_svm": partial(TunedSVM, kernel="rbf"),
    "mlp": partial(TunedLearner, learner="mlp"),
    "tree": partial(TunedLearner, learner="tree"),
    "forest": partial(TunedLearner, learner="forest"),
    "boosting": partial(TunedLearner, learner="boosting"),
    "mkl": partial(TunedMKL, method="sparse"),
    "mean_kernel": partial(TunedMKL, method="mean"),
    "early": partial(TunedSVM, kernel="rbf"),
    "late": partial(LateIntegration, rule="stack"),
    "late_average": partial(LateIntegration, rule="average"),
    "late_vote": partial(LateIntegration, rule="vote"),
    "best_source": partial(LateIntegration, rule="best"),
}
DEFAULT = ["mkl", "ridge", "lasso", "linear_svm", "rbf_svm", "forest"]
INTEGRATION = ["mkl", "mean_kernel", "early", "late", "late_average", "late_vote"]
BASELINES = ["chance", "covariates", "batch"]
SAME_MODEL = {"early": "rbf_svm", "rbf_svm": "early"}  # two names for it, so it runs under one


@dataclass(frozen=True)
class Entry:
    """An unfitted estimator, its `role` in the comparison, and the `table` that it is given."""

    estimator: Any
    role: str = "model"
    table: str = "features"


def entries(
    study: Study, models: Any, kernels: Kernels, integration: bool, cv: int, seed: int
) -> dict[str, Entry]:
    """Return the models asked for, then the integration models, single sources and baselines."""
    inner: dict[str, Any] = {"cv": cv, "random_state": seed}
    blocks = {name: pd.Index(columns) for name, columns in study.blocks.items()}  # quick to clone

    def by_name(name: str, **settings: Any) -> Any:
        model = MODELS[name](blocks=blocks, kinds=study.kinds, **inner, **settings)
        return model.set_params(kernels=kernels) if hasattr(model, "kernels") else model

    found, adds = {}, integration and len(study.tables) > 1
    for name, model in _named(DEFAULT if models is None else models):
        is_built_in = isinstance(model, str) and _name(model) == name
        if is_built_in and SAME_MODEL.get(name) in found:
            continue
        reserved = BASELINES + ([*INTEGRATION, "best_source"] if adds and not is_built_in else [])
        if name in found or name in reserved:
            raise InputError(f"The name {name} is taken. Name your models: models={{name: model}}.")
        if isinstance(model, str):
            found[name] = Entry(by_name(cleaning.find(model, MODELS, "model")))
        else:
            found[name] = Entry(OwnModel(_told_of(study, model), **inner))
    if adds:
        for name in [*INTEGRATION, "best_source"]:
            if not isinstance(
                getattr(found.get(SAME_MODEL.get(name, "")), "estimator", 0), TunedSVM
            ):
                found.setdefault(name, Entry(by_name(name), "integration"))
        for source in study.tables:
            name = f"{source} alone" if source in [*found, *BASELINES] else source
            found[name] = Entry(by_name("best_source", source=source), "source")
    found["chance"] = Entry(OwnModel(DummyClassifier()), "baseline", "nothing")
    for name, declared in [("covariates", study.covariates), ("batch", study.batch)]:
        if declared:
            found[name] = Entry(TunedLogistic(kinds="clinical", **inner), "baseline", name)
    return found


def entry_name(name: str, entries: Mapping[str, Entry]) -> str:
    """Return a model's name as a comparison spells it."""
    if name not in entries and SAME_MODEL.get(name) in entries:
        return SAME_MODEL[name]
    return cleaning.find(name, entries, "model in this comparison called")


def refuse_too_large(study: Study, entries: Mapping[str, Entry], samples: int) -> None:
    """Refuse models whose kernels would pass the memory limit on so many training samples."""
    for entry in entries.values():
        model = getattr(entry.estimator, "estimator", entry.estimator)
        if isinstance(model, TunedMKL) and model.blocks != "features":
            gram_matrices.refuse_if_too_large(len(study.tables), samples)
        elif isinstance(model, TunedMKL | TunedSVM | LateIntegration):
            gram_matrices.refuse_if_too_large(1, samples)


def refuse_unfit(study: Study, entries: Mapping[str, Entry], train: np.ndarray) -> None:
    """Refuse models that could not be fitted to the samples at the positions `train`."""
    refuse_too_large(study, entries, len(train))
    if study.incomplete == "keep" and any(
        isinstance(entry.estimator, LateIntegration) for entry in entries.values()
    ):
        for name, has_table in study.has_tables.items():
            rows = train[has_table.to_numpy()[train]]
            groups = None if study.groups is None else study.groups.iloc[rows]
            refuse_scarce_source(str(name), study.y.iloc[rows], groups, len(study.classes))


def _named(models: Any) -> list[tuple[str, Any]]:
    """Accept one model, a list of models and (name, model) pairs, or a dict."""
    if isinstance(models, Mapping):
        models = list(models.items())
    listed = [models] if isinstance(models, str) or hasattr(models, "fit") else list(models)
    if not listed:
        raise InputError(f"Name at least one model: {', '.join(MODELS)}.")
    return [
        (str(model[0]), model[1]) if isinstance(model, tuple) else (_name(model), model)
        for model in listed
    ]


def _name(model: Any) -> str:
    return cleaning.find(model, MODELS, "model") if isinstance(model, str) else type(model).__name__


def _told_of(study: Study, model: Any) -> Any:
    """Check a user's estimator. One of mlkit's, given no sources, takes the study's."""
    if isinstance(model, type) or not hasattr(model, "get_params") or not is_classifier(model):
        raise InputError(f"{model!r} is neither a model's name nor a scikit-learn classifier.")
    if get_tags(model).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel has seen the held-out samples, and cannot be divided into folds "
            'as a table is. Give the features, and the kernel as a function: compare(study, "mkl", '
            "kernels=[f]), where f(X, Z) returns the similarity of the rows of X to those of Z."
        )
    if (
        isinstance(model, TableClassifier)
        and model.kinds is None
        and model.blocks in (None, "features")
    ):
        return clone(model).set_params(blocks=model.blocks or study.blocks, kinds=study.kinds)
    return model
