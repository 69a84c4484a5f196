"""How often `signal()` claims what is not there, finds what is, and how often intervals cover.

The truth for an interval is the mean score over all the studies of its kind, which is unbiased for
what the procedure gives with training sets of this size. Name some kinds to run only those.
"""

import sys

import numpy as np
import pandas as pd
from confounded import CLASSES, KINDS

import mlkit
from mlkit.evaluation.association import associations
from mlkit.evaluation.signal import signal_p

EFFECT, RESAMPLES = 0.6, 999


def analysed(study, seed, repeats=1):
    result = mlkit.compare(study, "gp_mkl", repeats=repeats, seed=seed, integration=False)
    found, raw = result.signal(RESAMPLES), result.summary.iloc[0]
    row = {"claimed": found.p <= 0.05, "adjusted": found.score, "raw": raw["score"]}
    return row | {"adjusted ends": (found.low, found.high), "raw ends": (raw["low"], raw["high"])}


def report(label, rows):
    table = pd.DataFrame(rows)
    said = [f"{label}, {len(table)} studies: claims {table['claimed'].mean():.1%}"]
    for name in ("adjusted", "raw"):
        truth = table[name].mean()
        covered = np.mean([low <= truth <= high for low, high in table[f"{name} ends"]])
        said.append(f"{name} {truth:.3f}, covered {covered:.1%}")
    print(*said, sep="; ", flush=True)


def halved(twins, seed):
    """Real counts, with a random label for each subject and half of each case's reads."""
    rng, subjects = np.random.default_rng(seed), pd.factorize(twins.groups)[0]
    y = pd.Series(rng.integers(2, size=subjects.max() + 1)[subjects], twins.y.index, name="y")
    counts = rng.binomial(twins.X.astype(int), np.where(y, 0.5, 1.0)[:, None])
    table = pd.DataFrame(counts, twins.X.index, twins.X.columns)
    metadata = pd.concat([y, twins.groups], axis=1)
    return twins.replace(
        tables={"genus": table}, metadata=metadata, target="y", positive=1, classes=None
    )


def run(name):
    if name == "discoveries":
        for kind, make in KINDS.items():
            studies = (make(np.random.default_rng([2, seed]), 1.0) for seed in range(200))
            found = [associations(study).query("q <= 0.05").index.astype(str) for study in studies]
            true = np.array([names.str.fullmatch(r"(x:)?\d").sum() for names in found])
            counts = np.array([len(names) for names in found])
            false = (counts - true) / np.maximum(counts, 1)
            print(f"{kind}: false discovery rate {false.mean():.1%}; {true.mean():.1f} of 10 found")
    elif name == "level":  # the test alone is quick, so its rate can be measured more closely
        for kind, make in KINDS.items():
            if make not in CLASSES:
                nulls = ((make(np.random.default_rng([7, s]), 0), s) for s in range(1200))
                claimed = [signal_p(study, RESAMPLES, seed) <= 0.05 for study, seed in nulls]
                print(f"{kind}, null, 1200 more studies: claims {np.mean(claimed):.1%}", flush=True)
    elif name == "twins":
        twins = mlkit.datasets.load("twins")
        report("twins, reads halved", [analysed(halved(twins, seed), seed) for seed in range(50)])
    elif name == "small":
        for n, p, auc in [(30, 10, 0.875), (30, 100, 0.945), (60, 10, 0.84), (60, 100, 0.91)]:
            studies = (mlkit.simulate.linear(n, p, auc=auc, seed=seed).study for seed in range(200))
            report(f"n = {n}, p = {p}", [analysed(study, 0) for study in studies])
    else:
        make = KINDS[name]
        counts, repeats = ((200, 50), 1) if make in CLASSES else ((300, 200), 3)
        for effect, count in zip((0, EFFECT), counts, strict=True):
            studies = (make(np.random.default_rng([bool(effect), s]), effect) for s in range(count))
            rows = [analysed(study, seed, repeats) for seed, study in enumerate(studies)]
            report(f"{name}, {'signal' if effect else 'null'}", rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*KINDS, "level", "twins", "small", "discoveries"]:
        run(name)
