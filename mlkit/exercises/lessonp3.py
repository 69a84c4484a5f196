"""Checks for the exercises on PCA and clustering."""

import numpy as np
from scipy.spatial.distance import braycurtis, cdist
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _swabs(rng: np.random.Generator) -> tuple:
    return tuple(rng.multinomial(reads, rng.dirichlet(np.full(9, 0.5))) for reads in (300, 2000))


def _bray_curtis(a: np.ndarray, b: np.ndarray, slip: str = "") -> float:
    if slip != "counts":
        a, b = a / a.sum(), b / b.sum()
    return {"shared": 1 - braycurtis(a, b), "sum": np.abs(a - b).sum()}.get(slip, braycurtis(a, b))


def _clustered(rng: np.random.Generator) -> tuple:
    clusters = rng.permutation(np.arange(45) % rng.integers(2, 6))
    return rng.normal(clusters[:, None], 1, (45, 2)), clusters


def _inertia(points: np.ndarray, clusters: np.ndarray, slip: str = "") -> float:
    own = [points if slip == "overall" else points[clusters == c] for c in clusters]
    distances = np.linalg.norm(points - [members.mean(axis=0) for members in own], axis=1)
    wrong = {"unsquared": distances.sum(), "mean": np.mean(distances**2)}
    return wrong.get(slip, np.sum(distances**2))


def _assorted(rng: np.random.Generator) -> tuple:
    Z = rng.normal(size=(50, 5)) + rng.uniform(0.3, 1) * rng.normal(size=(50, 1))
    return (Z * rng.permutation([0.1, 0.5, 1, 3, 12]) + 10,)


def _explained(X: np.ndarray, slip: str = "") -> float:
    scales = {"raw": 1, "range": np.ptp(X, axis=0)}.get(slip, X.std(axis=0))
    variances = np.linalg.eigvalsh(np.cov((X / scales).T))
    return variances[-1] / (1 if slip == "variance" else variances.sum())


def _centre(points: np.ndarray, slip: str = "") -> tuple:
    centres, middle = points[:3], np.median if slip == "median" else np.mean
    for _ in range(1 if slip == "once" else 2):
        nearest = cdist(points, centres).argmin(axis=1)
        centres = np.array([middle(points[nearest == c], axis=0) for c in range(3)])
    return tuple(centres[0])


EXERCISES = {
    "first_component": Quick(
        (1 + 0.6) / 2,
        {
            1.6: "That is the variance of the scores. What is the total variance?",
            0.6: "Uncorrelated genes would already give PC1 one half.",
            0.36: "That is the square of the correlation, which belongs to regression.",
            0.2: "That is what PC2 explains.",
        },
        tolerance=0.005,
    ),
    "bray_curtis": ask(
        Function,
        _swabs,
        _bray_curtis,
        counts="Turn the counts into proportions first: the two swabs have different totals.",
        shared="That is the part that they have in common. We want a dissimilarity.",
        sum="That is twice the dissimilarity, which cannot exceed 1.",
    ),
    "inertia": ask(
        Function,
        _clustered,
        _inertia,
        overall="Measure each point from the centre of its own cluster.",
        unsquared="The distances should be squared.",
        mean="The inertia is a sum, and you have the mean.",
    ),
    "honest_explained": ask(
        Function,
        _assorted,
        _explained,
        raw="The feature with the largest numbers still decides the result.",
        range="Dividing by the range depends on two extreme samples. Use the standard deviation.",
        variance="That is PC1's variance. We want its proportion of the total.",
    ),
    "fit_and_report": tuning(
        "accuracy",
        StandardScaler(),
        PCA(svd_solver="full"),
        KNeighborsClassifier(),
        n_components=[1, 2, 5, 10],
    ),
    "my_centre": ask(
        Personal,
        lambda rng: (rng.normal(0, 3, (80, 2)),),
        _centre,
        tol=0.001,
        once="That is the centre after one round. Do another.",
        median="A centre moves to the mean of its points, and not their median.",
    ),
}
