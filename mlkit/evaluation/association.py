"""Each feature's own association with the outcome, adjusted for the nuisance variables."""

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.linalg import orth

from mlkit.evaluation.statistics import projected_out
from mlkit.models.sources import Layout, Source
from mlkit.preprocessing import Ranks, column_means, filled, proportions, pseudocount
from mlkit.study import Study
from mlkit.study.depth import SEQUENCED

FEATURES_AT_ONCE = 5000
FEWEST_IN_REFERENCE = 8


def associations(study: Study) -> pd.DataFrame:
    """Return each feature's `effect`, `p` and `q`, and the `level` and `class` that they are for.

    The effect is the correlation of the feature's ranks with the outcome, after the nuisance
    variables have been taken out of both. Of a category's levels, or of several classes, the
    strongest is given, and its p-value is multiplied by their number.
    """
    X, outcome, basis = study.nuisance.features, study.outcome, study.nuisance.basis
    layout, space = Layout(X, study.blocks, study.kinds), orth(basis.T, rcond=1e-9)
    residuals = projected_out(space, outcome.null_model(basis).residuals.T)
    units = np.arange(len(X)) if study.groups is None else pd.factorize(study.groups)[0]

    parts = []
    for source in layout.sources(X, new=False):
        values, names, codes = measured_values(source)
        reference = np.zeros((len(X), 1))
        if source.kind in SEQUENCED:
            closed = proportions(source.values)
            reference = _log_reference(closed, residuals)
            values = (closed / np.exp(reference))[:, source.features.get_indexer(names)]
            reference = filled(reference, column_means(reference))
        wider = orth(np.hstack([space, reference]), rcond=1e-9)
        levels = [
            layout.level_name(name, code)
            for name, code in zip(names.tolist(), codes.tolist(), strict=True)
        ]
        for start in range(0, len(names), FEATURES_AT_ONCE):
            block = slice(start, start + FEATURES_AT_ONCE)
            ranks = filled(Ranks().learn_and_apply(values[:, block]), np.array(0.5))
            effects, ps = _score_tests(ranks, residuals, units, space)
            # Where the reference has few reads, rare features go unseen, and no ratio undoes a
            # zero. So one that moves with the reference must pass when adjusted for it too.
            if (follows := effects * (residuals.T @ reference) > 0).any():
                ps = np.maximum(ps, follows * _score_tests(ranks, residuals, units, wider)[1])
            for label, effect, p in zip(outcome.target_names, effects, ps, strict=True):
                found = {"effect": effect, "p": p, "level": levels[block], "class": str(label)}
                parts.append(pd.DataFrame(found, names[block]))

    tests = pd.concat(parts).round({"effect": 12})
    by_feature = tests.groupby(level=0)
    mirrored = by_feature["level"].transform("nunique") == 2  # two levels are one test
    tests = tests[~(mirrored & (tests["level"] == by_feature["level"].transform("min")))]
    tests["p"] = (tests["p"] * tests.groupby(level=0)["p"].transform("size")).clip(upper=1)
    table = tests.iloc[np.lexsort([-tests["effect"].abs(), tests["p"]])]
    table = table[~table.index.duplicated()]
    if study.nuisance.confounded_with:
        table = table.assign(effect=0.0, p=1.0)
    table.insert(2, "q", stats.false_discovery_control(table["p"]))
    untested = {"effect": 0.0, "p": 1.0, "q": 1.0, "level": "", "class": ""}
    table = table.reindex(table.index.append(X.columns.difference(table.index))).fillna(untested)
    needed = {"level": table["level"].any(), "class": len(outcome.target_names) > 1}
    return table.drop(columns=[name for name in needed if not needed[name]]).rename_axis("feature")


def measured_values(source: Source) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    """Return a source as trees see it, with each column's feature and the code of its level."""
    preparation = source.preparation(scaled=False)
    values = preparation.learn(source.values)
    return values, source.features[preparation.origin], preparation.levels


def _log_reference(closed: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the mean log proportion of common features that keep step with each other.

    When one abundant feature rises, the proportion of every other falls, and all would be reported.
    So the reference leaves out the quarter whose log-ratios follow the outcome most unusually.
    """
    measured = np.nansum(closed, axis=1) > 0
    known = np.nan_to_num(closed[measured])
    is_common = (known > 0).mean(axis=0) > 0.5
    if is_common.sum() < FEWEST_IN_REFERENCE:
        return np.zeros((len(closed), 1))
    logs = np.log(known[:, is_common] + pseudocount(known))
    slopes = residuals[measured].T @ (logs - logs.mean(axis=0))
    departures = np.abs(slopes - np.median(slopes, axis=1, keepdims=True)).max(axis=0)
    reference = np.full((len(closed), 1), np.nan)
    reference[measured, 0] = logs[:, departures <= np.quantile(departures, 0.75)].mean(axis=1)
    return reference


def _score_tests(
    features: np.ndarray, residuals: np.ndarray, units: np.ndarray, space: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Test that each column is uncorrelated with each column of residuals, apart from `space`.

    Return the correlations and p-values, as (columns of residuals, features).
    Each group counts once. The statistic's variance is the larger of two: that seen among the
    groups' contributions, which holds for any design, and that expected of exchangeable groups,
    which holds for rare features.
    """
    features, residuals = projected_out(space, features), projected_out(space, residuals).T
    count, totals = units.max() + 1, residuals @ features
    summing = sparse.csr_array((np.ones(len(units)), (units, np.arange(len(units)))))
    seen = [np.sum((summing @ (features * r[:, None])) ** 2, axis=0) for r in residuals]
    mean_squares = np.mean((residuals @ summing.T / np.bincount(units)) ** 2, axis=1)
    expected = np.outer(mean_squares, np.sum((summing @ features) ** 2, axis=0))
    lengths = np.linalg.norm(features, axis=0)
    totals = np.where(lengths > 1e-6, totals, 0.0)  # the nuisance variables explain all of it

    freedom = max(count - space.shape[1] - 1, 1)
    squared = (totals**2 / (count * np.maximum(seen, expected) + 1e-300)).clip(0, 1 - 1e-12)
    p = 2 * stats.t.sf(np.sqrt(freedom * squared / (1 - squared)), freedom)
    return totals / (np.outer(np.linalg.norm(residuals, axis=1), lengths) + 1e-300), p
