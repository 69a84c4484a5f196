"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("enough", "90", "100", "do not share"),
    ("enough", "90", "9", "tenth of the floor"),
    ("credit", "size[node] * gain", "gain", "few samples"),
    ("credit", "+=", "=", "more than once"),
    ("credit", " / total.sum()", "", "sum to one"),
    ("boost", "y.mean()", "0.0", "the mean"),
    ("boost", "y - f", "y", "still unexplained"),
    ("boost", "eta * ", "", "only a fraction"),
    ("boost", "max_depth=1, ", "", "fully grown"),
    ("out_of_bag", "person == person[i]", "[i]", "another copy"),
    ("out_of_bag", ".sum(axis=1)", ".min(axis=1)", "Missing one"),
    ("out_of_bag", ".mean()", ".sum() / len(votes)", "how many trees"),
    ("my_weights", "-a *", "a *", "gain weight"),
    ("my_weights", "d /= d.sum()", "", "sum to one"),
    ("my_weights", " / 2", "", "a half"),
    ("my_weights", "append(a)", "append(2 * a)", "twice the lesson's"),
]
