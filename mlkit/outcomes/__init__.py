"""What is predicted, and all that depends on it: the score, the folds' strata, the measures.

The rest of mlkit calls an `Outcome`'s methods, or looks its `kind` up in a table.
"""

from mlkit.outcomes.base import Outcome, Score
from mlkit.outcomes.classes import AUC, Classes
from mlkit.outcomes.declaring import KINDS, declared
from mlkit.outcomes.numbers import Numbers
from mlkit.outcomes.survival import Survival

__all__ = ["AUC", "KINDS", "Classes", "Numbers", "Outcome", "Score", "Survival", "declared"]
