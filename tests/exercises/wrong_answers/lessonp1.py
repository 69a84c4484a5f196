"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("fits", "21", "20", "once it has a winner"),
    ("standardised", "train.", "new.", "own mean"),
    ("standardised", "axis=0", "", "its own mean and SD: use"),
    ("standardised", "std(axis=0)", "var(axis=0)", "variance"),
    ("neighbour_mean", "[:k]", "[-k:]", "farthest"),
    ("neighbour_mean", "y[nearest].mean()", "np.median(y[nearest])", "median"),
    ("honest_accuracy", "!= i", ">= 0", "own neighbours"),
    ("honest_accuracy", " / len(y)", "", "a proportion"),
    ("my_accuracies", "StandardScaler(), ", "", "not been standardised"),
    ("my_accuracies", '"median"', '"constant"', "not with zero"),
]
