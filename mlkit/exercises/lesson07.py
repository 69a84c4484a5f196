"""Checks for the exercises on multiple kernel learning."""

from functools import partial

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning
from mlkit.solvers.kernel_weights import solve_mkl


def _sources(rng: np.random.Generator, n: int = 40) -> tuple:
    """Simulate three tables, which differ in width, in scale and in how much they know."""
    y, plan = rng.permutation(np.resize([1, -1, -1], n)), [(3, 0.5), (8, 0.3), (20, 0.1)]
    tables = [rng.normal(size=(n, width)) + signal * y[:, None] for width, signal in plan]
    return [2 + table * rng.uniform(0.5, 2, table.shape[1]) for table in tables], y


def _stack(tables: list, train: np.ndarray) -> np.ndarray:
    scaled = [(table - table[train].mean(axis=0)) / table[train].std(axis=0) for table in tables]
    return np.array([Z @ Z.T / Z.shape[1] for Z in scaled])


def _raw_kernel(rng: np.random.Generator) -> tuple:
    tables, y = _sources(rng, 20)
    return tables[0] @ tables[0].T, y


def _alignment(K: np.ndarray, y: np.ndarray, slip: str = "") -> float:
    H = np.eye(len(y)) - 1 / len(y)
    A = K if slip in ("kernel", "both") else K - K.mean() if slip == "mean" else H @ K @ H
    u = y if slip in ("ideal", "both") else H @ y
    return u @ A @ u / (1 if slip == "length" else np.linalg.norm(A) * (u @ u))


def _dense_step(mu: np.ndarray, s: np.ndarray, slip: str = "") -> np.ndarray:
    lengths = {"mu": np.sqrt(s), "root": mu * s}.get(slip, mu * np.sqrt(s))
    new = lengths ** {"sparse": 1, "square": 2}.get(slip, 2 / 3)
    return new / {"sum": new.sum(), "squares": new @ new}.get(slip, np.linalg.norm(new))


def _on_the_sphere(rng: np.random.Generator) -> tuple:
    mu = np.sqrt(rng.dirichlet(np.full(rng.integers(3, 7), 3)))
    return mu, rng.uniform(1, 30, len(mu))


def _split(rng: np.random.Generator) -> tuple:
    order = rng.permutation(50)
    return *_sources(rng, 50), np.sort(order[:30]), np.sort(order[30:])


def _honest_scores(
    tables: list, y: np.ndarray, train: np.ndarray, test: np.ndarray, slip: str = ""
) -> np.ndarray:
    def rows(step: str) -> np.ndarray:
        return np.arange(len(y)) if step in slip else train

    stack, taught = _stack(tables, rows("scaling")), rows("weights")
    mu = solve_mkl(stack[:, taught][:, :, taught], y[taught], tol=1e-6).weights
    K = np.tensordot(np.full(3, 1 / 3) if slip == "equal" else mu, stack, axes=1)[:, train]
    svm = SVC(kernel="precomputed", tol=1e-6).fit(K[train], y[train])
    return svm.predict(K[test]) if slip == "calls" else svm.decision_function(K[test])


def _bounds(tables: list, y: np.ndarray, slip: str = "") -> tuple:
    stack = _stack(tables, np.arange(len(y)))
    K = stack.sum(axis=0) if slip == "sum" else stack.mean(axis=0)
    svm = SVC(kernel="precomputed", C=1 if slip == "C" else 2, tol=1e-6).fit(K, y)
    signed, used = svm.dual_coef_[0], svm.support_
    s, alpha_sum = stack[:, used][:, :, used] @ signed @ signed, np.abs(signed).sum()
    J = alpha_sum - (s.sum() if slip == "sum" else s.mean()) / 2
    wrong = {"gap": (s.max() - s.mean()) / 2, "half": J - (s.max() - s.mean())}
    return J, wrong.get(slip, alpha_sum - s.max() / 2)


EXERCISES = {
    "next_weight": Quick(
        0.6 * 2 / (0.6 * 2 + 0.3 * 4 + 0.1 * 6),
        {
            1.2: "That is the length of its block of w. The new weights must sum to one.",
            2 / 9: "A separation is a squared length.",
            1 / 6: "The present weights come into it too.",
            1 / 14: "That is its proportion of the separations, which is not the lesson's update.",
        },
        tolerance=0.005,
    ),
    "alignment": ask(
        Function,
        _raw_kernel,
        _alignment,
        both="Neither matrix has been centred.",
        kernel="K needs centring too.",
        ideal="The classes differ in size, so the ideal kernel needs centring too.",
        mean="Centring a kernel takes more than subtracting its overall mean.",
        length="Doubling K should not change its alignment.",
    ),
    "dense_step": ask(
        Function,
        _on_the_sphere,
        _dense_step,
        sparse="Those are the sparse update's proportions. A new budget changes the power.",
        square="The derivative has μ² beneath it, and the budget's brings another μ.",
        mu="The length of a block of w depends on the present weight too.",
        root="A separation is a squared length.",
        sum="The proportions are right, but now it is the squares that sum to one.",
        squares="The proportions are right, but their squares do not yet sum to one.",
    ),
    "honest_scores": Function(
        _split,
        _honest_scores,
        {
            "Nothing has changed: the test patients helped to set the weights.": partial(
                _honest_scores, slip="scaling weights"
            ),
            "The test patients' labels still help to set the weights.": partial(
                _honest_scores, slip="weights"
            ),
            "The weights are honest, but the test patients helped to scale the kernels.": partial(
                _honest_scores, slip="scaling"
            ),
            "That is the plain average. Learn the weights, from the right patients.": partial(
                _honest_scores, slip="equal"
            ),
            "Those are classes. An AUC needs scores, f(x).": partial(_honest_scores, slip="calls"),
        },
        tolerance=0.03,
    ),
    "fit_and_report": tuning("roc_auc", StandardScaler(), SVC(), C=[0.1, 1, 10]),
    "my_bounds": ask(
        Personal,
        _sources,
        _bounds,
        0.02,
        sum="The weights must sum to one.",
        C="That is for C = 1.",
        gap="J is right, and that is the gap. How low could the bottom be?",
        half="J is right. The gap has a half in it.",
    ),
}
