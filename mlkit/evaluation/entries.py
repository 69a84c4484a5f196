"""The models of one comparison: those asked for, and those that it adds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import get_tags

from mlkit.errors import InputError
from mlkit.evaluation.register import DEFAULT, INTEGRATION, MODELS, SAME_MODEL, Model
from mlkit.models.adapter import Adapter
from mlkit.models.base import TableModel
from mlkit.models.inner_folds import part_of
from mlkit.models.integration import LateIntegration, refuse_scarce_source
from mlkit.models.kernel_sets import Kernels
from mlkit.models.tuned import Chance
from mlkit.names import look_up
from mlkit.solvers.gram_matrices import refuse_if_too_large
from mlkit.study import Study

BASELINES = ["chance", "covariates", "batch"]


@dataclass(frozen=True)
class Entry:
    """An unfitted estimator, its `role` in the comparison, and the `table` that it is given."""

    estimator: Any
    role: str = "model"
    table: str = "features"
    description: str = ""
    record: Model | None = None


def entered(
    study: Study, models: Any, kernels: Kernels, integration: bool, cv: int, seed: int
) -> dict[str, Entry]:
    """Return the models asked for, then the integration models, single sources and baselines."""
    kind = study.outcome.kind
    inner: dict[str, Any] = {"cv": cv, "random_state": seed}
    blocks = {name: pd.Index(columns) for name, columns in study.blocks.items()}  # quick to clone

    def built_in(name: str, role: str = "model", **settings: Any) -> Entry:
        build, description = MODELS[name].variants[kind]
        model = build(**{"blocks": blocks, "kinds": study.kinds} | inner | settings)
        model = model.set_params(kernels=kernels) if hasattr(model, "kernels") else model
        return Entry(model, role, description=description, record=MODELS[name])

    added = [*INTEGRATION, "best_source"] if integration and len(study.tables) > 1 else []
    found: dict[str, Entry] = {}

    def is_running(name: str) -> bool:
        """Tell whether a built-in model is entered already, under either of its names."""
        names = [n for n in (name, SAME_MODEL.get(name)) if n in found]
        return any(found[n].record is MODELS[n] for n in names)

    for name, model in _named(DEFAULT if models is None else models):
        has_own_name = isinstance(model, str) and _name(model) == name
        if name in [*found, *BASELINES] or (name in added and not has_own_name):
            raise InputError(f"The name {name} is taken. Name your models: models={{name: model}}.")
        if not isinstance(model, str):
            found[name] = Entry(Adapter(_told_of(study, model), kind, **inner))
        elif not (has_own_name and is_running(name)):
            found[name] = built_in(_name(model))
    for name in added:
        if not is_running(name):
            found[name] = built_in(name, "integration")
    for source in study.tables if added else ():
        name = f"{source} alone" if source in [*found, *BASELINES] else source
        alone = built_in("best_source", "source", source=source)
        words = "a support vector machine on that table's kernel alone"
        found[name] = replace(alone, description=words, record=None)
    found["chance"] = Entry(
        Chance(kind), "baseline", "nothing", "the same prediction for every sample"
    )
    for name, declared in [("covariates", study.covariates), ("batch", study.batch)]:
        if declared:
            ridge = built_in("ridge", "baseline", blocks=None, kinds="clinical")
            words = f"ridge logistic regression on the {name} alone"
            found[name] = replace(ridge, table=name, description=words, record=None)
    return found


def entry_name(name: str, entries: Mapping[str, Entry]) -> str:
    """Return a model's name as a comparison spells it."""
    if name not in entries and SAME_MODEL.get(name) in entries:
        return SAME_MODEL[name]
    return look_up(name, entries, "model in this comparison called")


def refuse_too_large(study: Study, entries: Mapping[str, Entry], samples: int) -> None:
    """Refuse models whose kernels would pass the memory limit on so many training samples."""
    for entry in entries.values():
        model = getattr(entry.estimator, "estimator", entry.estimator)
        if isinstance(model, TableModel):
            refuse_if_too_large(model.kernels_held(len(study.tables)), samples)


def refuse_unfit(study: Study, entries: Mapping[str, Entry], train: np.ndarray) -> None:
    """Refuse models that could not be fitted to the samples at the positions `train`."""
    refuse_too_large(study, entries, len(train))
    is_late = any(isinstance(entry.estimator, LateIntegration) for entry in entries.values())
    if is_late and study.incomplete == "keep":
        for name, has_table in study.has_tables.items():
            rows = train[has_table.to_numpy()[train]]
            refuse_scarce_source(str(name), study.outcome[rows], part_of(study.groups, rows))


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
    return look_up(model, MODELS, "model") if isinstance(model, str) else type(model).__name__


def _told_of(study: Study, model: Any) -> Any:
    """Check a user's estimator. One of mlkit's, given no sources, takes the study's."""
    wanted = study.outcome.estimator_type
    is_estimator = hasattr(model, "get_params") and not isinstance(model, type)
    if not is_estimator or get_tags(model).estimator_type != wanted:
        raise InputError(f"{model!r} is neither a model's name nor a scikit-learn {wanted}.")
    if get_tags(model).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel has seen the held-out samples, and cannot be divided into folds "
            'as a table is. Give the features, and the kernel as a function: compare(study, "mkl", '
            "kernels=[f]), where f(X, Z) returns the similarity of the rows of X to those of Z."
        )
    if isinstance(model, TableModel) and model.kinds is None and model.blocks in (None, "features"):
        return clone(model).set_params(blocks=model.blocks or study.blocks, kinds=study.kinds)
    return model
