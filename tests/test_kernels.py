import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.metrics import pairwise
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler

import mlkit
from mlkit import kernels, preprocessing

NAMES = [
    "linear",
    "polynomial",
    "rbf",
    "wide_rbf",
    "aitchison",
    "bray_curtis",
    "jaccard",
    "ibs",
    "clinical",
]


def counts(seed, n=15, p=12):
    return np.random.default_rng(seed).binomial(2, 0.4, (n, p)).astype(float)


def test_kernels_match_scikit_learn_and_scipy():
    X, Z = counts(0), counts(1, 9)
    assert_allclose(kernels.rbf(X, Z), pairwise.rbf_kernel(X, Z))
    assert_allclose(kernels.polynomial(X, Z, degree=3), pairwise.polynomial_kernel(X, Z))
    shares = [table / table.sum(axis=1, keepdims=True) for table in (X, Z)]
    assert_allclose(kernels.bray_curtis(X, Z), 1 - cdist(*shares, "braycurtis"), atol=1e-12)
    assert_allclose(kernels.jaccard(X, Z), 1 - cdist(X > 0, Z > 0, "jaccard"))
    X, Z = counts(0, p=5000), counts(1, 9, p=5000)
    assert_allclose(kernels.ibs(X, Z), 1 - cdist(X, Z, "cityblock") / 10_000)


def test_aitchison_by_hand():
    # Proportions (1/5, 4/5) and a pseudocount of 1/10 give log-ratios of ±log(3) / 2.
    assert kernels.aitchison([[1, 4]]).item() == pytest.approx(np.log(3) ** 2 / 2)


def test_clinical_learns_ranges_and_levels_from_training_rows():
    train = pd.DataFrame({"age": [40, 60], "grade": ["low", "high"]})
    new = pd.DataFrame({"grade": ["odd", None], "age": [90, 45]})
    assert_allclose(kernels.clinical(new, train), [[0, 0.5], [0.625, 0.375]])


def test_microbiome_follows_its_description():
    table, y = counts(3, 30) * np.arange(1, 13), np.arange(30) % 2
    shares, expected = table / table.sum(axis=1, keepdims=True), []
    for view in (np.log(shares + shares[shares > 0].min() / 2), 1.0 * (shares > 0), shares**0.5):
        r = np.array([np.corrcoef(column, y)[0, 1] for column in view.T])
        for weights in np.array([r**0, r**0, r**4]) / view.std(axis=0):
            distances = cdist(view, view, "sqeuclidean", w=weights)
            expected.append(np.exp(-distances / distances.mean()))
    assert_allclose(kernels.microbiome(table, table, y), np.mean(expected, axis=0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", NAMES)
def test_each_kernel_is_valid_and_treats_new_rows_one_by_one(name, seed):
    kernel, X, Z = getattr(kernels, name), counts(seed), counts(seed + 9)
    Z[0], Z[1] = 0, Z[2]
    gram = kernel(Z)
    assert np.linalg.eigvalsh(gram)[0] > -1e-9
    assert_allclose(gram, kernel(Z.copy(), Z).T, atol=1e-9)
    assert_allclose(kernel(X, Z)[:1], kernel(X[:1], Z), atol=1e-12)


def test_centring_matches_scikit_learn():
    train, new = kernels.rbf(counts(0)), kernels.rbf(counts(1, 4), counts(0))
    assert_allclose(kernels.centre(new, train), KernelCenterer().fit(train).transform(new))
    assert kernels.normalise(train).diagonal().mean() == pytest.approx(1)
    assert not kernels.normalise(np.ones((3, 3))).any()


def test_standardiser_matches_scikit_learn():
    X, new = counts(0), counts(1)
    X[::4, 2] = new[1] = np.nan
    reference = make_pipeline(SimpleImputer(), StandardScaler()).fit(X)
    assert_allclose(preprocessing.Standardiser().fit(X).transform(new), reference.transform(new))


def test_log_ratios_ignore_depth_and_keep_names():
    table = pd.DataFrame(counts(0), columns=list("abcdefghijkl")).assign(rare=0.0)
    steps = make_pipeline(preprocessing.PrevalenceFilter(), preprocessing.LogRatio())
    steps.set_output(transform="pandas")
    ratios = steps.fit_transform(table)
    assert list(ratios) == list("abcdefghijkl")
    assert_allclose(steps.fit_transform(table.mul(np.arange(1, 16), axis=0)), ratios)


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_fisher_is_linear_discriminant_analysis(classes):
    rng = np.random.default_rng(0)
    y = np.arange(90) % classes
    X, new = rng.normal(size=(90, 4)) + y[:, None], rng.normal(size=(20, 4))
    ours = mlkit.KernelFisherDiscriminant("linear", penalty=1e-7).fit(X, y).decision_function(new)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).decision_function(new)
    if classes > 2:
        ours, theirs = np.diff(ours), np.diff(theirs)
    assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-7), (np.float32, 1e-5)])
def test_ibs_times_weights_agrees_with_city_block_distances(dtype, tolerance):
    X, Z = counts(0, p=6000).astype(dtype), counts(1, 9, p=6000).astype(dtype)
    weights = np.random.default_rng(0).normal(size=(9, 2))
    weights -= weights.mean(axis=0)
    expected = (1 - cdist(X, Z, "cityblock") / 12_000) @ weights
    assert_allclose(kernels.ibs_times(X, Z, weights), expected, atol=tolerance / 10)
    X[0, 0] = Z[1, :50] = np.nan
    assert_allclose(kernels.ibs_times(X, Z, weights), kernels.ibs(X, Z) @ weights, atol=tolerance)
