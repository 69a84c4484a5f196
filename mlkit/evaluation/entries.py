"""The models of one comparison: those asked for, and those that it adds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import get_tags

from mlkit.errors import InputError
from mlkit.evaluation.register import DEFAULT, INTEGRATION, INTEGRATION_WITH_MKL, MODELS, Model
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
    names: tuple[str, ...] = ()  # the built-in models that it stands for


def entered(
    study: Study, models: Any, kernels: Kernels, integration: bool, cv: int, seed: int
) -> dict[str, Entry]:
    """Return the models asked for, then the integration models, single sources and baselines."""
    kind = study.outcome.kind
    inner: dict[str, Any] = {"cv": cv, "random_state": seed}
    blocks = {name: pd.Index(columns) for name, columns in study.blocks.items()}  # quick to clone

    def built_in(name: str, role: str = "model", **settings: Any) -> Entry:
        record = MODELS[name]
        if kind not in record.variants:
            suited = [other for other, model in MODELS.items() if kind in model.variants]
            raise InputError(f"{name} does not suit a {kind} outcome. Use {', '.join(suited)}.")
        build, description = record.variants[kind]
        if record.members:
            model = build(members={member: built_in(member).estimator for member in record.members})
        else:
            model = build(**{"blocks": blocks, "kinds": study.kinds} | inner | settings)
            model = model.set_params(kernels=kernels) if hasattr(model, "kernels") else model
        return Entry(model, role, description=description, record=record)

    asked = _named(DEFAULT if models is None else models)
    added = []
    if integration and len(study.tables) > 1:
        added = [*(INTEGRATION_WITH_MKL if ("mkl", "mkl") in asked else INTEGRATION), "best_source"]
    found: dict[str, Entry] = {}

    def enter(name: str, role: str) -> None:
        """Enter a built-in model, unless it is there already, under this name or another."""
        entry = built_in(name, role)
        if twin := next((n for n, other in found.items() if _same(entry, other)), None):
            found[twin] = replace(found[twin], names=(*found[twin].names, name))
        else:
            found[name] = replace(entry, names=(name,))

    for name, model in asked:
        has_own_name = isinstance(model, str) and model == name
        if name in [*found, *BASELINES] or (name in added and not has_own_name):
            raise InputError(f"The name {name} is taken. Name your models: models={{name: model}}.")
        if has_own_name:
            enter(name, "model")
        elif isinstance(model, str):
            found[name] = built_in(model)
        else:
            found[name] = Entry(Adapter(_told_of(study, model), kind, **inner))
    for name in added:
        enter(name, "integration")
    for source in study.tables if added else ():
        name = f"{source} alone" if source in [*found, *BASELINES] else source
        alone = built_in("best_source", "source", source=source)
        words = "the base learner of late integration, on that table alone"
        found[name] = replace(alone, description=words, record=None)
    words = "the same prediction for every sample"
    found["chance"] = Entry(Chance(kind), "baseline", "nothing", words)
    for name, declared in [("covariates", study.covariates), ("batch", study.batch)]:
        if declared:
            ridge = built_in("ridge", "baseline", blocks=None, kinds="clinical")
            words = f"{ridge.description}, on the {name} alone"
            found[name] = replace(ridge, table=name, description=words, record=None)
    return found


def _same(entry: Entry, other: Entry) -> bool:
    """Tell whether two built-in models are one, as `early` and `rbf_svm` are."""
    ours, theirs = entry.estimator, other.estimator
    if not other.names or type(ours) is not type(theirs):
        return False
    pairs = zip(ours.get_params().values(), theirs.get_params().values(), strict=True)
    return all(a is b or a == b for a, b in pairs)


def entry_name(name: str, entries: Mapping[str, Entry]) -> str:
    """Return a model's name as a comparison spells it."""
    known = {alias: own for own, entry in entries.items() for alias in (own, *entry.names)}
    return known[look_up(name, known, "model in this comparison called")]


def refuse_too_large(study: Study, entries: Mapping[str, Entry], samples: int) -> None:
    """Refuse models whose kernels would pass the memory limit on so many training samples."""
    for entry in entries.values():
        model = getattr(entry.estimator, "estimator", entry.estimator)
        if hasattr(model, "kernels_held"):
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
    named = []
    for item in listed:
        name, model = item if isinstance(item, tuple) else (None, item)
        model = look_up(model, MODELS, "model") if isinstance(model, str) else model
        own_name = model if isinstance(model, str) else type(model).__name__
        named.append((own_name if name is None else str(name), model))
    return named


def _told_of(study: Study, model: Any) -> Any:
    """Check a user's estimator. One of mlkit's, given no sources, takes the study's."""
    wanted = study.outcome.estimator_type
    if isinstance(model, TableModel) and "outcome" in model.get_params():
        model = clone(model).set_params(outcome=study.outcome.kind)
    elif (
        isinstance(model, type)
        or not hasattr(model, "get_params")
        or not wanted
        or get_tags(model).estimator_type != wanted
    ):
        own = f"a scikit-learn {wanted}" if wanted else "one of mlkit's estimators of survival"
        raise InputError(f"{model!r} is neither a model's name nor {own}.")
    if get_tags(model).input_tags.pairwise:
        raise InputError(
            "A precomputed kernel has seen the held-out samples, and cannot be divided into folds "
            'as a table is. Give the features, and the kernel as a function: compare(study, "mkl", '
            "kernels=[f]), where f(X, Z) returns the similarity of the rows of X to those of Z."
        )
    if isinstance(model, TableModel) and model.kinds is None and model.blocks in (None, "features"):
        return clone(model).set_params(blocks=model.blocks or study.blocks, kinds=study.kinds)
    return model
