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
    ("strangers", "person == person[i]", "[i]", "another copy"),
    ("strangers", ".sum(axis=1)", ".min(axis=1)", "Missing one"),
    ("strangers", ".mean()", ".sum() / len(calls)", "how many trees"),
    ("my_says", "-say", "say", "gain weight"),
    ("my_says", "d /= d.sum()", "", "sum to one"),
    ("my_says", " / 2", "", "a half"),
    ("my_says", "append(say)", "append(2 * say)", "twice the lesson's"),
]
