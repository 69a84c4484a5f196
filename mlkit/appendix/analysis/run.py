"""Run an appendix's analysis."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from mlkit.appendix.analysis import samples
from mlkit.appendix.analysis.features import feature_tables
from mlkit.appendix.analysis.models import described, grids, preparation
from mlkit.appendix.results import Results
from mlkit.errors import InputError
from mlkit.evaluation import register
from mlkit.evaluation.comparison import Comparison
from mlkit.evaluation.cross_validation import compare, planned
from mlkit.evaluation.entries import refuse_unfit
from mlkit.evaluation.predictor import Predictor
from mlkit.io.config import Plan
from mlkit.models.inner_folds import part_of
from mlkit.names import as_text, look_up
from mlkit.study import Study
from mlkit.study.new_samples import covariates_like_training, validation_set

Tables = Iterator[tuple[str, pd.DataFrame]]
Cohorts = Study | Mapping[str, Study] | None


def analyse(
    study: Study, plan: Plan, external: Cohorts = None, n_jobs: int | None = None
) -> Results:
    """Run all that an appendix reports, and write nothing.

    `external` is a cohort to validate on, or several by name.

    >>> import mlkit
    >>> study = mlkit.simulate.linear(n=60, p=10).study
    >>> results = analyse(study, Plan(models=["ridge"], repeats=1))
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
        "scores": result.scores,
        "settings": result.settings,
        **dict(_verdicts(result)),
        "predictions": _named(result.predictions, study, plan.show_ids),
        "folds": _named(result.folds, study, plan.show_ids),
        **dict(_external(result, _by_name(external), plan.show_ids)),
        **dict(_explanations(result, plan.show_ids)),
        **dict(_batch_check(result) if study.batch else ()),
        **dict(_permutations(result, plan.permutations) if plan.permutations else ()),
    }
    settings = plan.model_dump(include=set(Plan.model_fields))
    manifest = {
        "settings": settings | {"models": models, "primary": models[0]},
        "study": _facts(result),
    }
    return Results(manifest, {name: table.round(12) for name, table in tables.items()})


def checked(study: Study, plan: Plan, external: Cohorts) -> list[str]:
    """Refuse what cannot be run, without fitting anything. Return the models, primary first."""
    names = [*filter(None, [plan.primary]), *(plan.models or register.DEFAULT)]
    models = list(dict.fromkeys(look_up(name, register.MODELS, "model") for name in names))
    _, entries, _ = planned(study, models, plan.folds, plan.repeats, plan.seed)
    for name, cohort in _by_name(external).items():
        try:
            validation_set(study, cohort)
            covariates_like_training(study, cohort)
            refuse_unfit(study, {models[0]: entries[models[0]]}, np.arange(len(study.y)))
        except InputError as error:
            raise InputError(f"In the [{name}] cohort: {error}") from None
    return [name for name in models if name in entries]


def _by_name(external: Cohorts) -> Mapping[str, Study]:
    return {"external": external} if isinstance(external, Study) else external or {}


def _facts(result: Comparison) -> dict:
    study, outcome = result.study, result.study.outcome
    trained = [outcome[f.train].fewest(part_of(study.groups, f.train)) for f in result.splits]
    groups = None if study.groups is None else study.groups.nunique()
    return {
        "title": as_text(study.title) or f"Predicting {study.target}",
        "target": study.target,
        "outcome": {"kind": outcome.kind} | outcome.facts(),
        "event": study.event,
        "classes": [str(label) for label in study.classes],
        "positive": None if study.positive is None else str(study.positive),
        "group": study.group,
        "related": len(study.related),
        "batch": study.batch,
        "covariates": study.covariates,
        "adjusted_for": result.signal().adjusted_for,
        "confounded_with": result.signal().confounded_with,
        "remarks": study.nuisance.remarks() + [n for n in study.notes if "in every cohort;" in n],
        "samples": len(study.y),
        "groups": groups,
        "labels_vary_in_groups": bool(groups and outcome.distinct_units(study.groups) > groups),
        "degrees_of_freedom": result.uncertainty.freedom,
        "inner_folds": sorted({min(size, 5) for size in trained}),
    }


def _named(table: pd.DataFrame, study: Study, show_ids: bool) -> pd.DataFrame:
    """Swap IDs for pseudonyms, add each sample's group, and lose the IDs' order."""
    key = samples.pseudonyms(study)
    if show_ids:
        key = key.assign(sample=key.index, group=study.groups)[key.columns]
    table = table.assign(**key.loc[table["sample"]].reset_index(drop=True))
    labels = {c: table[c].map(str) for c in ("truth", "predicted") if c in table and study.classes}
    order = [c for c in ("model", "table", "repeat", "fold", "sample") if c in table]
    return table.assign(**labels).sort_values(order, ignore_index=True)


def _verdicts(result: Comparison) -> Tables:
    found, model = result.signal(), pd.Index([result.primary], name="model")
    kept = ("p", "score", "low", "high", "resamples")
    yield "signal", pd.DataFrame({name: getattr(found, name) for name in kept}, model)
    if result.study.covariates:
        yield "added_value", result.added_value.to_frame().T.rename_axis("model")
    rivals = [name for name in result.models if name != result.primary]
    if rivals:
        yield "differences", result.differences(models=rivals)


def _explanations(result: Comparison, show_ids: bool) -> Tables:
    for name in [name for name in result.models if register.MODELS[name].sparse][:1]:
        yield "selection", result.selection(name).assign(model=name)
    explained = result.explain()
    yield "importance", explained
    for name, table in feature_tables(result.study, explained):
        yield name, _named(table, result.study, show_ids) if "sample" in table else table
    if len(result.study.tables) > 1:
        weights = result.weights().rename_axis(columns="source").stack()
        yield "weights", weights.rename("weight").reset_index()
        yield "integration", result.integration
        yield "sources", result.sources


def _batch_check(result: Comparison) -> Tables:
    names = samples.batch_names(result.study)
    yield "batches", samples.batches(result.study)
    if by_batch := result.batch_left_out:
        summary = by_batch.summary.loc[[result.primary]]
        yield "batch_held_out", summary.assign(batches=len(by_batch.splits))
        held_out = [names.iloc[fold.test[0]] for fold in by_batch.splits]
        yield "batch_scores", pd.DataFrame({"batch": held_out, "score": by_batch.scores["score"]})
    if by_batch and names.nunique() <= samples.MOST_LEVELS:
        shown = dict(zip(result.study.batches, names, strict=True))  # type: ignore[arg-type]
        matrix = result.transfer().rename(index=shown, columns=shown)
        yield "transfer", matrix.stack().rename("score").reset_index()


def _permutations(result: Comparison, count: int) -> Tables:
    test = result.permutation_test(permutations=count)
    yield "permutations", pd.DataFrame({"permutation": np.arange(count), "score": test.null})
    row = {"model": result.primary, "observed": test.observed, "p": test.p}
    yield "permutation_test", pd.DataFrame([row]).set_index("model")


def _external(result: Comparison, cohorts: Mapping[str, Study], show_ids: bool) -> Tables:
    """Yield tables that hold every cohort's rows, with a column that names the `cohort`."""
    if not cohorts:
        return
    study, primary = result.study, result.refit()
    baseline = result.refit("covariates") if study.covariates else None
    parts: dict[str, list[pd.DataFrame]] = {}
    for name, cohort in cohorts.items():
        found = {"external_flow": samples.flow(cohort)}
        found["external"], found["external_predictions"] = _validated(
            primary, result.primary, cohort, show_ids
        )
        found["external"]["features"] = study.X.columns.isin(cohort.X.columns).sum()
        if baseline and (covariates := covariates_like_training(study, cohort)) is not None:
            cohort = cohort.replace(covariates=covariates.attrs["columns"])
            scored = _validated(baseline, "covariates", cohort, show_ids)
            found["external_baseline"], found["external_baseline_predictions"] = scored
        found["external_cohort"] = samples.cohort(cohort)
        for key, table in found.items():
            parts.setdefault(key, []).append(table.assign(cohort=name))
    for key, tables in parts.items():
        yield key, pd.concat(tables, ignore_index=tables[0].index.name is None)


def _validated(
    predictor: Predictor, name: str, cohort: Study, show_ids: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores = pd.DataFrame([predictor.evaluate(cohort)], pd.Index([name], name="model"))
    truth = predictor.outcome.of_cohort(cohort.outcome).truth()
    predictions = predictor.predict_table(cohort).assign(**truth).rename_axis("sample")
    return scores, _named(predictions.reset_index(), cohort, show_ids)
