"""Negative log-likelihoods, as functions of each sample's linear predictor f."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.special import expit

Curvature = Callable[[np.ndarray], np.ndarray]  # multiplies rows by the Hessian in f


class Loss(Protocol):
    """A convex loss. `start` is the best constant f."""

    start: float
    has_intercept: bool

    def value(self, f: np.ndarray) -> float: ...

    def residuals(self, f: np.ndarray) -> np.ndarray:
        """Return observed minus expected, which is minus the gradient in f."""

    def curvature(self, f: np.ndarray) -> Curvature: ...


class Logistic:
    """``sum(log(1 + exp(-y f)))``, for y in {-1, 1}."""

    has_intercept = True

    def __init__(self, y: np.ndarray) -> None:
        self.y, self.start = y, float(np.log((y > 0).sum() / (y < 0).sum()))

    def value(self, f: np.ndarray) -> float:
        return np.logaddexp(0, -self.y * f).sum()

    def residuals(self, f: np.ndarray) -> np.ndarray:
        return self.y * expit(-self.y * f)

    def curvature(self, f: np.ndarray) -> Curvature:
        variances = expit(f) * expit(-f)
        return lambda rows: rows * variances


class Squared:
    """``sum((y - f)²) / 2``."""

    has_intercept = True

    def __init__(self, y: np.ndarray) -> None:
        self.y, self.start = y, float(y.mean())

    def value(self, f: np.ndarray) -> float:
        return np.sum((self.y - f) ** 2) / 2

    def residuals(self, f: np.ndarray) -> np.ndarray:
        return self.y - f

    def curvature(self, f: np.ndarray) -> Curvature:
        return lambda rows: rows


class Cox:
    """Cox's partial likelihood: the sum over events of ``log(sum of exp(f) at risk) - f``.

    Tied events share one risk set, which is Breslow's rule. Adding a constant to f changes nothing.
    """

    start, has_intercept = 0.0, False

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.event, self.latest_first = event, np.argsort(-time, kind="stable")
        self.times, self.deaths = np.unique(time[event], return_counts=True)
        self.at_risk = (len(time) - np.searchsorted(np.sort(time), self.times)).astype(int)
        self.times_passed = np.searchsorted(self.times, time, side="right")

    def value(self, f: np.ndarray) -> float:
        f = f - f.max()
        return self.deaths @ np.log(self._risk_set_sums(np.exp(f))) - f[self.event].sum()

    def residuals(self, f: np.ndarray) -> np.ndarray:
        """Return the martingale residuals: the event, minus the cumulative hazard by its time."""
        risk = np.exp(f - f.max())
        return self.event - risk * self._until_exit(self.deaths / self._risk_set_sums(risk))

    def curvature(self, f: np.ndarray) -> Curvature:
        risk = np.exp(f - f.max())
        totals = self._risk_set_sums(risk)
        expected = risk * self._until_exit(self.deaths / totals)

        def times_hessian(rows: np.ndarray) -> np.ndarray:
            means = self._risk_set_sums(rows * risk) / totals
            return rows * expected - risk * self._until_exit(means * (self.deaths / totals))

        return times_hessian

    def baseline_hazard(self, f: np.ndarray, time: float) -> float:
        """Return Breslow's cumulative hazard by `time`, for a sample whose f is zero."""
        return float((self.deaths / self._risk_set_sums(np.exp(f)))[self.times <= time].sum())

    def _risk_set_sums(self, values: np.ndarray) -> np.ndarray:
        """Sum the samples' values over those at risk at each event time."""
        running = np.cumsum(values[..., self.latest_first], axis=-1)
        return running[..., self.at_risk - 1] + 1e-300

    def _until_exit(self, values: np.ndarray) -> np.ndarray:
        """Sum the event times' values over those that each sample lived to see."""
        running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values, axis=-1, out=running[..., 1:])
        return running[..., self.times_passed]


def ridge_fit(loss: Loss, columns: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Minimise ``loss(w @ columns) + sum(penalties w²) / 2`` by Newton steps."""

    def objective(w: np.ndarray) -> float:
        return loss.value(w @ columns) + penalties @ w**2 / 2

    w = np.zeros(len(columns))
    for _ in range(100):
        f = w @ columns
        hessian = loss.curvature(f)(columns) @ columns.T + np.diag(penalties)
        step = np.linalg.solve(hessian, columns @ loss.residuals(f) - penalties * w)
        while not objective(w + step) <= objective(w) + 1e-9:
            step /= 2
        w += step
        if np.abs(step).max() < 1e-8:
            break
    return w
