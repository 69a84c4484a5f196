"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("first_gain", "0.125", "0.5 - 15 / 32 / 2", "different sizes"),
    ("first_gain", "0.125", "0.8 * 15 / 32", "how far it fell"),
    ("best_cut", ">= smallest", "> 0", "too few"),
    ("best_cut", ">= smallest", "> smallest", "is allowed"),
    ("best_cut", ".var()", ".var(ddof=1)", "one fewer"),
    ("best_cut", "(distinct[:-1] + distinct[1:]) / 2", "distinct[:-1]", "midway"),
    ("best_cut", "return t, gain", "return gain, t", "threshold first"),
    ("prune", "len(y) / n * ", "", "proportion of all n"),
    ("prune", " + lam", "", "adds λ"),
    ("prune", "as_leaf <= cost_yes + cost_no", "False", "whole tree"),
    ("honest_risk", "X[train], y[train]", "X, y", "already seen"),
    ("honest_risk", "y[flagged]", "flagged[y == 1]", "Turn it round"),
    ("honest_risk", "y[flagged]", "(flagged == y)", "the accuracy"),
    ("my_gains", "(1, 2)", "(1,)", "more than one hospital"),
    ("my_gains", "[yes.sum(), (~yes).sum()]", "None", "its size"),
]
