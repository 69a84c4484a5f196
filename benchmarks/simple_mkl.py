"""SimpleMKL over libsvm, as a yardstick: reduced-gradient descent on the simplex of weights.

To be fair to it, the kernel sum is updated along a direction rather than rebuilt, unused kernels
are skipped in sums, libsvm is called without validation, and the line search interpolates slopes.
"""

import numpy as np

from mlkit.solvers.gram_matrices import Dense
from mlkit.solvers.svm import libsvm


def simple_mkl(grams, y, C=1.0, tol=1e-3, most_steps=500):
    """Return the objective and the relative duality gap at which the descent stopped."""

    def svm(gram):
        dual, *_ = libsvm(gram, y, C, tol=1e-4)
        return np.abs(dual).sum() - dual @ gram @ dual / 2, dual

    def mix(weights):
        used = np.flatnonzero(weights)
        return (
            np.tensordot(weights, grams, 1)
            if 3 * len(used) > len(grams)
            else np.tensordot(weights[used], grams[used], 1)
        )

    weights = np.full(len(grams), 1 / len(grams))
    gram = mix(weights)
    objective, dual = svm(gram)
    for _ in range(most_steps):
        terms = Dense(grams).times(dual) @ dual / 2
        gap = (terms.max() - weights @ terms) / objective
        if gap <= tol:
            break
        pivot = weights.argmax()
        direction = terms - terms[pivot]
        direction[(weights <= 0) & (direction < 0)] = 0
        direction[pivot] -= direction.sum()
        change = mix(direction)
        while (direction < 0).any():  # go as far as the simplex allows, while that helps
            room = np.full(len(grams), np.inf)
            np.divide(-weights, direction, out=room, where=direction < 0)
            first, length = room.argmin(), room.min()
            far, far_dual = svm(gram + length * change)
            if far >= objective:
                length, objective, dual = _search(
                    svm, gram, change, length, objective, dual, far_dual
                )
                weights, gram = weights + length * direction, gram + length * change
                break
            weights, gram = weights + length * direction, gram + length * change
            objective, dual, weights[first] = far, far_dual, 0.0
            if first == pivot:
                break
            change += direction[first] * (grams[pivot] - grams[first])
            direction[pivot] += direction[first]
            direction[first] = 0.0
    return objective, gap


def _search(svm, gram, change, high, objective, dual, far_dual):
    """Find a lower point where the slope has fallen to a tenth, by the secant rule."""
    low, best = 0.0, (0.0, objective, dual)
    first = low_slope = -dual @ change @ dual / 2
    high_slope = -far_dual @ change @ far_dual / 2
    for _ in range(20):
        share = np.clip(low_slope / min(low_slope - high_slope, -1e-300), 0.05, 0.95)
        length = low + share * (high - low)
        value, dual = svm(gram + length * change)
        slope = -dual @ change @ dual / 2
        best = min(best, (length, value, dual), key=lambda tried: tried[1])
        if value < objective and abs(slope) < 0.1 * abs(first):
            break
        if slope < 0:
            low, low_slope = length, slope
        else:
            high, high_slope = length, slope
    return best
