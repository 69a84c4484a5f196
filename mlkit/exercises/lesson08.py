"""Checks for the exercises on honest evaluation."""

import numpy as np
from scipy import stats
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _p_values(rng: np.random.Generator) -> tuple:
    """Simulate p-values, of which three are so close that the smallest must raise the others."""
    small, large = rng.uniform(0, 0.05, rng.integers(2, 5)), rng.uniform(0.4, 0.9, 3)
    return (rng.permutation([*small, *rng.uniform(0.06, 0.061, 3), *large]),)


def _holm(p: np.ndarray, slip: str = "") -> np.ndarray:
    order = np.argsort(p)
    factors = np.arange(len(p), 0, -1)
    wrong = {"same": len(p), "reversed": factors[::-1], "short": factors - 1}
    raised = p[order] * wrong.get(slip, factors)
    floors = {"overtaken": raised, "neighbour": np.append(0, raised[:-1])}
    raised = np.maximum(raised, floors.get(slip, np.maximum.accumulate(raised)))
    raised = raised if slip == "uncapped" else np.minimum(raised, 1)
    return raised if slip == "sorted" else raised[order if slip == "twice" else np.argsort(order)]


def _votes(rng: np.random.Generator) -> tuple:
    """Simulate a rare outcome, and scores with many ties."""
    y = rng.permutation(np.arange(40) < rng.integers(7, 14))
    return y, rng.binomial(10, np.where(y, 0.6, 0.4)) / 10


def _average_precision(y: np.ndarray, scores: np.ndarray, slip: str = "") -> float:
    orders = {
        "ties": np.argsort(-scores, kind="stable"),
        "falling": np.argsort(-scores),
        "rising": np.argsort(scores)[::-1],
    }
    if slip in orders:
        ranked = y[orders[slip]]
        return np.mean((ranked.cumsum() / np.arange(1, len(y) + 1))[ranked])
    limits = {"everyone": scores, "distinct": np.unique(scores[y])}.get(slip, scores[y])
    called = scores >= limits[:, None]
    if slip == "called":
        return called.mean()
    return np.mean((called & y).sum(axis=1) / (y.sum() if slip == "recall" else called.sum(axis=1)))


def _screen(rng: np.random.Generator) -> tuple:
    """Simulate whole numbers in classes of 16, so that gaps can tie, and tie exactly."""
    y = np.arange(32) < 16
    X = rng.normal(0.15 * y[:, None], 1, (32, 25)).round()
    return X, y, np.array([rng.permutation(y) for _ in range(rng.integers(150, 200))])


def _shuffled_p(X: np.ndarray, y: np.ndarray, shuffles: np.ndarray, slip: str = "") -> float:
    real, *rest = (abs(X[k].mean(axis=0) - X[~k].mean(axis=0)) for k in [y, *shuffles])
    one_gene = slip in ("fixed", "multiplied")
    luck, best = np.array(rest)[:, real.argmax()] if one_gene else np.max(rest, axis=1), real.max()
    extra = slip != "bare"
    beaten = {"tail": luck < best, "strict": luck > best}.get(slip, luck >= best)
    p = (extra + beaten.sum()) / (200 if slip == "count" else extra + len(luck))
    return min(1, p * X.shape[1]) if slip == "multiplied" else p


def _own_folds(rng: np.random.Generator) -> tuple:
    """Simulate two models' AUCs on folds that are easy or hard for both."""
    ease = rng.uniform(0.6, 0.8, (3, 4))
    return ease, ease + rng.uniform(-0.02, 0.06) + rng.uniform(-0.1, 0.1, (3, 4))


def _paired(old: np.ndarray, new: np.ndarray, slip: str = "") -> tuple:
    gaps, ddof = new - old, int(slip != "ddof")
    s = np.hypot(old.std(ddof=1), new.std(ddof=1)) if slip == "unpaired" else gaps.std(ddof=ddof)
    F = {"five": 5, "swapped": 3}.get(slip, 4)
    t = stats.t.ppf(0.975, {"plain": 11, "freedom": 11, "normal": np.inf}.get(slip, F - 1))
    half_width = t * s * np.sqrt(1 / 12 + {"plain": 0, "ratio": 1 / F}.get(slip, 1 / (F - 1)))
    middle = -gaps.mean() if slip == "sign" else gaps.mean()
    return middle - half_width, middle + half_width


EXERCISES = {
    "precision": Quick(
        0.04 * 0.8 / (0.04 * 0.8 + 0.96 * 0.1),
        {
            0.8: "That is the sensitivity, among the cases. She wants it the other way round.",
            0.889: "That would be so in the study, where half were cases. The clinic differs.",
            0.896: "That is the accuracy, which counts the people who were cleared too.",
            0.333: "Divide the true positives by all of the positives, not just the false ones.",
            0.032: "That is the chance of being ill and positive. We know she is positive.",
        },
        tolerance=0.005,
    ),
    "adjusted": ask(
        Function,
        _p_values,
        _holm,
        same="Only the smallest is multiplied by the full number.",
        reversed="The smallest p-value gets the largest multiplier.",
        short="Your multipliers are one too small: the last should be 1.",
        overtaken="A p-value that began larger than another has ended smaller.",
        neighbour="A value may fall below any that began smaller, and not just the one before it.",
        uncapped="A p-value cannot be more than 1.",
        sorted="Put the results back in the order in which they came.",
        twice="Indexing by the sorted order a second time does not undo the sorting.",
    ),
    "average_precision": ask(
        Function,
        _votes,
        _average_precision,
        ties="No threshold can part two people who have the same score.",
        falling="Counting down a sorted list parts people who have the same score.",
        rising="Sorting puts one person ahead of another who has the same score.",
        everyone="Average over the cases only: a control adds nothing to the recall.",
        distinct="Two cases with the same score count twice in the average.",
        recall="That is recall. Precision is a proportion of the people who test positive.",
        called="That is the proportion who test positive. How many of those are cases?",
    ),
    "honest_p": ask(
        Function,
        _screen,
        _shuffled_p,
        fixed="The real labels still choose the gene for every shuffle.",
        multiplied="Multiplying by the number of genes is too blunt. Mend the shuffles instead.",
        bare="The real labels count as one of the arrangements.",
        tail="Count the shuffles that do at least as well.",
        strict="A shuffle that ties with the real labels has done as well as they did.",
        count="There are not always 199 shuffles.",
    ),
    "fit_and_report": tuning(
        "roc_auc", StandardScaler(), SelectKBest(), LogisticRegression(), k=[1, 3, 10]
    ),
    "my_interval": ask(
        Personal,
        _own_folds,
        _paired,
        plain="That interval is for independent scores, and these share their training.",
        freedom="Look at the degrees of freedom: a repeat brings no new patients.",
        normal="With so few folds, the multiplier must come from Student's distribution.",
        five="The lesson had five folds. How many have you?",
        swapped="The rows are the repeats, and the columns are the folds.",
        ratio="The ratio is of test samples to training samples, not to all samples.",
        ddof="Use the sample standard deviation, with ddof=1.",
        unpaired="Subtract within each fold first, so that hard folds cancel.",
        sign="Subtract the other way round: the new model less the old.",
        tol=0.001,
    ),
}
