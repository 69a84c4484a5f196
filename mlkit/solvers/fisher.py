"""Fisher's discriminant in a kernel's feature space."""

import numpy as np


def solve_fisher(
    gram: np.ndarray, codes: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return dual coefficients (samples, classes) and intercepts, for a centred kernel.

    Class c's direction is ``w = (S + penalty I)^-1 m_c``, for its mean m_c and the pooled
    within-class covariance S. Writing w as a sum over training samples gives one linear system.
    """
    members = np.eye(codes.max() + 1)[codes]
    averaging = members / members.sum(axis=0)
    within = gram - members @ (averaging.T @ gram)
    dual = np.linalg.solve(within / len(gram) + penalty * np.eye(len(gram)), averaging)
    return dual, -np.sum(averaging * (gram @ dual), axis=0) / 2
