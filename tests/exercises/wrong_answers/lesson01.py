"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("penalty_C", "0.2", "1 / 0.02", "n must come into it"),
    ("penalty_C", "0.2", "250 * 0.02", "Ridge's alpha"),
    ("lambda_max", "np.abs(", "(", "downwards"),
    ("lambda_max", " / X.std(axis=0)", "", "not been standardised"),
    ("lambda_max", "X.std(axis=0)", "X.std(axis=0, ddof=1)", "divides by n"),
    ("lambda_max", " / len(y)", "", "left out n"),
    ("lambda_max", ".max()", "", "a single number"),
    ("sweep", "lam * r", "lam", "proportion of λ"),
    ("sweep", " / (1 + lam * (1 - r))", "", "ridge part"),
    ("sweep", "    return w", "        return w", "not right"),
    ("honest_error", "X[rest], y[rest], k", "X, y, k", "chose the features before"),
    (
        "honest_error",
        "        model = make_pipeline(StandardScaler(), ",
        "        kept = StandardScaler().fit_transform(kept)\n        model = make_pipeline(",
        "scaled before splitting",
    ),
    ("my_choice", " + se[mean.argmin()]", "", "lowest error"),
    ("my_choice", " / np.sqrt(5)", "", "standard deviation"),
    ("my_choice", "fit(X_mine[rest])", "fit(X_mine)", "scaled before splitting"),
    ("my_choice", "(lambdas[chosen], mean[chosen])", "(mean[chosen], lambdas[chosen])", "λ first"),
]
