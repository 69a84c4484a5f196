"""Turn held-out scores into calibrated evidence, without changing their order."""

import numpy as np
from scipy.special import log_softmax, softmax

from mlkit.outcomes.losses import Cox


def per_class(scores: np.ndarray) -> np.ndarray:
    """Give two-class scores, which have one column, a column for each class."""
    return np.concatenate([-scores, scores], axis=-1) / 2 if scores.shape[-1] == 1 else scores


class Calibration:
    """Platt's scaling for any number of classes: a softmax of `slopes @ scores + offsets`.

    `scores` has shape (models, samples, classes). Slopes stay positive, so a model that did badly
    on the held-out samples is flattened, never reversed. With several models this is stacking.

    Scores that vary by less than `noise` are not magnified. An SVM whose optimum is a constant
    gives such scores, and their size is an accident of where its solver stopped.
    """

    def __init__(self, scores: np.ndarray, codes: np.ndarray, noise: float = 1e-4) -> None:
        from scipy.optimize import minimize  # slow to import, and reading a study needs none

        counts = np.bincount(codes)
        self.log_prior = np.log(counts / len(codes))
        # As Platt does, trust a label a little less than fully, so perfect scores stay finite.
        smoothing = 1 / (counts[codes, None] + len(counts))
        targets = smoothing + np.eye(len(counts))[codes] * (1 - len(counts) * smoothing)
        scores = per_class(scores)
        spread = scores.std(axis=1).mean(axis=1)
        spread = np.where(spread > noise, spread, 1.0)
        models = len(scores)
        scaled = scores.reshape(models, -1) / spread[:, None]
        ridge = 1.0 if models > 1 else 1e-6

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            slopes = theta[:models]
            logits = (slopes @ scaled).reshape(targets.shape) + theta[models:]
            logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
            error = np.exp(logs) - targets
            gradient = [*(scaled @ error.ravel() + ridge * slopes), *error.sum(axis=0)]
            return ridge * slopes @ slopes / 2 - np.sum(targets * logs), np.array(gradient)

        start = np.concatenate([np.full(models, 0.5 / models), self.log_prior])
        bounds = [(1e-3, None)] * models + [(None, None)] * len(counts)
        theta = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
        self.slopes, self.offsets = theta[:models] / spread, theta[models:]

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Return log(probability / prevalence) for each sample and class."""
        logits = np.tensordot(self.slopes, per_class(scores), 1) + self.offsets
        return log_softmax(logits, axis=1) - self.log_prior

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        """Return each class's probability."""
        return softmax(evidence + self.log_prior, axis=1)


class Stacking:
    """For a number: one model's scores as they are, or several models' best non-negative sum."""

    def __init__(self, scores: np.ndarray, target: np.ndarray) -> None:
        from scipy.optimize import nnls

        self.slopes = np.ones(1)
        if len(scores) > 1:  # the added rows are a ridge penalty of one
            design = np.vstack([scores[..., 0].T, np.eye(len(scores))])
            self.slopes = nnls(design, np.r_[target, np.zeros(len(scores))])[0]

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Return the prediction, in standard deviations from the training mean."""
        return np.tensordot(self.slopes, scores, 1)


class HazardCalibration:
    """For a time to an event: a Cox model of the scores, with slopes that stay positive."""

    def __init__(self, scores: np.ndarray, cox: Cox) -> None:
        from scipy.optimize import minimize

        spread = scores[..., 0].std(axis=1)
        spread = np.where(spread > 1e-9, spread, 1.0)
        columns = scores[..., 0] / spread[:, None]

        def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            f = slopes @ columns
            return cox.value(f) + slopes @ slopes / 2, slopes - columns @ cox.residuals(f)

        start, bounds = np.full(len(scores), 0.1), [(1e-3, None)] * len(scores)
        slopes = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
        self.slopes, self.cox, self.held_out = slopes / spread, cox, slopes @ columns

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Return the log hazard ratio."""
        return np.tensordot(self.slopes, scores, 1)

    def event_probability(self, evidence: np.ndarray, time: float) -> np.ndarray:
        """Return the probability of the event by `time`."""
        return -np.expm1(-self.cox.baseline_hazard(self.held_out, time) * np.exp(evidence))
