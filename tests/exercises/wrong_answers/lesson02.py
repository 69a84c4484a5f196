"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("slack", "0.6", "0", "behind her kerb"),
    ("slack", "0.6", "1 - (6 + 3.6 - 10)", "her label"),
    ("slopes", "< 1", "< 0", "in the street"),
    ("slopes", " / len(y)", "", "its sum"),
    ("slopes", "len(y)", "trespassing.sum()", "all n tumours"),
    ("slopes", "-pull.sum()", "lam * b - pull.sum()", "not penalised"),
    ("slopes", ", -pull.sum()", "", "2 parts"),
    ("intercept", " & (alpha < C)", "", "full force"),
    ("intercept", "(alpha * y)", "alpha", "their signs"),
    ("honest_error", "wrong / len(y)", "wrong / len(support)", "how many tumours"),
    ("honest_error", "np.arange(len(y)) != i", "support[support != i]", "had no force"),
    ("honest_error", "np.arange(len(y)) != i", "np.arange(len(y))", "training error"),
    ("honest_error", "wrong / len(y)", "1 - wrong / len(y)", "the accuracy"),
    ("my_street", "1 / (len(Z) * 0.05)", "0.05", "as if it were C"),
    ("my_street", "margin = 1", "margin = 2", "half the width"),
    ("my_street", "StandardScaler().fit_transform(X_mine)", "X_mine", "not been standardised"),
    ("my_street", "1 / (len(Z) * 0.05)", "1 / 0.05", "depends on n"),
]
