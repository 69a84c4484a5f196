"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("predicted_risk", "0.27", "-1", "log-odds"),
    ("predicted_risk", "0.27", "0.37", "the odds"),
    ("predictive_values", ">=", ">", "equals the threshold"),
    ("predictive_values", "threshold", "0.5", "not always 0.5"),
    ("descent_step", "- rate", "+ rate", "uphill"),
    ("descent_step", ".mean()", ".sum()", "a mean"),
    ("clinic_risk", " / (1 + odds)", "", "Those are odds"),
    ("clinic_risk", "* factor", "/ factor", "upside down"),
    ("my_test", "cases[3]", "cases[0]", "every case"),
    ("my_test", "cases[3]", "cases[2]", "exactly 90%"),
]
