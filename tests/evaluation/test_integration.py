import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import mlkit
from mlkit import compare, simulate


@pytest.fixture(scope="module")
def result():
    return compare(simulate.multiomics().study, ["mkl"], repeats=1)


def test_complementary_sources_are_better_together(result):
    scores = result.summary["score"]
    assert scores["mkl"] > scores[["expression", "methylation", "snp", "best_source"]].max() + 0.05
    assert result.integration.loc["mkl", "difference"] == pytest.approx(
        scores["mkl"] - scores["best_source"]
    )
    assert (result.sources["loss"] > 0).all()
    assert result.sources["weight"].sum() == pytest.approx(1)


def test_the_loss_is_that_of_a_study_without_the_source(result):
    tables = {name: table for name, table in result.study.tables.items() if name != "snp"}
    without = compare(result.study.replace(tables=tables), ["mkl"], repeats=1, integration=False)
    loss = result.summary.loc["mkl", "score"] - without.summary.loc["mkl", "score"]
    assert result.sources.loc["snp", "loss"] == pytest.approx(loss)


def test_the_best_source_is_chosen_from_inner_scores(result):
    scores = result.scores.set_index(["model", "fold"])["score"]
    for fold, outcome in result.by_fold("best_source"):
        study = result.study
        X, y = study.X.iloc[fold.train], study.y.iloc[fold.train]
        inner = {
            name: mlkit.TunedMKL(kinds=study.kinds[name]).fit(X[columns], y).best_score_
            for name, columns in study.blocks.items()
        }
        assert outcome.settings["source"] == max(inner, key=inner.get)
        assert scores["best_source", fold.fold] == scores[outcome.settings["source"], fold.fold]


def test_votes_and_averages_rank_as_their_members_do(result):
    study = result.study
    late = mlkit.LateIntegration(study.blocks, study.kinds).fit(study.X[:120], study.y[:120])
    new = study.X[120:]
    members = [
        mlkit.TunedMKL(kinds=study.kinds[n]).fit(study.X[c][:120], study.y[:120])
        for n, c in study.blocks.items()
    ]
    mean = np.mean([member.predict_proba(new)[:, 1] for member in members], axis=0)
    votes = np.sum([member.predict(new) == "control" for member in members], axis=0)
    for rule, expected in [("average", mean), ("vote", votes)]:
        found = pd.Series(late.fused(rule).decision_function(new).round(10))
        assert_allclose(found.rank(), pd.Series(expected).rank())


def test_mkl_shrugs_off_thirty_noise_sources():
    her2 = mlkit.datasets.load("breast").with_target("subtype", positive="Her2")
    clean, noisy = (
        compare(study, ["mkl"], repeats=1, integration=False).summary.loc["mkl", "score"]
        for study in (her2, simulate.with_noise(her2, sources=30, width=20))
    )
    assert clean > 0.97 and abs(noisy - clean) < 0.02


@pytest.mark.parametrize("estimator", [mlkit.TunedMKL, mlkit.LateIntegration])
def test_the_seventy_patients_without_protein(estimator):
    study = mlkit.datasets.load("breast", incomplete="keep")
    assert study.overlap.loc["mirna + mrna"].to_dict() == {"Basal": 21, "Her2": 14, "LumA": 35}
    lacking = study.tables["protein"].isna().all(axis=1)
    for train in (~lacking, np.arange(220) % 2 == 0):  # trained without such patients, and with
        model = estimator(study.blocks, study.kinds).fit(study.X[train], study.y[train])
        test = lacking & ~train
        assert (
            roc_auc_score(study.y[test], model.predict_proba(study.X[test]), multi_class="ovr")
            > 0.95
        )


def test_features_can_be_grouped_into_sources():
    study = simulate.linear(n=120, p=12, informative=4, auc=0.95).study
    names = list(study.X)
    split = study.split_table(
        "features", {"signal": names[:4], "rest": names[3:], "other": names[8:]}
    )
    assert (
        compare(split, ["mkl"], repeats=1, integration=False).weights().mean().idxmax() == "signal"
    )


def test_the_best_source_is_judged_on_every_sample():
    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    X = pd.DataFrame({"common": y + rng.normal(0, 1, 200), "scarce": y + rng.normal(0, 0.1, 200)})
    blocks = {name: [name] for name in X}
    model = mlkit.LateIntegration(blocks, rule="best", outcome="numeric")
    assert model.fit(X, y).best_params_["source"] == "scarce"
    X.loc[40:, "scarce"] = np.nan  # an R² near 1 on a fifth of the samples, against 0.5 on all
    assert model.fit(X, y).best_params_["source"] == "common"
