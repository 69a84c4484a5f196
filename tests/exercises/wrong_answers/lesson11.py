"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("scaled", "2.83", "1.6 / 0.32", "square root"),
    ("scaled", "2.83", "(2 - 0.8) / np.sqrt(2 * 0.4 * 0.6)", "each mouse has two"),
    ("pruned", " ** 2", "", "the other allele"),
    ("pruned", "r2[j, kept]", "r2[j, :j]", "has been dropped"),
    ("pruned", "r2[j, kept]", "r2[j, kept][-1:]", "not just the latest"),
    ("region_loss", "in orders", "in orders[:1]", "every one of the orders"),
    (
        "region_loss",
        "shuffled[:, region] = G[order][:, region]",
        "shuffled = G[order]",
        "whole genome",
    ),
    ("region_loss", "G.copy()", "G", "fresh copy"),
    ("region_loss", "before - ", "", "that remains"),
    (
        "region_loss",
        "shuffled[:, region] = G[order][:, region]",
        "shuffled[np.ix_(order, region)] = G[:, region]",
        "gives to it",
    ),
    ("region_loss", "before - np.mean(after)", "np.mean(after) - before", "other way round"),
    ("honest_auc", "in_order[alike]", "in_order", "Nothing has changed"),
    (
        "honest_auc",
        "in_order[alike].mean()",
        "np.mean([roc_auc_score(y[ancestry == a], scores[ancestry == a]) for a in range(3)])",
        "count equally",
    ),
    ("honest_auc", "[alike]", "[~alike]", "very pairs"),
    ("honest_auc", "in_order[alike]", "(in_order & alike)", "all pairs"),
    ("my_litter", "(1 - 0.2) / 0.2", "1", "heritability of a half"),
    ("my_litter", "(1 - 0.2) / 0.2", "0.2 / (1 - 0.2)", "upside down"),
    ("my_litter", " / len(q)", "", "number of SNPs"),
    ("my_litter", "b + ", "", "intercept"),
    ("my_litter", "(1 - 0.2) / 0.2", "1 / 0.2", "not with the total"),
]
