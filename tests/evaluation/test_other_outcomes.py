"""Every model and every question, for a number and for a time to an event."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVC

import mlkit
from mlkit import InputError, compare, plots, simulate
from mlkit.evaluation.fold_fitting import Job, run_fold
from mlkit.evaluation.register import MODELS
from mlkit.models import learners

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2}
MAKERS = {
    "numeric": lambda seed=0: simulate.regression(90, 6, informative=1, r2=0.8, seed=seed).study,
    "survival": lambda seed=0: simulate.survival(90, 6, informative=1, effect=2, seed=seed).study,
}
PAIRS = [(kind, name) for kind in MAKERS for name in MODELS if kind in MODELS[name].variants]


@pytest.fixture(autouse=True)
def small_forest(monkeypatch):
    monkeypatch.setitem(
        learners.LEARNERS, "forest", learners.LEARNERS["forest"]._replace(values=[30])
    )


@pytest.mark.parametrize(("kind", "name"), PAIRS)
def test_each_model_learns_and_held_out_rows_change_nothing_fitted(kind, name):
    study, other = MAKERS[kind](), MAKERS[kind](seed=1)
    before = compare(study, name, **QUICK)
    assert before.summary.loc[name, "score"] > {"numeric": 0.35, "survival": 0.7}[kind]
    fold, table, sheet = before.splits[0], study.X.copy(), study.metadata.copy()
    table.iloc[fold.test[1:]] = other.X.iloc[fold.test[1:]]
    sheet.iloc[fold.test] = other.metadata.iloc[fold.test]
    horizon = getattr(study.outcome, "horizon", None)
    changed = study.replace(tables={"features": table}, metadata=sheet, horizon=horizon)
    after = run_fold(Job.of(changed, before.entries), fold)[name].prediction
    assert_allclose(after[0], before.outcomes[0][name].prediction[0], rtol=1e-10)
    assert not np.allclose(after[1:], before.outcomes[0][name].prediction[1:])


@pytest.mark.parametrize("kind", MAKERS)
def test_every_question_can_be_asked(kind):
    study, new = (
        simulate.with_noise(MAKERS[kind](seed), width=3, seed=seed + 5) for seed in (0, 1)
    )
    result = compare(study, ["gp_mkl", "lasso"], **QUICK)
    assert result.signal(199).p == 1 / 200 and result.permutation_test(permutations=4).p == 0.2
    for table in (result.selection(), result.importance(), result.explain()):
        assert table.index[0] == "features:x1"
    assert result.selection()["coefficient"].iloc[0] > 0 < result.explain()["effect"].iloc[0]
    assert result.sources["loss"].idxmax() == "features"
    assert list(result.integration.index) == ["gp_mkl", "early", "late"]
    assert result.summary.loc["chance", "score"] == pytest.approx(study.outcome.score.chance)
    found = result.refit().evaluate(new)
    assert study.outcome.score.chance < found["low"] < found["score"] < found["high"] < 1
    assert study.outcome.score.name in plots.scores(result).get_xlabel()
    with pytest.raises(InputError, match="does not suit"):
        plots.roc(result)


@pytest.mark.parametrize("kind", MAKERS)
def test_a_cohort_in_other_units_is_refused(kind):
    study, new = MAKERS[kind](), MAKERS[kind](seed=1)
    in_days = new.replace(metadata=new.metadata.assign(**{new.target: 30 * new.y}))
    with pytest.raises(InputError, match="same unit"):
        compare(study, "ridge", **QUICK).refit().evaluate(in_days)


def test_own_regressors_run_and_unsuitable_models_say_which_suit():
    numeric, survival = (make() for make in MAKERS.values())
    result = compare(numeric, {"own": LinearRegression(), "ours": mlkit.TunedSVM()}, **QUICK)
    fold = result.splits[0]
    fitted = LinearRegression().fit(numeric.X.iloc[fold.train], numeric.y.iloc[fold.train])
    rows = result.predictions.query("model == 'own' and fold == 0")
    assert_allclose(rows["predicted"], fitted.predict(numeric.X.iloc[fold.test]))
    with pytest.raises(InputError, match="rbf_svm does not suit a survival outcome. Use gp_mkl"):
        compare(survival, "rbf_svm")
    with pytest.raises(InputError, match="scikit-learn regressor"):
        compare(numeric, SVC())


def test_the_numbers_at_risk_start_with_everyone():
    ax = plots.survival(compare(MAKERS["survival"](), "ridge", **QUICK))
    assert [text.get_text() for text in ax.texts if text.xy == (0, 0)] == ["30"] * 3
    low, middle, high = (np.interp(12, *line.get_data()) for line in ax.lines[::2])
    assert low > middle > high
