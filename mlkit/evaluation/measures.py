"""What is measured on one set of held-out predictions."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from mlkit.evaluation.fold_fitting import ranking
from mlkit.outcomes.metrics import auc


def calls(logs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Call the class whose probability most exceeds its share of the training samples."""
    return (logs - np.log(shares)).round(12).argmax(axis=1)


def measures(codes: np.ndarray, logs: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    """Score log-probabilities. Each measure is for the positive class, or the mean over classes.

    The Brier score is the squared error of the positive class's probability or, with more classes,
    the sum of the squared errors over classes.
    """
    truth, called = (np.eye(len(shares), dtype=bool)[c] for c in (codes, calls(logs, shares)))
    sensitivity = (truth & called).sum(axis=0) / truth.sum(axis=0)
    specificity = (~truth & ~called).sum(axis=0) / (~truth).sum(axis=0)
    judged, scores = slice(1 if len(shares) == 2 else 0, None), ranking(logs)
    found = {
        "score": auc(codes, scores),
        "average_precision": average_precision_score(truth[:, judged], scores.round(12)),
        "balanced_accuracy": sensitivity.mean(),
        "sensitivity": sensitivity[judged].mean(),
        "specificity": specificity[judged].mean(),
        "brier": ((np.exp(logs) - truth)[:, judged] ** 2).sum(axis=1).mean(),
    }
    return {name: float(value) for name, value in found.items()}


def prediction_table(logs: np.ndarray, shares: np.ndarray, classes: list) -> pd.DataFrame:
    """Tabulate the call, and the positive class's `probability` and log-odds, or each class's."""
    table = pd.DataFrame({"predicted": pd.Index(classes)[calls(logs, shares)]})
    if len(classes) == 2:
        return table.assign(probability=np.exp(logs[:, 1]), score=ranking(logs)[:, 0])
    return table.join(pd.DataFrame(np.exp(logs), columns=[f"probability_{c}" for c in classes]))
