"""A solution of sparse multiple kernel learning, with a bound on its distance from the optimum."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class MKLSolution:
    """What `solve_mkl` found.

    A new sample scores `sum_m weights[m] * K_m[new, train] @ (alpha * y) + bias`. The optimum lies
    between `objective` and `objective / (1 - gap)`.
    """

    weights: np.ndarray
    alpha: np.ndarray
    bias: float
    objective: float
    gap: float
    steps: int


def certified(
    weights: np.ndarray,
    alpha: np.ndarray,
    gradients: np.ndarray,
    y: np.ndarray,
    C: float,
    steps: int,
) -> MKLSolution:
    """Set the inactive weights to zero, and bound the optimum from both sides with what is left.

    `alpha` must be feasible, and `gradients` holds `y * K_m @ (alpha * y)` for each kernel.
    """
    terms = (gradients @ alpha / 2).clip(0)  # rounding can take a term of zero below it
    active = weights * terms.max() >= weights.max() * (terms.max() - terms)
    weights = weights * active / weights[active].sum()
    margins = weights @ gradients
    bias = least_hinge_bias(y - y * margins, y)
    primal = weights @ terms + C * np.maximum(0, 1 - margins - y * bias).sum()
    dual = alpha.sum() - terms.max()
    return MKLSolution(weights, alpha, bias, float(dual), float(1 - dual / primal), steps)


def least_hinge_bias(residuals: np.ndarray, y: np.ndarray) -> float:
    """Return the middle of the biases with the least hinge loss, given y minus the scores."""
    positives = np.count_nonzero(y > 0)
    return float(np.sort(residuals)[positives - 1 : positives + 1].sum() / 2)
