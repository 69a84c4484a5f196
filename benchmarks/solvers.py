"""`solve_mkl` against SimpleMKL, and EasyMKL against MKLpy."""

import numpy as np
import torch
from MKLpy.algorithms import EasyMKL
from simple_mkl import simple_mkl
from sklearn.svm import SVC
from timing import report, timed

import mlkit
from mlkit import kernels
from mlkit.solvers.gram_matrices import Dense
from mlkit.solvers.kernel_weights import easy_weights
from mlkit.solvers.svm import solve_svm

torch.set_num_threads(1)


def problem(n, sources, width, kernel, seed):
    """Simulate sources, of which the first three carry a fading signal."""
    rng = np.random.default_rng(seed)
    y = rng.choice([-1.0, 1.0], n)
    tables = rng.normal(size=(sources, n, width))
    tables[:3, :, : max(1, width // 4)] += np.outer([0.4, 0.3, 0.2], y)[..., None]
    return np.array([kernels.normalise(kernel(table)) for table in tables]), y


def sparse(n, sources, width, kernel):
    ours = theirs = apart = 0
    for seed in range(3):
        grams, y = problem(n, sources, width, kernel, seed)
        solution, seconds = timed(lambda g=grams, y=y: mlkit.solve_mkl(g, y, tol=1e-3), runs=3)
        (objective, gap), peer_seconds = timed(lambda g=grams, y=y: simple_mkl(g, y, tol=1e-3))
        ours, theirs = ours + seconds / 3, theirs + peer_seconds / 3
        apart = max(apart, abs(solution.objective / objective - 1))
        if gap > 1e-3:
            print(f"  SimpleMKL ran out of steps at a gap of {gap:.1e}, which flatters it")
    what = f"solve_mkl, n = {n}, M = {sources}, {kernel.__name__}"
    report(what, ours, theirs, "SimpleMKL", f"Objectives within {apart:.0e}.")


def easy(n, sources):
    grams, y = problem(n, sources, 20, kernels.rbf, seed=0)
    tensors = [torch.tensor(gram) for gram in grams]

    def ours():
        weights = easy_weights(Dense(grams), y)
        solve_svm(Dense(grams).mix(weights), y, C=1.0)
        return weights

    weights, seconds = timed(ours, runs=3)
    peer, peer_seconds = timed(lambda: EasyMKL(lam=0.1, learner=SVC(C=1)).fit(tensors, y), runs=3)
    apart = np.abs(weights - np.asarray(peer.solution.weights)).max()
    report(
        f"EasyMKL, n = {n}, M = {sources}",
        seconds,
        peer_seconds,
        "MKLpy",
        f"Weights within {apart:.0e}.",
    )


if __name__ == "__main__":
    for kernel in (kernels.rbf, kernels.linear):
        sparse(500, 10, 20, kernel)
        sparse(1000, 20, 20, kernel)
    sparse(200, 200, 1, kernels.linear)
    for n, sources in [(200, 5), (500, 10), (1000, 20)]:
        easy(n, sources)
