"""The area under the ROC curve, for many models at once."""

import numpy as np
from scipy.stats import rankdata


def auc(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the mean one-versus-rest AUC of scores shaped (..., samples, classes).

    With two classes, one column for the second is enough.

    >>> auc(np.array([0, 0, 1, 1]), np.array([[0.1], [0.6], [0.4], [0.9]])).item()
    0.75
    """
    members = codes[:, None] == np.arange(codes.max() + 1)
    if members.shape[1] == 2:
        members, scores = members[:, 1:], scores[..., -1:]
    cases = members.sum(axis=0)
    # Rounding lets scores that differ only by floating-point error tie, on every machine.
    size = np.abs(scores).max(axis=-2, keepdims=True) + 1e-300
    ranks = rankdata(np.round(scores / size, 10), axis=-2)
    wins = (ranks * members).sum(axis=-2) - cases * (cases + 1) / 2
    return (wins / (cases * (len(codes) - cases))).mean(axis=-1)
