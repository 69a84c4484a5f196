"""What is predicted, and all that depends on it: the score, the folds' strata, the measures."""
