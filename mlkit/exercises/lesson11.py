"""Checks for the exercises on genotypes."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _linked(rng: np.random.Generator, n: int = 80, p: int = 30) -> np.ndarray:
    """Simulate SNPs that mostly copy a neighbour, though some count the other allele."""
    G = rng.binomial(2, 0.4, (n, p))
    for j in range(2, p):
        G[:, j] = np.where(rng.random(n) < 0.8, G[:, j - rng.integers(1, 3)], G[:, j])
    return np.where(rng.random(p) < 0.5, G, 2 - G).astype(float)


def _pruned(G: np.ndarray, limit: float, slip: str = "") -> np.ndarray:
    r, kept = np.corrcoef(G.T), np.zeros(G.shape[1], bool)
    link = {"size": abs(r), "signed": r}.get(slip, r**2)
    for j in range(len(kept)):
        rivals = {"dropped": np.arange(j), "last": np.flatnonzero(kept)[-1:]}.get(slip, kept)
        kept[j] = np.all(link[j, rivals] <= limit)
    return ~kept if slip == "inverse" else kept


def _held_out(rng: np.random.Generator) -> tuple:
    G, w = _linked(rng, 60, 8), rng.integers(-9, 10, 8)  # whole numbers keep tied scores exact
    liability, start = rng.normal(G @ w, 5), rng.integers(5)
    y, region = liability > np.median(liability), np.arange(start, start + 3)
    return lambda table: table @ w, G, y, region, np.array([rng.permutation(60) for _ in range(4)])


def _loss(score: Callable, *data: np.ndarray, slip: str = "") -> float:
    G, y, region, orders = data
    inside, after, table = np.isin(np.arange(G.shape[1]), region), [], G
    for order in orders[:1] if slip == "once" else orders:
        moved = {"all": np.ones_like(inside), "outside": ~inside}.get(slip, inside)
        rows = order.argsort() if slip == "gives" else order
        table = np.where(moved, (table if slip == "copy" else G)[rows], G)
        after.append(roc_auc_score(y, score(table)))
    lost = roc_auc_score(y, score(G)) - np.mean(after)
    return {"left": np.mean(after), "sign": -lost}.get(slip, lost)


def _populations(rng: np.random.Generator) -> tuple:
    ancestry = rng.permutation(np.repeat([0, 1, 2], [50, 30, 20]))
    y = rng.random(100) < np.array([0.25, 0.5, 0.7])[ancestry]
    return rng.normal(ancestry + 0.5 * y), y, ancestry


def _within(scores: np.ndarray, y: np.ndarray, ancestry: np.ndarray, slip: str = "") -> float:
    groups = [ancestry == a for a in np.unique(ancestry)]
    if slip == "centred":
        scores = scores - sum(rows * scores[rows].mean() for rows in groups)
    if slip in ("pooled", "centred"):
        return roc_auc_score(y, scores)
    pairs = [y[rows].sum() * (~y[rows]).sum() for rows in groups]
    if slip in ("across", "divisor"):
        in_order, alike = scores[y, None] > scores[~y], ancestry[y, None] == ancestry[~y]
        return np.mean(in_order[~alike] if slip == "across" else in_order & alike)
    weights = {"even": None, "people": np.sum(groups, axis=1)}.get(slip, pairs)
    return np.average([roc_auc_score(y[rows], scores[rows]) for rows in groups], weights=weights)


def _own_herd(rng: np.random.Generator) -> tuple:
    G = rng.binomial(2, rng.uniform(0.2, 0.8, 100), (63, 100)).astype(float)
    grams = rng.normal(30 + (G - G.mean(axis=0)) @ rng.normal(0, 0.3, 100), 4)
    return G[:60], grams[:60], G[60:]


def _predicted(train: np.ndarray, y: np.ndarray, new: np.ndarray, slip: str = "") -> np.ndarray:
    q = train.mean(axis=0) / 2
    spread = train.std(axis=0) if slip == "sd" else np.sqrt(2 * q * (1 - q))
    X, X_new = (train - 2 * q) / spread, (new - 2 * q) / spread
    delta = {"half": 1, "inverse": 0.25, "itself": 0.2, "total": 5, "width": 4 / len(q)}.get(
        slip, 4
    )
    w = np.linalg.solve(X.T @ X + delta * len(q) * np.eye(len(q)), X.T @ y)
    return X_new @ w + (slip != "mean") * y.mean()


EXERCISES = {
    "scaled": Quick(
        (2 - 2 * 0.2) / np.sqrt(2 * 0.2 * 0.8),
        {
            5: "You have divided by the variance, and not by its square root.",
            1.73: "The frequency is a proportion of chromosomes, and each mouse has two.",
            4: "The variance is that of two draws, one for each chromosome.",
            3.18: "Subtract the mean count, which is twice the frequency.",
            2.67: "Use the geneticist's variance, which needs only the allele frequency.",
        },
        tolerance=0.006,
    ),
    "pruned": ask(
        Function,
        lambda rng: (_linked(rng), rng.uniform(0.3, 0.5)),
        _pruned,
        size="The limit is on the squared correlation.",
        signed="Square the correlation: a SNP that counts the other allele is still a copy.",
        dropped="A SNP that has been dropped cannot stand in for another.",
        last="Compare with every SNP kept so far, and not just the latest.",
        inverse="True should mark the SNPs that are kept.",
    ),
    "region_loss": ask(
        Function,
        _held_out,
        _loss,
        once="Use every one of the orders, and average.",
        all="You have shuffled the whole genome, and not just the region.",
        outside="You have shuffled everything except the region.",
        copy="Start each shuffle from a fresh copy of the table.",
        gives="Mouse i should take from mouse order[i], and yours gives to it.",
        sign="Subtract the other way round, so that a fall in AUC is positive.",
        left="That is the AUC that remains. How much was lost?",
    ),
    "honest_auc": ask(
        Function,
        _populations,
        _within,
        pooled="Nothing has changed: pairs from different populations still count.",
        centred="Centring the scores helps, but pairs from different populations still count.",
        across="Those are the very pairs that knowing the populations helps to order.",
        divisor="You count the right pairs, but divide by the number of all pairs.",
        even="Nearly. Each pair should count equally, and some populations have more pairs.",
        people="Nearly. Weigh a population by its pairs, and not by its people.",
    ),
    "fit_and_report": tuning("r2", StandardScaler(), Ridge(), alpha=[10, 100, 1000, 10000, 100000]),
    "my_litter": ask(
        Personal,
        _own_herd,
        _predicted,
        sd="Scale by the allele frequencies, and not by the observed standard deviations.",
        half="δ = 1 is for a heritability of a half.",
        inverse="δ is upside down: it is the ratio of noise to genetic variance.",
        itself="δ is not the heritability itself.",
        total="δ compares the genetic variance with the noise, and not with the total.",
        width="The relationship matrix is divided by the number of SNPs.",
        mean="Those are differences from the average mouse. Add the intercept.",
        tol=0.01,
    ),
}
