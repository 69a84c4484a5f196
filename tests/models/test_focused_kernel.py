"""The focused kernel's weights, and the dominance deviations that it is given for genotypes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale

from mlkit import GaussianProcessMKL, simulate
from mlkit.models import gaussian_process
from mlkit.models.focused_kernel import Dominance, feature_weights
from mlkit.preprocessing import GenotypeScaler


def test_dominance_is_what_the_allele_count_leaves_of_heterozygosity():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, [0.15, 0.3, 0.8], (101, 3)).astype(float)
    calls[rng.random(calls.shape) < 0.1] = np.nan
    scaled = GenotypeScaler().fit_transform(calls)
    found = Dominance(scaled, *Dominance.regression(scaled))[:, :]
    assert not found[np.isnan(calls)].any()
    for snp, deviations in zip(calls.T, found.T, strict=True):
        counts, known = snp[~np.isnan(snp), None], ~np.isnan(snp)
        residuals = (counts == 1) - LinearRegression().fit(counts, counts == 1).predict(counts)
        frequency = counts.mean() / 2
        assert_allclose(deviations[known], -residuals.ravel() / (2 * frequency * (1 - frequency)))


def test_inbred_lines_have_no_dominance():
    scaled = GenotypeScaler().fit_transform(2.0 * np.random.default_rng(0).integers(2, size=(9, 5)))
    assert_allclose(Dominance(scaled, *Dominance.regression(scaled))[:, :], 0, atol=1e-9)


def test_a_set_of_rows_weighs_features_by_its_own_labels_alone():
    rng = np.random.default_rng(0)
    X, y, half = scale(rng.normal(size=(40, 2500))), scale(rng.normal(size=40))[None], np.arange(20)
    weights = feature_weights([X], [0.5], y, [half, np.arange(40)])
    assert_allclose(weights[1], 0.5 * np.corrcoef(y, X.T)[0, 1:] ** 6, atol=1e-12)
    y[:, 20:] = 7
    assert_allclose(feature_weights([X], [0.5], y, [half])[0], weights[0], atol=1e-12)


@pytest.mark.parametrize("effect, least_gain", [([0, 1, 0], 0.05), ([0, 1, 2], -0.02)])
def test_dominance_is_found_and_costs_an_additive_trait_little(monkeypatch, effect, least_gain):
    X = simulate.genotypes(n=600, snps=300, maf=(0.2, 0.5)).study.X
    genetic = np.take(effect, X.iloc[:, :3].to_numpy(int)).sum(axis=1)
    y = scale(genetic) + np.random.default_rng(0).normal(size=600)

    def r_squared():
        model = GaussianProcessMKL(kinds="genotype", outcome="numeric").fit(X[:300], y[:300])
        return model.score(X[300:], y[300:])

    with_dominance = r_squared()
    monkeypatch.setattr(gaussian_process, "DOMINANCE", 0.0)
    assert with_dominance > max(r_squared() + least_gain, 0.15)
