"""`gp_mkl` against a plain calculation, and the preparation and forest that it is set beside."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer, scale

import mlkit
from mlkit import GaussianProcessMKL, InputError, compare, simulate
from mlkit.models import forest, learners
from mlkit.preprocessing import LibrarySize, Ranks

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2, "integration": False}


def test_the_likelihood_and_weights_agree_with_a_plain_calculation():
    study = simulate.multiomics(n=70, widths=(20, 20, 20), informative=8).study
    model = GaussianProcessMKL(study.blocks).fit(study.X, study.y)
    y, grams = scale((study.y == "case") * 1.0), []
    for columns in study.blocks.values():
        gram = rbf_kernel(scale(study.X[columns].rank()), gamma=1 / (8 * len(columns)))
        grams.append((gram := KernelCenterer().fit_transform(gram)) / gram.diagonal().mean())

    def likelihood(v):
        return stats.multivariate_normal(cov=np.tensordot(v, [*grams, np.eye(70)], 1)).logpdf(y)

    def objective(logs):
        v = np.exp(logs)
        return -likelihood(v) - np.log(v[:-1] / v[:-1].sum()).sum()

    best = np.exp(optimize.minimize(objective, np.full(4, -1.5), method="Powell", tol=1e-9).x)
    assert_allclose(model.variances_, best, rtol=5e-3)
    assert_allclose(model.weights_, best[:-1] / best[:-1].sum(), atol=1e-3)
    assert model.log_likelihood_ == pytest.approx(likelihood(model.variances_.to_numpy()))


@pytest.mark.parametrize(("name", "options"), [("breast", {"positive": "Her2"}), ("twins", None)])
def test_it_shrugs_off_thirty_noise_sources(name, options):
    study = mlkit.datasets.load(name)
    study = study.with_target(study.target, **options) if options else study
    clean, noisy = (
        compare(s, "gp_mkl", repeats=1, integration=False).summary.loc["gp_mkl", "score"]
        for s in (study, simulate.with_noise(study, sources=30))
    )
    assert clean > 0.8 and noisy > clean - 0.02


def test_its_probabilities_are_calibrated():
    study = simulate.linear(n=1500, p=30, auc=0.85).study
    model = GaussianProcessMKL().fit(study.X[:300], study.y[:300])
    said, truth = model.predict_proba(study.X[300:])[:, 0], study.y[300:] == "case"
    thirds = pd.DataFrame({"said": said, "truth": truth}).groupby(pd.qcut(said, 3)).mean()
    assert_allclose(thirds["said"], thirds["truth"], atol=0.07)


def test_it_takes_your_kernels_but_none_that_uses_the_labels():
    study = simulate.abundances(60, 40, effect=2).study
    model = GaussianProcessMKL(kinds="abundance", kernels=["jaccard", "aitchison"])
    assert list(model.fit(study.X, study.y).weights_.index) == ["all:jaccard", "all:aitchison"]
    assert model.score(study.X, study.y) > 0.9
    with pytest.raises(InputError, match="uses the labels"):
        model.set_params(kernels="microbiome").fit(study.X, study.y)


def test_the_ensemble_is_the_mean_of_members_that_are_fitted_once(monkeypatch):
    fits = []
    monkeypatch.setattr(
        learners, "ForestFit", lambda *a: fits.append(a) or forest.ForestFit(a[0], 20, 0)
    )
    study = simulate.linear(45, 6).study
    result = compare(study, ["ensemble", "forest", "gp_mkl"], **QUICK)
    said = result.predictions.pivot(index="sample", columns="model", values="probability")
    assert len(fits) == 3
    assert_allclose(said["ensemble"], said[["forest", "gp_mkl"]].mean(axis=1))
    members = [result.refit(name).predict_proba(study) for name in ("forest", "gp_mkl")]
    assert_allclose(result.refit().predict_proba(study), np.mean(members, axis=0))


def test_the_forest_votes_as_scikit_learns_does():
    study = simulate.linear(n=300, p=16, auc=0.95).study
    X, y, new = study.X[:150], study.y[:150], study.X[150:]
    theirs = RandomForestClassifier(500, random_state=0).fit(X, y).predict_proba(new)[:, 1]
    model = mlkit.TunedLearner().fit(X, y)
    assert (
        np.abs((model.fit_.scores(model.layout_.sources(new)).ravel() + 1) / 2 - theirs).mean()
        < 0.03
    )


def test_out_of_bag_scores_never_come_from_a_samples_own_subject():
    study = simulate.linear(n=40, p=30, auc=0.5, repeats=4).study
    grouped, careless = (
        mlkit.TunedLearner().fit(study.X, study.y, g).best_score_ for g in (study.groups, None)
    )
    assert grouped < 0.65 and careless > 0.75


@pytest.mark.parametrize("model", ["ridge", "rbf_svm", "mkl", "gp_mkl"])
def test_skew_and_wild_samples_cost_no_accuracy(model):
    study = simulate.linear(150, 30, informative=10, auc=0.92).study
    wild = study.X.copy()
    wild.iloc[::40] *= 1000
    scores = [
        compare(study.replace(tables={"t": table}), model, **QUICK).summary.loc[model, "score"]
        for table in (study.X, np.exp(2 * study.X), wild)
    ]
    assert scores[0] > 0.8 and min(scores) > scores[0] - 0.04


def test_ranks_are_the_same_with_and_without_the_shortcut():
    X = np.random.default_rng(0).normal(size=(9, 4))
    for table in (X, X.round()):
        assert_allclose(Ranks().learn_and_apply(table), (stats.rankdata(table, axis=0) - 0.5) / 9)


def test_one_abundant_gene_does_not_set_the_library_size():
    counts = np.tile(np.arange(1.0, 41), (5, 1))
    counts[:, -1], counts[0] = [1e3, 1e4, 1e5, 1e6, 1e7], 3 * counts[0]
    assert np.ptp(LibrarySize().fit_transform(counts)[:, :-1], axis=0).max() < 1e-12


def whole(values):
    table, sheet = (
        pd.DataFrame(values).rename_axis("sample"),
        pd.DataFrame({"y": np.arange(30) % 2}),
    )
    return mlkit.Study({"t": table}, sheet, "y", group=None, positive=1)


def test_whole_numbers_are_never_quietly_continuous():
    rng = np.random.default_rng(0)
    tables = {
        "genotype": rng.binomial(2, 0.3, (30, 50)),
        "abundance": rng.poisson(rng.lognormal(-1, 3, (30, 50))),
        "counts": rng.poisson(rng.lognormal(5, 2, 50), (30, 50)),
        "continuous": rng.integers(18, 90, (30, 3)),
    }
    for kind, values in tables.items():
        assert whole(values).kinds == {"t": kind} and f"kind {kind}" in whole(values).notes[0]
    with pytest.raises(InputError, match="whole number, so say what they are"):
        whole(rng.poisson(100, (30, 50)))


def test_a_gap_in_abundances_is_zero():
    study = simulate.abundances(30, 20).study
    gapped = study.replace(tables={"otu": study.X.mask(study.X == 0)})
    assert gapped.X.equals(study.X) and "read as zero" in gapped.notes[0]
    closure = mlkit.preprocessing.Closure().fit(study.X)
    assert_allclose(closure.transform(study.X.mask(study.X == 0)), closure.transform(study.X))
