"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("batch_auc", "0.8", "0.64", "counts as a half"),
    ("stratified_auc", ", weights=pairs", "", "equal weights"),
    ("stratified_auc", "cases * controls", "cases + controls", "one case and one control"),
    ("discoveries", "ranks[passes].max(initial=0)", "passes.sum()", "fail on the way"),
    ("partial_correlation", "left_over(y, Z)", "y", "out of the outcome too"),
    ("my_aucs", "np.abs(y_mine - e_mine)", "e_mine", "Only a control"),
]
