"""Nested, tuned `mkl` against MKLpy's EasyMKL in the same folds, and the memory that it holds."""

import tracemalloc

import numpy as np
import torch
from MKLpy.algorithms import EasyMKL
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC
from timing import report, timed

import mlkit
from mlkit import folds

torch.set_num_threads(1)


def mklpy_aucs(study, train, test, settings):
    """Build kernels from the training rows, then fit and score MKLpy with each setting."""
    y, fitting, scoring = (study.y == study.positive).to_numpy(int), [], []
    for table in study.tables.values():
        scaled = StandardScaler().fit(table.to_numpy()[train]).transform(table.to_numpy())
        gram = rbf_kernel(scaled, scaled[train], gamma=0.25 / scaled.shape[1])
        gram = KernelCenterer().fit(gram[train]).transform(gram)
        gram /= gram[train].diagonal().mean()
        fitting.append(torch.tensor(gram[train]))
        scoring.append(torch.tensor(gram[test]))
    models = [EasyMKL(**setting).fit(fitting, y[train]) for setting in settings]
    return [roc_auc_score(y[test], model.decision_function(scoring)) for model in models]


def mklpy_nested(study, outer, batches):
    """Tune over the settings in `batches`. Those in one batch share their kernels."""
    scores, settings = [], sum(batches, [])
    for *_, train, test in outer:
        inner = [
            sum((mklpy_aucs(study, train[a], train[b], batch) for batch in batches), [])
            for a, b in folds.stratified(study.y.iloc[train], None, 5, 0)
        ]
        best = settings[np.mean(inner, axis=0).round(12).argmax()]
        scores += mklpy_aucs(study, train, test, [best])
    return np.mean(scores)


def speed(name, study):
    svms = [{"lam": 0.1, "learner": SVC(C=C)} for C in mlkit.TunedMKL().Cs]
    peers = {
        "MKLpy with its own learner": [[{"lam": lam}] for lam in (0.9, 0.5, 0.1)],
        "MKLpy over libsvm": [[setting] for setting in svms],
        "MKLpy over libsvm, sharing kernels between settings": [svms],
    }
    runs = {
        name: timed(
            lambda m={name: model}: mlkit.compare(study, m, repeats=1, integration=False), 3
        )
        for name, model in {"mkl": "mkl", "easy": mlkit.TunedMKL(method="easy")}.items()
    }
    print(f"{name}, {len(study.y)} x {study.X.shape[1]:,} in {len(study.tables)} sources")
    splits = runs["mkl"][0].splits
    for peer, batches in peers.items():
        score, peer_seconds = timed(lambda b=batches: mklpy_nested(study, splits, b), 3)
        for model, (result, seconds) in runs.items():
            remark = f"AUC {result.summary.loc[model, 'score']:.3f} against {score:.3f}."
            report(f"  {model}", seconds, peer_seconds, peer, remark)


def memory(study):
    stack = 8 * len(study.tables) * len(study.y) ** 2
    for settings in (1, 3, 12):
        model = mlkit.TunedMKL(study.blocks, Cs=np.geomspace(10, 0.1, settings))
        tracemalloc.start()
        model.fit(study.X, study.y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{settings} settings: a peak of {peak / stack:.2f} stacks of {stack / 1e6:.0f} MB")


def simulated(n, width, noise):
    """Simulate three complementary sources and `noise` more, all to be given RBF kernels."""
    study = mlkit.simulate.multiomics(n, widths=(width,) * 3).study
    return mlkit.simulate.with_noise(study, noise).replace(kinds=None)


if __name__ == "__main__":
    for size in [(200, 2000, 0), (200, 100, 0), (400, 100, 3), (80, 500, 0), (1000, 200, 2)]:
        speed("Simulated", simulated(*size))
    speed("breast, Her2", mlkit.datasets.load("breast").with_target("subtype", positive="Her2"))
    memory(simulated(1000, 20, 17))
