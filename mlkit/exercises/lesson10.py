"""Checks for the exercises on microbiomes."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import hypergeom
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _closed(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True)


def _counts(rng: np.random.Generator, n: int, means: np.ndarray) -> np.ndarray:
    """Simulate counts that vary from taxon to taxon, and in depth from sample to sample."""
    return rng.poisson(means * rng.gamma(2, 0.5, (n, means.shape[-1])) * rng.uniform(1, 4, (n, 1)))


def _new_and_train(rng: np.random.Generator) -> tuple:
    """Simulate counts with one taxon in exactly a tenth of the training samples, and one short."""
    counts = _counts(rng, 45, np.geomspace(0.01, 100, 12))
    train = counts[:40]
    rank = (-train.sum(axis=1)).argsort().argsort()  # 0 for the deepest sample
    train[:, 0], train[:, 1] = rank < 3, rank >= 36
    return counts[40:] + rng.poisson(0.3, (5, 12)), train


def _new_clr(new: np.ndarray, train: np.ndarray, slip: str = "") -> np.ndarray:
    kept = (train > 0).mean(axis=0) >= 0.1
    x = _closed(new)[:, kept] if slip == "both" else _closed(new[:, kept])
    known = _closed(train)[:, kept] if slip == "both" else _closed(train[:, kept])
    source = {"leak": x, "unfiltered": _closed(train)}.get(slip, known)
    smallest = source[source > 0].min()
    epsilon = {"whole": smallest, "one": 1}.get(slip, smallest / 2)
    logs = np.log(np.where(x > 0, x, epsilon) if slip == "zeros" else x + epsilon)
    return logs - logs.mean(axis=0 if slip == "columns" else 1, keepdims=True)


def _richness(sample: np.ndarray, reads: int, slip: str = "") -> float:
    depth = sample.sum()
    seen = {
        "replaced": 1 - (1 - sample / depth) ** reads,
        "scaled": np.minimum(1, sample * reads / depth),
        "missed": hypergeom.pmf(0, depth, sample, reads),
        "all": sample > 0,
    }
    return seen.get(slip, 1 - seen["missed"]).sum()


def _spiked(rng: np.random.Generator) -> tuple:
    treated = rng.permutation(np.arange(16) < 7)
    effects = np.outer(treated, [*rng.normal(1, 1, 5), 0])
    return 1 + _counts(rng, 16, 200 * np.exp(effects)), treated


def _changes(counts: np.ndarray, treated: np.ndarray, slip: str = "") -> np.ndarray:
    logs = np.log(counts) if slip == "base" else np.log2(counts + (slip == "pseudocount"))
    yardsticks = {"proportions": np.log2(counts.sum(axis=1)), "raw": 0, "clr": logs.mean(axis=1)}
    yardsticks["gut"] = logs[:, :-1].mean(axis=1)
    ratios = (logs[:, :-1].T - yardsticks.get(slip, logs[:, -1])).T
    if slip == "means":
        return np.log2((2 ** ratios[treated]).mean(axis=0) / (2 ** ratios[~treated]).mean(axis=0))
    return ratios[treated].mean(axis=0) - ratios[~treated].mean(axis=0)


def _own_samples(rng: np.random.Generator) -> tuple:
    y = rng.permutation(np.arange(30) < 15)
    return _counts(
        rng, 30, np.geomspace(3, 300, 12) * np.exp(np.outer(y, rng.normal(0, 0.5, 12)))
    ), y


def _focused(counts: np.ndarray, y: np.ndarray, slip: str = "") -> np.ndarray:
    view = np.sqrt(counts if slip == "raw" else _closed(counts))
    r = abs(np.corrcoef(view.T, y)[-1, :-1])
    s = view.std(axis=0) ** {"variance": 2, "unscaled": 0}.get(slip, 1)
    u = r ** {"square": 2, "eighth": 8, "plain": 0}.get(slip, 4) / s
    D = cdist(view, view, "sqeuclidean", w=u**2 if slip == "twice" else u)
    return np.exp(
        -(D[0, :3] if slip == "rows" else D[0, 1:4])
        / (D[D > 0].mean() if slip == "self" else D.mean())
    )


EXERCISES = {
    "bloom": Quick(
        -np.log(8) / 3,
        {
            0: "A's ratio to B has not changed, but the CLR compares A with all three taxa.",
            -np.log(4): "That is the change in A's log proportion. It has yet to be centred.",
            np.log(8) / 3: "Check the sign: does A rise or fall against the average?",
            -np.log(72) / 3: "That is the new value. Subtract the old one.",
            -1: "Use natural logarithms, and not base 2.",
            -np.log10(8) / 3: "Use natural logarithms, and not base 10.",
        },
        tolerance=0.006,
    ),
    "new_clr": ask(
        Function,
        _new_and_train,
        _new_clr,
        both="Drop the rare taxa first, and close what remains.",
        leak="The pseudocount must be learned from the training samples.",
        unfiltered="For the pseudocount, drop the rare taxa from the training table too.",
        whole="The pseudocount is half of the smallest proportion.",
        one="A pseudocount of 1 swamps proportions, which are all below 1.",
        zeros="Add the pseudocount to every proportion, and not just the zeros.",
        columns="Centre each sample on its own mean, and not each taxon.",
    ),
    "richness": ask(
        Function,
        lambda rng: (_counts(rng, 1, np.geomspace(0.2, 15, 15))[0], int(rng.integers(10, 20))),
        _richness,
        replaced="Rarefying draws without replacement: no read can be drawn twice.",
        scaled="A taxon's expected count is not its chance of being seen.",
        missed="You have counted the taxa that are missed.",
        all="That is the number seen at full depth. Some will be lost.",
    ),
    "honest_changes": ask(
        Function,
        _spiked,
        _changes,
        proportions="Those are still proportions, which all fall when one taxon blooms.",
        raw="Raw counts depend on depth, and on what else took up the reads.",
        clr="The CLR assumes that the average taxon is unchanged. You can do better.",
        gut="The CLR of the gut taxa assumes that their average is unchanged, and it need not be.",
        pseudocount="There are no zeros, so add no pseudocount.",
        base="Use logarithms to base 2, so that a doubling is 1.",
        means="Take logarithms before you average, as your colleague did.",
    ),
    "fit_and_report": tuning(
        "roc_auc",
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        StandardScaler(),
        LogisticRegression(),
        C=[0.01, 0.1, 1],
    ),
    "my_kernel": ask(
        Personal,
        _own_samples,
        _focused,
        raw="Close the counts before you take their roots.",
        variance="Divide by the standard deviation, and not by the variance.",
        unscaled="The weights also depend on each taxon's standard deviation.",
        square="The weights use the fourth power of r, and you have its square.",
        eighth="You have raised r squared to the fourth power, which is too high.",
        plain="That is the plain kernel, whose weights ignore the labels.",
        twice="The weights have been squared along with the differences.",
        rows="Your first value compares row 0 with itself.",
        self="The mean distance includes each sample paired with itself.",
        tol=0.001,
    ),
}
