"""Fit the models once, and keep every number that the pages may need."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from mlkit.appendix.analysis import samples
from mlkit.appendix.analysis.models import described, grids, preparation
from mlkit.appendix.results import Results
from mlkit.errors import InputError
from mlkit.evaluation import register
from mlkit.evaluation.comparison import Comparison
from mlkit.evaluation.cross_validation import compare, planned
from mlkit.evaluation.entries import refuse_unfit
from mlkit.io.config import Plan
from mlkit.models.inner_folds import part_of
from mlkit.names import as_text, look_up
from mlkit.study import Study
from mlkit.study.new_samples import validation_set

MOST_SHUFFLED = 300  # with more features, permutation importance would outlast everything else
Tables = Iterator[tuple[str, pd.DataFrame]]


def analyse(
    study: Study, plan: Plan, external: Study | None = None, n_jobs: int | None = None
) -> Results:
    """Run all that an appendix reports, and write nothing.

    >>> import mlkit
    >>> study = mlkit.simulate.linear(n=60, p=10).study
    >>> results = analyse(study, Plan(models=["ridge"], repeats=1, permutations=0))
    >>> results.summary.index.tolist()
    ['ridge', 'chance']
    """
    models = checked(study, plan, external)
    result = compare(study, models, plan.folds, plan.repeats, plan.seed, n_jobs)
    tables = {
        "flow": samples.flow(study),
        "measurements": samples.measurements(study),
        "cohort": samples.cohort(study),
        "preparation": preparation(result),
        "methods": described(result),
        "grids": grids(result),
        "summary": result.summary,
        "against_chance": result.differences("chance", models),
        **dict(_differences(result)),
        "scores": result.scores,
        "settings": result.settings,
        **dict(_by_sample(result, plan.show_ids)),
        **dict(_external(result, external, plan.show_ids) if external is not None else ()),
        **dict(_explanations(result)),
        **dict(_batch_check(result) if study.batch else ()),
        **dict(_permutations(result, plan.permutations) if plan.permutations else ()),
    }
    settings = plan.model_dump(include=set(Plan.model_fields))
    manifest = {
        "settings": settings | {"models": models, "primary": models[0]},
        "study": _facts(result),
    }
    return Results(manifest, {name: table.round(12) for name, table in tables.items()})


def checked(study: Study, plan: Plan, external: Study | None) -> list[str]:
    """Refuse what cannot be run, without fitting anything. Return the models, primary first."""
    names = [*filter(None, [plan.primary]), *(plan.models or register.DEFAULT)]
    models = list(dict.fromkeys(look_up(name, register.MODELS, "model") for name in names))
    _, entries, _ = planned(study, models, plan.folds, plan.repeats, plan.seed)
    if external is not None:
        try:
            validation_set(study, external)
            refuse_unfit(study, {models[0]: entries[models[0]]}, np.arange(len(study.y)))
        except InputError as error:
            raise InputError(f"In the [external] cohort: {error}") from None
    return [name for name in models if name in entries]


def _facts(result: Comparison) -> dict:
    study = result.study
    trained = [
        study.outcome[f.train].sizes(part_of(study.groups, f.train)).min() for f in result.splits
    ]
    mixed = study.groups is not None and (study.y.groupby(study.groups).nunique() > 1).any()
    return {
        "title": as_text(study.title) or f"Predicting {study.target}",
        "target": study.target,
        "classes": [str(label) for label in study.classes],
        "positive": None if study.positive is None else str(study.positive),
        "group": study.group,
        "related": len(study.related),
        "batch": study.batch,
        "covariates": study.covariates,
        "samples": len(study.y),
        "groups": None if study.groups is None else study.groups.nunique(),
        "labels_vary_in_groups": bool(mixed),
        "degrees_of_freedom": result.uncertainty.freedom,
        "inner_folds": sorted({int(min(size, 5)) for size in trained}),
    }


def _named(table: pd.DataFrame, study: Study, show_ids: bool) -> pd.DataFrame:
    """Swap IDs for pseudonyms, add each sample's group, and lose the IDs' order."""
    key = samples.pseudonyms(study)
    if show_ids:
        key = key.assign(sample=key.index, group=study.groups)[key.columns]
    table = table.assign(**key.loc[table["sample"]].reset_index(drop=True))
    labels = {c: table[c].map(str) for c in ("truth", "predicted") if c in table}
    order = [c for c in ("model", "repeat", "fold", "sample") if c in table]
    return table.assign(**labels).sort_values(order, ignore_index=True)


def _differences(result: Comparison) -> Tables:
    """Adjust the baselines apart from the rivals, whose number has no bearing on them."""
    baselines = [name for name, entry in result.entries.items() if entry.role == "baseline"]
    rivals = [name for name in result.entries if name not in [*baselines, result.primary]]
    yield "baselines", result.differences(models=baselines)
    if rivals:
        yield "differences", result.differences(models=rivals)


def _by_sample(result: Comparison, show_ids: bool) -> Tables:
    yield "predictions", _named(result.predictions, result.study, show_ids)
    yield "folds", _named(result.folds, result.study, show_ids)


def _explanations(result: Comparison) -> Tables:
    for name in [name for name in result.models if register.MODELS[name].sparse][:1]:
        yield "selection", result.selection(name).assign(model=name)
    if result.study.X.shape[1] <= MOST_SHUFFLED:
        yield "importance", result.importance()
    if len(result.study.tables) > 1:
        weights = result.weights().rename_axis(columns="source").stack()
        yield "weights", weights.rename("weight").reset_index()
        yield "integration", result.integration
        yield "sources", result.sources


def _batch_check(result: Comparison) -> Tables:
    yield "batches", samples.batches(result.study)
    with suppress(InputError):  # too few batches hold every class; the pages say so
        held_out = compare(
            result.study,
            result.primary,
            seed=result.design.seed,
            n_jobs=result.n_jobs,
            integration=False,
            leave_one_batch_out=True,
        )
        yield (
            "batch_held_out",
            held_out.summary.loc[[result.primary]].assign(batches=len(held_out.splits)),
        )


def _permutations(result: Comparison, count: int) -> Tables:
    test = result.permutation_test(permutations=count)
    yield "permutations", pd.DataFrame({"permutation": np.arange(count), "score": test.null})
    row = {"model": result.primary, "observed": test.observed, "p": test.p}
    yield "permutation_test", pd.DataFrame([row]).set_index("model")


def _external(result: Comparison, cohort: Study, show_ids: bool) -> Tables:
    predictor = result.refit()
    row = predictor.evaluate(cohort)
    row["features"] = result.study.X.columns.isin(cohort.X.columns).sum()
    row["shared_ids"] = len(result.study.y.index.intersection(cohort.y.index))
    yield "external", pd.DataFrame([row], pd.Index([result.primary], name="model"))
    yield "external_flow", samples.flow(cohort)
    yield "external_cohort", samples.cohort(cohort)
    called = predictor.predict_table(cohort).assign(truth=cohort.y).rename_axis("sample")
    yield "external_predictions", _named(called.reset_index(), cohort, show_ids)
