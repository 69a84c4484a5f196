import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mlkit
from mlkit import InputError, Study, compare, folds, simulate
from mlkit.evaluation import register
from mlkit.evaluation.fold_fitting import Job, run_fold
from mlkit.models import learners

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2}


def every_kind(n=48, seed=0):
    """Simulate paired samples with a table of each kind, gaps in all of them, and two batches."""
    rng, ids = np.random.default_rng(seed), [f"s{k:02}" for k in range(n)]
    y = np.arange(n) // 2 % 2
    tables = {
        "abundance": pd.DataFrame(
            rng.poisson(1.0 + y[:, None] * (np.arange(8) < 2), (n, 8)) + np.eye(8)[7], ids
        ),
        "genotype": pd.DataFrame(rng.binomial(2, 0.3, (n, 8)), ids, dtype=float),
        "continuous": pd.DataFrame(rng.normal(y[:, None], 1, (n, 4)), ids).assign(constant=1.0),
        "clinical": pd.DataFrame(
            {"age": rng.normal(50, 9, n), "grade": rng.choice(list("abc"), n)}, ids
        ),
    }
    for table in tables.values():
        table.iloc[rng.choice(n, 4), 1] = np.nan
    metadata = pd.DataFrame(
        {"y": y, "subject": np.arange(n) // 2 + n * seed, "run": np.arange(n) // 4 % 2}, ids
    )
    kinds = {kind: kind for kind in tables}
    return Study(tables, metadata, "y", positive=1, group="subject", kinds=kinds, batch="run")


@pytest.fixture(autouse=True)
def small_forest(monkeypatch):
    monkeypatch.setitem(
        learners.LEARNERS, "forest", learners.LEARNERS["forest"]._replace(values=[20])
    )


@pytest.fixture(scope="module")
def plain():
    return simulate.linear(n=60, p=8, informative=1, auc=0.95).study


@pytest.mark.parametrize("name", register.MODELS)
def test_held_out_rows_change_nothing_fitted(name):
    study, other = every_kind(), every_kind(seed=1)
    before = compare(study, [name], integration=False, **QUICK)
    fold = before.splits[0]
    tables = {source: table.copy() for source, table in study.tables.items()}
    for source, table in tables.items():
        table.iloc[fold.test[1:]] = other.tables[source].iloc[fold.test[1:]]
    labels = study.y.copy()
    labels.iloc[fold.test] = 1 - labels.iloc[fold.test]
    changed = study.replace(tables=tables, metadata=study.metadata.assign(y=labels))
    after = run_fold(Job.of(changed, before.entries), fold)[name]
    outcome = before.outcomes[0][name]
    assert after.settings == outcome.settings
    assert_allclose(
        after.prediction[0], outcome.prediction[0], rtol=1e-12
    )  # the one row that was left alone
    assert not np.allclose(after.prediction[1:], outcome.prediction[1:], rtol=1e-12, atol=0)


def test_no_split_divides_a_group(monkeypatch):
    study, calls, stratified = every_kind(), [], folds.stratified

    def spy(y, groups, *others):
        splits = stratified(y, groups, *others)
        units = np.asarray(groups)
        assert set(pd.Series(units).value_counts()) == {2}  # real, whole subjects
        calls.extend(not set(units[train]) & set(units[test]) for train, test in splits)
        return splits

    monkeypatch.setattr(folds, "stratified", spy)
    compare(study, list(register.MODELS), **QUICK)
    assert all(calls) and len(calls) > 100


class Watchful(LogisticRegression):
    """Fails if it is asked about a subject that it was trained on. Column 0 is the subject."""

    def fit(self, X, y):
        self.subjects_ = set(np.asarray(X)[:, 0])
        return super().fit(X, y)

    def decision_function(self, X):
        assert not self.subjects_ & set(np.asarray(X)[:, 0])
        return super().decision_function(X)


def test_groups_reach_the_inner_folds_of_own_estimators():
    study = simulate.linear(n=30, p=2, informative=1, repeats=3).study
    table = pd.concat([study.metadata["subject"] / 30, study.X], axis=1)
    search = GridSearchCV(Watchful(), {"C": [0.1, 1]}, cv=3, error_score="raise")
    models = {"search": search, "nested": CalibratedClassifierCV(search, cv=2), "svc": SVC()}
    result = compare(study.replace(tables={"features": table}), models, **QUICK)
    assert result.settings.query("model == 'search'")["C"].notna().all()
    assert result.summary["brier"].between(0, 0.4).all()
    with pytest.raises(InputError, match="early_stopping.*subject"):
        compare(study, MLPClassifier(early_stopping=True))


@pytest.mark.parametrize(
    ("simulator", "model"),
    [
        (lambda seed: simulate.linear(60, 100, auc=0.5, seed=seed), "lasso"),
        (lambda seed: simulate.linear(30, 20, auc=0.5, repeats=3, seed=seed), "linear_svm"),
        (lambda seed: simulate.abundances(60, 100, informative=0, seed=seed), "mkl"),
    ],
)
def test_noise_scores_one_half(simulator, model):
    runs = [compare(simulator(seed).study, [model], **QUICK) for seed in range(50)]
    assert np.mean([run.summary.loc[model, "score"] for run in runs]) == pytest.approx(
        0.5, abs=0.03
    )


def test_measures_match_scikit_learn(plain):
    result = compare(plain, ["ridge"], **QUICK)
    rows = result.predictions.query("model == 'ridge' and fold == 1")
    truth, called = rows["truth"] == "case", rows["predicted"] == "case"
    expected = {
        "score": metrics.roc_auc_score(truth, rows["probability"]),
        "average_precision": metrics.average_precision_score(truth, rows["probability"]),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "sensitivity": metrics.recall_score(truth, called),
        "specificity": metrics.recall_score(~truth, ~called),
        "brier": metrics.brier_score_loss(truth, rows["probability"]),
    }
    assert result.scores.iloc[1][list(expected)].to_dict() == pytest.approx(expected)
    assert result.summary.loc["ridge", "score"] == pytest.approx(result.scores["score"][:3].mean())
    assert result.summary.loc["chance", "score"] == 0.5
    assert sorted(result.folds["sample"]) == list(plain.y.index)


def test_three_classes_score_macro_one_versus_rest():
    result = compare(mlkit.datasets.load("breast"), ["ridge"], integration=False, **QUICK)
    rows = result.predictions.query("model == 'ridge' and fold == 0")
    expected = metrics.roc_auc_score(
        rows["truth"], rows.filter(like="probability_"), multi_class="ovr"
    )
    assert result.scores["score"][0] == pytest.approx(expected)


def test_results_do_not_depend_on_jobs_order_or_units():
    study = every_kind()
    models = ["lasso", "rbf_svm", "tree"]
    expected = compare(study, models, **QUICK).predictions
    tables = {name: table.iloc[::-1, ::-1] for name, table in reversed(study.tables.items())}
    shuffled = study.replace(tables=tables, metadata=study.metadata.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(
        compare(shuffled, models, n_jobs=2, **QUICK).predictions, expected, check_exact=True
    )
    tables |= {name: tables[name] * 1000 for name in ("continuous", "abundance")}
    rescaled = compare(study.replace(tables=tables), models, **QUICK).predictions
    pd.testing.assert_frame_equal(rescaled, expected, atol=1e-4)


def test_baselines_expose_a_confounded_batch(plain):
    site = (plain.y == "case") ^ (np.arange(60) % 10 == 0)
    metadata = plain.metadata.assign(site=site, age=np.arange(60))
    result = compare(
        plain.replace(metadata=metadata, batch="site", covariates=["age"]), "ridge", **QUICK
    )
    assert list(result.summary.index) == ["ridge", "chance", "covariates", "batch"]
    assert result.summary.loc["batch", "score"] > 0.85 > result.summary.loc["covariates", "score"]


def test_leaving_one_batch_out():
    study = every_kind()
    result = compare(study, "ridge", integration=False, leave_one_batch_out=True)
    assert [set(study.batches.iloc[fold.test]) for fold in result.splits] == [{"0"}, {"1"}]
    confounded = study.replace(metadata=study.metadata.assign(run=study.y))
    with pytest.raises(
        InputError, match="each hold every class.*0 has .'Class 0': 24, 'Class 1': 0"
    ):
        compare(confounded, "ridge", leave_one_batch_out=True)


def test_importance_selection_and_permutation_find_the_true_feature(plain):
    result = compare(plain, ["lasso", "ridge"], **QUICK)
    for name in ("lasso", "ridge"):
        importance = result.importance(name)
        assert importance.index[0] == "x1" and importance["importance"].iloc[0] > 0.2
        assert importance["importance"].iloc[1:].abs().max() < 0.1
    assert result.selection().loc["x1", "frequency"] == 1
    assert result.selection().loc["x1", "coefficient"] > 0
    test = result.permutation_test(permutations=19)
    assert test.p == 1 / 20 and test.observed == result.summary.loc["lasso", "score"]
    assert test.null.mean() == pytest.approx(0.5, abs=0.06)


def test_importance_of_whole_sources_of_every_kind():
    study = every_kind(n=96)
    importance = compare(study, "mkl", integration=False, **QUICK).importance(sets=study.blocks)
    assert importance.index[0] == "continuous"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": ["laso"]}, "Did you mean lasso"),
        ({"models": ["ridge", "ridge"]}, "is taken"),
        ({"models": [SVC]}, "neither"),
        ({"models": []}, "at least one"),
        ({"folds": 1}, "whole number"),
        ({"folds": 31}, "Class case has 30 samples.*folds=30"),
        ({"primary": "mlp"}, "no model in this comparison"),
        ({"kernels": {"feature": "rbf"}}, "Did you mean features"),
        ({"leave_one_batch_out": True}, "declare"),
    ],
)
def test_bad_arguments_are_named(plain, arguments, message):
    with pytest.raises(InputError, match=message):
        compare(plain, **arguments)


@pytest.mark.parametrize("name", ["lasso", "mkl", "late", "forest"])
def test_refit_predicts_new_tables_however_they_are_laid_out(name):
    model = compare(every_kind(), [name], integration=False, **QUICK).refit(name)
    new = every_kind(seed=2)
    expected = model.predict_proba(new)
    turned = {source: table.iloc[:, ::-1] for source, table in reversed(new.tables.items())}
    assert_array_equal(model.predict_proba(turned), expected)
    assert_allclose(model.predict_proba(new.X.iloc[[5]]), expected[[5]])
    assert model.evaluate(new)["score"] == pytest.approx(
        metrics.roc_auc_score(new.y, expected[:, 1])
    )
    with pytest.raises(InputError, match="lack 1 of the 5 features of source continuous"):
        model.predict(new.X.drop(columns="continuous:0"))
    with pytest.raises(InputError, match="s00 has no data in abundance"):
        model.predict(turned | {"abundance": turned["abundance"].iloc[1:]})


@pytest.mark.parametrize("model", ["ridge", LogisticRegression(max_iter=2000)])
def test_absent_taxa_count_as_zero_and_are_reported(model, caplog):
    study = simulate.abundances(40, 20).study
    study = study.replace(tables={"otu": study.X.div(study.X.sum(axis=1), axis=0)})
    fitted = compare(study, [model], **QUICK).refit()
    found = fitted.predict_proba(study.X.iloc[:, 1:])
    assert_array_equal(found, fitted.predict_proba(study.X.assign(taxon01=0.0)))
    assert "19 of the 20 training taxa" in caplog.text


@pytest.mark.parametrize("model", ["ridge", LogisticRegression()])
def test_genotypes_of_the_other_allele_are_recoded_or_refused(model):
    study = simulate.genotypes(200, 150, maf=(0.05, 0.3)).study
    fitted = compare(study, [model], **QUICK).refit()
    for flipped in (
        2 - study.X,
        2 - study.X.iloc[:1],
        study.X.assign(snp007=2 - study.X["snp007"]),
    ):
        with pytest.raises(InputError, match="other allele"):
            fitted.predict(flipped)


def test_with_three_classes_a_coefficient_names_its_class():
    rng, y = np.random.default_rng(0), np.tile(list("abc"), 20)
    X = pd.DataFrame({"up_in_b": 4.0 * (y == "b"), "down_in_c": -4.0 * (y == "c")})
    study = mlkit.Study(
        {"x": X + rng.normal(size=X.shape)}, pd.DataFrame({"y": y}), "y", group=None
    )
    found = mlkit.compare(study, "lasso", repeats=1).selection()
    assert found["class"].to_dict() == {"up_in_b": "b", "down_in_c": "c"}
    assert found.loc["up_in_b", "coefficient"] > 0 > found.loc["down_in_c", "coefficient"]


def test_a_category_has_the_coefficient_of_a_named_level():
    rng = np.random.default_rng(0)
    smoker, site, age = rng.random(150) < 0.4, rng.choice(list("abc"), 150), rng.normal(size=150)
    y = rng.logistic(size=150) < 2.5 * smoker - 2.5 * (site == "b") + age
    found = {}
    for name, column in {"text": np.where(smoker, "Yes", "no"), "numbers": 1.0 * smoker}.items():
        table = pd.DataFrame({"smoker": column, "site": site, "age": age})
        metadata = pd.DataFrame({"y": np.where(y, "case", "control")})
        study = mlkit.Study(
            {"x": table}, metadata, "y", group=None, positive="case", kinds={"x": "clinical"}
        )
        found[name] = compare(study, "lasso", repeats=1).selection()
    text = found["text"]
    assert text["level"].to_dict() == {"smoker": "Yes", "site": "b", "age": ""}
    assert text.loc["smoker", "coefficient"] > 0 > text.loc["site", "coefficient"]
    assert_allclose(text[["coefficient", "sd"]], found["numbers"][["coefficient", "sd"]], atol=1e-4)
    labels = [tick.get_text() for tick in mlkit.plots.importance(text).get_yticklabels()]
    assert {"smoker = Yes (100%)", "age (100%)"} < set(labels)


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_iter_no_change=2),
        make_pipeline(StandardScaler(), GradientBoostingClassifier(n_iter_no_change=2)),
        GridSearchCV(GradientBoostingClassifier(), {"n_iter_no_change": [None, 2]}),
        GridSearchCV(make_pipeline(MLPClassifier()), {"mlpclassifier__early_stopping": [True]}),
        GridSearchCV(Pipeline([("m", SVC())]), {"m": [MLPClassifier(early_stopping=True)]}),
    ],
)
def test_early_stopping_that_would_divide_groups_is_refused(model):
    with pytest.raises(InputError, match="split of its own.*subject"):
        compare(simulate.linear(n=20, p=5, repeats=2).study, model, **QUICK)


@pytest.mark.parametrize("model", [mlkit.MKLClassifier, mlkit.TunedMKL, mlkit.LateIntegration])
def test_groups_reach_our_estimators_inside_a_pipeline(model, monkeypatch):
    study, seen, stratified = every_kind(), [], folds.stratified
    lacking = study.tables["continuous"].iloc[4:]
    study = study.replace(tables=study.tables | {"continuous": lacking}, incomplete="keep")
    monkeypatch.setattr(
        folds, "stratified", lambda y, g, *a: seen.append(g) or stratified(y, g, *a)
    )
    models = {"piped": make_pipeline(model(study.blocks, study.kinds)), "bare": model()}
    scores = compare(study, models, integration=False, **QUICK).summary["score"]
    assert len(seen) > 3 and all(set(pd.Series(groups).value_counts()) == {2} for groups in seen)
    assert scores["piped"] == scores["bare"]


def test_a_precomputed_kernel_is_pointed_to_kernels(plain):
    with pytest.raises(InputError, match=r"kernels=\[f\]"):
        compare(plain, SVC(kernel="precomputed"))


def test_early_is_rbf_svm_and_runs_once():
    study = simulate.multiomics(n=40, widths=(5, 5, 5), informative=2).study
    result, alone = (
        compare(study, names, **QUICK) for names in (["MKL", "rbf_svm"], ["mkl", "Early"])
    )
    assert "early" not in result.differences().index and result.models == ["mkl", "rbf_svm"]
    pd.testing.assert_frame_equal(result.integration, alone.integration)
    assert result.differences(models="early").index.tolist() == ["rbf_svm"]


@pytest.mark.parametrize("name", register.MODELS)
def test_a_refitted_estimator_calls_the_classes_that_its_predictor_does(name):
    predictor = compare(every_kind(), [name], integration=False, **QUICK).refit()
    new = every_kind(seed=2).X
    assert_array_equal(predictor.model.predict(new), predictor.predict(new))
