"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("next_weight", "0.4", "0.22", "squared length"),
    ("next_weight", "0.4", "2 / 12", "present weights"),
    ("alignment", "centred(K)", "K", "K needs centring"),
    ("alignment", "centred(np.outer(y, y))", "np.outer(y, y)", "ideal kernel"),
    ("alignment", "centred(K)", "K - K.mean()", "overall mean"),
    ("dense_step", " ** (2 / 3)", "", "changes the power"),
    ("dense_step", "mu * np.sqrt(s)", "np.sqrt(s)", "present weight"),
    ("dense_step", "np.sqrt(np.sum(new**2))", "new.sum()", "squares that sum"),
    ("honest_scores", "(tables, train)", "(tables, np.arange(len(y)))[:, :, train]", "to scale"),
    ("honest_scores", "mix(mu, stack)", "stack.mean(axis=0)", "plain average"),
    ("honest_scores", "decision_function", "predict", "Those are classes"),
    ("my_bounds", "(J, J - gap)", "(J, gap)", "that is the gap"),
    ("my_bounds", "C=2", "C=1", "C = 1"),
    ("my_bounds", "(J, J - gap)", "(J, J - 2 * gap)", "a half"),
]
