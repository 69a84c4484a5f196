"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("new_gamma", "0.005", "0.5 / 10", "squared distance"),
    ("features", "np.sqrt(gamma)", "gamma", "counts twice"),
    ("features", "np.sqrt(2)", "1", "appear twice"),
    ("features", "np.ones(len(X)), ", "", "1 too small"),
    ("features", "np.column_stack", "np.array", "a row for each sample"),
    ("features", "np.sqrt(2)", "2", "share each factor"),
    ("nearer_mean", "2 * votes + b", "2 * votes", "different lengths"),
    ("nearer_mean", "2 * votes + b", "votes + b", "cross term"),
    ("nearer_mean", "y > 0, y < 0", "y < 0, y > 0", "sign is reversed"),
    ("nearer_mean", ")].mean()", ")].diagonal().mean()", "every pair"),
    ("nearer_mean", "2 * votes + b", "np.sign(2 * votes + b)", "their signs"),
    ("honest_scores", "scaler.transform(X_new)", "scaler.fit_transform(X_new)", "its own mean"),
    ("honest_scores", ".fit(X)", ".fit(np.vstack([X, X_new]))", "both batches"),
    (
        "honest_scores",
        ".fit(X)",
        ".fit(X)\n    scaler.scale_ = X.std(axis=0, ddof=1)",
        "Very close",
    ),
    (
        "honest_scores",
        "scaler.transform(X), scaler.transform(X_new)",
        "X, X_new",
        "still needs standardised",
    ),
    ("honest_scores", "scaler.transform(X_new)", "X_new", "needs scaling too"),
    ("my_spectrum", "kernels.centre(similarity)", "similarity", "centred kernel"),
    ("my_spectrum", " / len(similarity)", "", "not yet a variance"),
    ("my_spectrum", "(1 - similarity)", "similarity", "a dissimilarity"),
    ("my_spectrum", "len(similarity)", "39", "one fewer"),
]
