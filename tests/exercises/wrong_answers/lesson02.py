"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("slack", "0.6", "0", "outside the margin"),
    ("slack", "0.6", "1 - (6 + 3.6 - 10)", "her label"),
    ("gradients", "< 1", "< 0", "inside the margin"),
    ("gradients", " / len(y)", "", "its sum"),
    ("gradients", "len(y)", "violating.sum()", "all n tumours"),
    ("gradients", "-signed.sum()", "lam * b - signed.sum()", "not penalised"),
    ("gradients", ", -signed.sum()", "", "2 parts"),
    ("intercept", " & (alpha < C)", "", "equals C"),
    ("intercept", "(alpha * y)", "alpha", "their signs"),
    ("honest_error", "wrong / len(y)", "wrong / len(support)", "how many tumours"),
    ("honest_error", "np.arange(len(y)) != i", "support[support != i]", "were not ones"),
    ("honest_error", "np.arange(len(y)) != i", "np.arange(len(y))", "training error"),
    ("honest_error", "wrong / len(y)", "1 - wrong / len(y)", "the accuracy"),
    ("my_margin", "1 / (len(Z) * 0.05)", "0.05", "as if it were C"),
    ("my_margin", "margin = 1", "margin = 2", "half the distance"),
    ("my_margin", "StandardScaler().fit_transform(X_mine)", "X_mine", "not been standardised"),
    ("my_margin", "1 / (len(Z) * 0.05)", "1 / 0.05", "depends on n"),
]
