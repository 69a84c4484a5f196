"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("surviving", "0.533", "0.6", "not in the risk set"),
    ("heritability_likelihood", "(1 - h2) * ", "", "add up to one"),
    ("heritability_likelihood", " + log_determinant", "", "determinant's term"),
    ("log_partial_likelihood", "time >= time[i]", "event & (time >= time[i])", "until they leave"),
    ("log_partial_likelihood", "np.flatnonzero(event)", "range(len(f))", "Only an event"),
    ("honest_risk", "return 1 - survival", "return survival", "The risk is the rest"),
    ("my_c", "event_mine[:, None] & ", "", "earlier time is an event"),
]
