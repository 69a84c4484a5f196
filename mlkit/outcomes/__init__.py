"""What is predicted, and all that depends on it: the score, the folds' strata, the measures.

The rest of mlkit calls an `Outcome`'s methods, and never asks which kind it has.
"""

from mlkit.outcomes.base import Outcome, Score
from mlkit.outcomes.classes import AUC, Classes

KINDS: dict[str, type[Outcome]] = {kind.kind: kind for kind in [Classes]}

__all__ = ["AUC", "KINDS", "Classes", "Outcome", "Score"]
