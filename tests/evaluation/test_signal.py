"""The signal test and `explain`, on simulated truth. benchmarks/claims.py has many more studies."""

import importlib.util

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import mlkit
from mlkit import InputError, compare, simulate
from mlkit.evaluation.association import associations
from mlkit.evaluation.signal import RIDGE, _held_out_smoother, signal_p
from mlkit.study import depth
from mlkit.teaching.lab import PACKAGE

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2, "integration": False}
spec = importlib.util.spec_from_file_location("kinds", PACKAGE.parent / "benchmarks/confounded.py")
spec.loader.exec_module(confounded := importlib.util.module_from_spec(spec))


def simulated(kind, effect, count):
    make = confounded.KINDS[kind]
    return [make(np.random.default_rng([5, seed]), effect) for seed in range(count)]


@pytest.mark.parametrize("kind", confounded.KINDS)
def test_nuisance_alone_is_not_a_signal_and_a_signal_is_found(kind):
    null = [signal_p(study, 99) for study in simulated(kind, 0, 24)]
    assert stats.kstest(null, "uniform", alternative="greater").pvalue > 0.005
    assert max(signal_p(study, 99) for study in simulated(kind, 1.2, 3)) <= 0.05


@pytest.mark.parametrize("kind", ["batch", "curved_covariate", "survival_with_covariate"])
def test_the_adjusted_score_of_a_confounded_null_is_chance(kind):
    found = [compare(study, "gp_mkl", **QUICK).signal(19) for study in simulated(kind, 0, 12)]
    assert np.mean([f.score for f in found]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([f.raw_score for f in found]) > 0.62 and "unadjusted" in repr(found[0])


def test_the_smoother_gives_each_groups_prediction_from_the_others():
    rng, units = np.random.default_rng(0), np.arange(12) // 3
    gram, r = mlkit.kernels.rbf(rng.normal(size=(12, 3))), rng.normal(size=12)
    dual = np.linalg.solve(gram[3:, 3:] + RIDGE * np.eye(9), r[3:])
    assert_allclose((_held_out_smoother(gram, units) @ r)[:3], gram[:3, 3:] @ dual, atol=1e-6)


def test_three_classes_are_tested_too():
    def study(seed, effect):
        rng, y = np.random.default_rng(seed), np.arange(60) % 3
        table = pd.DataFrame(rng.normal(size=(60, 8)) + effect * (y == 2)[:, None])
        return mlkit.Study({"x": table}, pd.DataFrame({"y": y}), "y", group=None, outcome="classes")

    assert 0.35 < np.mean([signal_p(study(seed, 0), 99) for seed in range(30)]) < 0.65
    assert signal_p(study(0, 1), 99) == 0.01


@pytest.mark.parametrize("role", [{"batch": "z"}, {"covariates": ["z"]}])
def test_an_outcome_that_is_its_nuisance_claims_nothing(role):
    study = simulate.linear(60, 5, auc=0.99).study
    z = (study.y == "case") * 10 + np.arange(60) % 3
    result = compare(study.replace(metadata=study.metadata.assign(z=z), **role), "ridge", **QUICK)
    assert (result.signal().p, result.signal().confounded_with) == (1, ["z"])
    assert repr(result).startswith("The outcome cannot be told apart from z")
    assert "cannot be told apart from z" in mlkit.io.report(result.study)


def test_what_the_features_add_to_a_covariate():
    nothing, something = (simulated("linear_covariate", effect, 1)[0] for effect in (0, 1.5))
    assert compare(nothing, "ridge", **QUICK).added_value["low"] < 0
    added = compare(something, "ridge", **QUICK).added_value
    assert added["difference"] == pytest.approx(added["together"] - added["alone"])
    assert added["difference"] > 0.08


def test_depth_is_equalised_for_counts_and_proportions_alike():
    [study] = simulated("depth", 0, 1)
    [reads] = study.nuisance.equalised.values()
    thinned = study.nuisance.features
    assert (thinned.sum(axis=1) == study.X.sum(axis=1).clip(upper=reads)).all()
    assert (thinned <= study.X).all(axis=None) and "thinned" in mlkit.io.report(study)
    closed = study.replace(tables={"x": study.X.div(study.X.sum(axis=1), axis=0)})
    assert_allclose(closed.nuisance.features, thinned)
    model = compare(study, "ridge", **QUICK).refit()
    assert_allclose(model.predict_proba(study.X.iloc[[7]]), model.predict_proba(study.X)[[7]])
    assert depth.reads(pd.DataFrame(np.random.default_rng(0).dirichlet([1] * 30, 9))) is None


def test_the_headline_names_a_near_copy_and_an_undeclared_plate():
    study, rng = simulate.linear(80, 5, auc=0.5).study, np.random.default_rng(0)
    case = (study.y == "case") * 1.0
    sheet = study.metadata.assign(plate=(case + (rng.random(80) < 0.2)) % 2, height=rng.random(80))
    table = study.X.assign(marker=case + rng.normal(0, 0.15, 80))
    said = compare(study.replace(tables={"t": table}, metadata=sheet), "ridge", **QUICK).headline()
    assert "marker, all but copies" in said and "also follows plate," in said
    assert not study.nuisance.remarks()


def test_too_few_resamples_are_refused():
    with pytest.raises(InputError, match="from 19 up"):
        compare(simulate.linear(30, 5).study, "ridge", **QUICK).signal(0)


@pytest.mark.parametrize(
    "kind",
    ["linear_covariate", "subjects_within_batches", "paired_samples", "survival_with_covariate"],
)
def test_the_false_discovery_rate_holds(kind):
    found = [associations(study).query("q <= 0.1") for study in simulated(kind, 1.0, 60)]
    is_true = [table.index.astype(int) < 10 for table in found]
    assert np.mean([(~true).sum() / max(len(true), 1) for true in is_true]) <= 0.12
    assert np.mean([true.sum() for true in is_true]) > 4


def test_rare_taxa_crowded_out_by_a_bloom_are_not_discoveries():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    cells = rng.lognormal(np.repeat([6, 4, 0], [1, 20, 40]), 0.5, (200, 61))
    cells[:, 0] *= rng.lognormal(2.5 * y, 0.5)  # the only taxon whose number changes
    reads = rng.multinomial(2000, cells / cells.sum(axis=1, keepdims=True))
    table, sheet = pd.DataFrame(reads).rename_axis("sample"), pd.DataFrame({"y": y})
    study = mlkit.Study({"t": table}, sheet, "y", group=None, positive=1, kinds="abundance")
    assert set(associations(study).query("q <= 0.05").index.astype(int)) == {0}


def test_an_effect_is_the_correlation_with_ranks():
    study = simulate.regression(50, 4, informative=2).study
    expected = study.X.rank().corrwith(study.y)
    assert_allclose(associations(study).loc[expected.index, "effect"], expected, atol=1e-9)


@pytest.mark.parametrize("model", ["gp_mkl", "lasso"])
def test_explain_takes_correlated_features_together_at_any_width(model):
    study, rng = simulate.linear(90, 6000, informative=1, auc=0.98).study, np.random.default_rng(0)
    table = study.X.assign(mirror=rng.normal(0, 0.1, 90) - study.X["x0001"])
    found = compare(study.replace(tables={"t": table}), model, **QUICK).explain()
    assert len(found) == 6001 and set(found.index[found["q"] < 0.01]) == {"x0001", "mirror"}
    assert found.loc["x0001", "effect"] > 0.6 > -0.6 > found.loc["mirror", "effect"]
    assert (found["importance"].iloc[:2] > 0.25).all() and (found["cluster"].iloc[:2] == 2).all()


def test_explain_names_the_level_of_a_category():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"site": rng.choice(list("abc"), 150), "smoker": rng.choice(["no", "yes"], 150)}
    )
    y = rng.logistic(size=150) < 3 * (table["smoker"] == "yes") - 3 * (table["site"] == "b")
    study = mlkit.Study(
        {"t": table}, y.to_frame("y"), "y", group=None, positive=True, kinds={"t": "clinical"}
    )
    found = compare(study, "ridge", **QUICK).explain()
    assert found["level"].to_dict() == {"site": "b", "smoker": "yes"}
    assert found.loc["site", "effect"] < 0 < found.loc["smoker", "effect"]


def test_transfer_is_a_model_of_one_batch_scored_on_another():
    [study] = simulated("subjects_within_batches", 1.0, 1)
    matrix, first = compare(study, "ridge", **QUICK).transfer(), study.batches == "1"
    model = mlkit.TunedLogistic(cv=2).fit(study.X[first], study.y[first], study.groups[first])
    other = study.batches == "2"
    ranks = stats.mannwhitneyu(
        *(model.decision_function(study.X[other & (study.y == k)]) for k in (1, 0))
    )
    assert matrix.loc["1", "2"] == pytest.approx(
        ranks.statistic / study.y[other].value_counts().prod()
    )


@pytest.mark.parametrize("kind", ["abundance", "counts"])
def test_one_abundant_feature_that_rises_does_not_drag_the_rest_into_the_list(kind):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    amounts = np.exp(rng.normal(0, 0.5, (120, 40)))
    amounts[:, :4] *= 10 * (1 + 3 * y[:, None])
    counts = rng.multinomial(20_000, amounts / amounts.sum(axis=1, keepdims=True))
    table, labels = pd.DataFrame(counts).add_prefix("f"), pd.DataFrame({"y": y})
    study = mlkit.Study({"x": table}, labels, "y", positive=1, group=None, kinds=kind)
    found = associations(study).query("q <= 0.05")
    assert set(found.index[:4]) == {"f0", "f1", "f2", "f3"} and len(found) <= 5


def test_the_adjusted_r_squared_of_a_confounded_null_is_zero():
    results = [
        mlkit.compare(study, "gp_mkl", repeats=1)
        for study in simulated("number_with_covariate", 0.0, 8)
    ]
    found = [result.signal(19) for result in results]
    assert np.mean([f.score for f in found]) == pytest.approx(0, abs=0.03)
    assert np.mean([f.raw_score for f in found]) > 0.3
