"""Simulated studies in which a nuisance variable follows the outcome and leaves its mark on the
features. Each takes a generator and the size of a true effect, which is zero for a null study."""

import numpy as np
import pandas as pd
from scipy.special import softmax

import mlkit

N, P = 120, 100


def study(tables, y, **columns):
    options = {k: columns.pop(k) for k in ("kinds", "incomplete", "outcome") if k in columns}
    if set(y) == {0, 1}:
        options["positive"] = 1
    return mlkit.Study(
        {name: pd.DataFrame(table).rename_axis("sample") for name, table in tables.items()},
        pd.DataFrame({"y": y} | columns),
        "y",
        group="subject" if "subject" in columns else None,
        batch="run" if "run" in columns else None,
        event="died" if "died" in columns else None,
        covariates=["age"] if "age" in columns else [],
        **options,
    )


def drawn(rng, log_odds):
    return (rng.logistic(size=len(log_odds)) < log_odds) * 1


def features(rng, y, effect, mark=None):
    """Noise, with `effect` times y added to ten features and `mark` spread over them all."""
    X = rng.normal(size=(len(y), P))
    X[:, :10] += effect * y[:, None]
    return X if mark is None else X + np.outer(mark, rng.normal(0, 0.5, P))


def no_confounder(rng, effect):
    y = drawn(rng, np.zeros(N))
    return study({"x": features(rng, y, effect)}, y)


def depth(rng, effect):
    y = drawn(rng, np.zeros(N))
    logs = rng.normal(0, 2, P) + 1.5 * features(rng, y, effect)
    reads = (rng.lognormal(7, 0.4, N) * (1 + y)).astype(int)
    return study({"x": rng.multinomial(reads, softmax(logs, axis=1))}, y, kinds={"x": "abundance"})


def library_size(rng, effect):
    y = drawn(rng, np.zeros(N))
    means = np.exp(rng.normal(2, 2, P) + 0.5 * features(rng, y, effect))
    sizes = rng.lognormal(0, 0.3, N) * (1 + 0.6 * y)
    return study({"x": rng.poisson(means * sizes[:, None])}, y, kinds={"x": "counts"})


def batch(rng, effect):
    run = rng.integers(4, size=N)
    y = drawn(rng, np.array([-2, -1, 1, 2])[run])
    return study({"x": features(rng, y, effect) + rng.normal(0, 0.5, (4, P))[run]}, y, run=run)


def linear_covariate(rng, effect):
    age = rng.normal(size=N)
    y = drawn(rng, 2 * age)
    return study({"x": features(rng, y, effect, age)}, y, age=age)


def curved_covariate(rng, effect):
    age = rng.normal(size=N)
    y = drawn(rng, 2 * (age**2 - 0.8))
    return study({"x": features(rng, y, effect, age**2)}, y, age=age)


def missing_cells(rng, effect):
    y = drawn(rng, np.zeros(N))
    gaps = rng.random((N, P)) < (rng.uniform(0.05, 0.3, N) + 0.12 * y)[:, None]
    return study({"x": np.where(gaps, np.nan, features(rng, y, effect))}, y)


def missing_tables(rng, effect):
    y = drawn(rng, np.zeros(N))
    second = pd.DataFrame(features(rng, y, 0))[rng.random(N) < 0.3 + 0.5 * y]
    return study({"x": features(rng, y, effect), "z": second}, y, incomplete="keep")


def subjects_within_batches(rng, effect):
    subject, run = np.arange(N) // 2, rng.integers(3, size=N // 2)
    y = drawn(rng, np.array([-1.5, 0, 1.5])[run])
    own = features(rng, y, 1.4 * effect) + rng.normal(0, 0.5, (3, P))[run]
    X = own[subject] + rng.normal(size=(N, P))
    return study({"x": X}, y[subject], subject=subject, run=run[subject])


def paired_samples(rng, effect):
    subject, y = np.arange(N) // 2, np.arange(N) % 2
    X = features(rng, y, effect) + rng.normal(size=(N // 2, P))[subject]
    return study({"x": X}, y, subject=subject)


def number(rng, effect, confounding=0.0):
    age, own = rng.normal(size=(2, N))
    columns = {"age": age} if confounding else {}
    X = features(rng, own / 2, effect, confounding * age)
    return study({"x": X}, own + confounding * (age + age**2 / 2), **columns)


def survival(rng, effect, confounding=0.0):
    """With confounding, the older both die and drop out sooner."""
    age, own = rng.normal(size=(2, N))
    death = rng.exponential(size=N) / np.exp(own + confounding * age)
    lost = rng.exponential(2, N) / np.exp(0.7 * confounding * age)
    columns = {"age": age} if confounding else {}
    X = features(rng, own * 0.75, effect, confounding * age)
    return study({"x": X}, np.minimum(death, lost), died=death <= lost, **columns)


CLASSES = [
    no_confounder,
    depth,
    library_size,
    batch,
    linear_covariate,
    curved_covariate,
    missing_cells,
    missing_tables,
    subjects_within_batches,
    paired_samples,
]
KINDS = {kind.__name__: kind for kind in [*CLASSES, number, survival]}
KINDS["number_with_covariate"] = lambda rng, effect: number(rng, effect, 1.0)
KINDS["survival_with_covariate"] = lambda rng, effect: survival(rng, effect, 1.0)
