"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("first_component", "0.8", "1.6", "total variance"),
    ("bray_curtis", "1 - ", "", "in common"),
    ("inertia", "members.mean", "points.mean", "own cluster"),
    ("honest_explained", "StandardScaler().fit_transform(X)", "X", "largest numbers"),
    ("honest_explained", "variance_ratio_", "variance_", "proportion of the total"),
    ("my_centre", "range(2)", "range(1)", "one round"),
]
