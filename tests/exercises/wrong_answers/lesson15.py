"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("second_round", "3.525", "3.5", "new residuals"),
    ("boosted_log_odds", "sigmoid(f)", "f", "minus the probability"),
    ("boosted_log_odds", "eta * ", "", "learning rate"),
    ("boosted_log_odds", "return f", "return sigmoid(f)", "Return the log-odds"),
    ("shapley_pair", "f(hybrids).mean()", "f(hybrids.mean(axis=0)[None])[0]", "not its features"),
    ("honest_importance", "fit(X, y)", "fit(X_test, y_test)", "has seen it"),
    ("my_dependence", "x2**2", "x2.mean() ** 2", "average mouse"),
]
