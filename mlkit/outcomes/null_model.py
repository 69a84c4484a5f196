"""What the nuisance variables alone say of an outcome, and what they leave."""

import numpy as np

from mlkit.outcomes.losses import Loss, ridge_fit

PENALTY = 0.02  # just enough to keep a fit finite where a variable separates the classes


class NullModel:
    """A model of each target from a `basis` of nuisance variables, and its `residuals`."""

    def __init__(self, losses: list[Loss], basis: np.ndarray) -> None:
        self.basis, self.penalties = basis, np.full(len(basis), PENALTY)
        fits = [ridge_fit(loss, basis, self.penalties) @ basis for loss in losses]
        self.residuals = np.array([loss.residuals(f) for loss, f in zip(losses, fits, strict=True)])
        self.curved = [loss.curvature(f)(basis) for loss, f in zip(losses, fits, strict=True)]

    def refitted(self, noise: np.ndarray) -> np.ndarray:
        """Return the residuals of this model, fitted again to its expectation plus `noise`.

        `noise` is (targets, draws, samples). One Newton step stands in for each fit.
        """
        residuals = np.empty_like(noise)
        for k, curved in enumerate(self.curved):
            hessian = curved @ self.basis.T + np.diag(self.penalties)
            residuals[k] = noise[k] - noise[k] @ self.basis.T @ np.linalg.solve(hessian, curved)
        return residuals
