import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

import mlkit
from mlkit import simulate
from mlkit.models import shared_grams
from mlkit.solvers import svm

MODELS = ["mkl", "linear_svm", "rbf_svm", "ridge"]


@pytest.fixture
def study():
    return simulate.genotypes(80, 300, seed=3).study


@pytest.mark.parametrize("model", [mlkit.TunedMKL(Cs=[1]), mlkit.TunedSVM(Cs=[1], gammas=[0.002])])
def test_sharing_leaves_the_final_machine_as_it_was(study, model, monkeypatch):
    def fitted():
        found = model.set_params(kinds="genotype").fit(study.X[:60], study.y[:60])
        return found.fit_.scores(found._new_sources(study.X[60:])), found.held_out_evidence_

    scores, held_out = fitted()
    monkeypatch.setattr(shared_grams, "MOST_REBUILT", 0)
    shared_scores, shared_held_out = fitted()
    assert scores.std() > 0.01
    assert_allclose(shared_scores, scores, atol=1e-6)
    assert_allclose(shared_held_out, held_out, atol=0.1)


@pytest.mark.parametrize("simulator", ["linear", "regression", "survival", "genotypes"])
def test_ridge_from_a_shared_gram_matrix_is_the_same_model(simulator, monkeypatch):
    study = getattr(simulate, simulator)(80, 300).study

    def fitted():
        model = mlkit.TunedLinear(kinds=study.kinds, Cs=[0.01], outcome=study.outcome.kind)
        model.fit(study.X[:60], study.outcome.y[:60])
        return model.coef_, model.fit_.scores(model._new_sources(study.X[60:])), model.best_score_

    coef, scores, inner_score = fitted()
    monkeypatch.setattr(shared_grams, "MOST_REBUILT", 0)
    shared_coef, shared_scores, shared_inner_score = fitted()
    assert scores.std() > 0.05
    assert_allclose(shared_coef, coef, atol=1e-5)
    assert_allclose(shared_scores, scores, atol=1e-4)
    assert shared_inner_score == pytest.approx(inner_score, abs=0.06)


def test_held_out_rows_change_nothing_that_is_shared(study, monkeypatch):
    monkeypatch.setattr(shared_grams, "MOST_REBUILT", 0)
    study = study.replace(split_related=True)
    before = mlkit.compare(study, MODELS, repeats=1)
    [(name, table)] = study.tables.items()
    changed = table.copy()
    changed.iloc[before.splits[0].test[1:]] = 2.0
    after = mlkit.compare(study.replace(tables={name: changed}), MODELS, repeats=1)
    for model in MODELS:
        ours, theirs = before.outcomes[0][model], after.outcomes[0][model]
        pd.testing.assert_frame_equal(ours.tuning, theirs.tuning)
        assert_allclose(ours.prediction[0], theirs.prediction[0], atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_linear_svm_agrees_with_libsvm(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 6))
    X[:, 5] = X[:, 4]
    y = np.where(X[:, 0] + rng.normal(size=400) > 0, 1.0, -1.0)
    Cs = [0.01, 1.0]
    for C, (dual, _) in zip(Cs, svm.classifiers(X @ X.T, y, Cs, 1e-5, X), strict=True):
        reference = SVC(kernel="linear", C=C, tol=1e-8).fit(X, y)
        assert_allclose(dual @ X, reference.coef_[0], atol=1e-3)


def test_a_large_lasso_drops_poor_penalties_and_chooses_as_the_whole_grid_does(monkeypatch):
    study = mlkit.simulate.regression(400, 100, 5).study
    raced = mlkit.TunedLinear(l1_ratio=1, outcome="numeric").fit(study.X, study.y)
    monkeypatch.setattr("mlkit.models.tuned.RACE", np.inf)
    whole = mlkit.TunedLinear(l1_ratio=1, outcome="numeric").fit(study.X, study.y)
    assert (raced.tuning_["score"].count(), whole.tuning_["score"].count()) == (6, 20)
    assert raced.best_params_ == whole.best_params_ and raced.coef_.to_numpy().any()
    assert_allclose(raced.predict(study.X), whole.predict(study.X), atol=1e-4)
