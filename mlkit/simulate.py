"""Seeded simulators. Each returns a `Study` and the truth behind it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtri, softmax

from mlkit.errors import InputError
from mlkit.names import look_up
from mlkit.study import Study

TITLE = "Simulated data"


class Simulation(NamedTuple):
    """A simulated study, and the truth behind it. Any classes are "control" and "case"."""

    study: Study
    truth: dict[str, Any]


def linear(
    n: int = 100,
    p: int = 200,
    informative: int = 5,
    auc: float = 0.85,
    repeats: int = 1,
    seed: int = 0,
) -> Simulation:
    """Simulate two Gaussian classes, whose means differ in the first `informative` features.

    `auc` is the best that any model could reach; 0.5 is pure noise. With `repeats` above one, each
    of the `n` subjects gives that many similar samples. The truth holds each feature's `shift`.

    >>> study, truth = linear(n=40, p=10, informative=2)
    >>> study.X.shape, int((truth["shift"] != 0).sum())
    ((40, 10), 2)
    """
    if not (0.5 <= auc < 1 and 0 <= informative <= p):
        raise InputError("auc must be from 0.5 to below 1, and informative from 0 to p.")
    rng = np.random.default_rng(seed)
    case = np.repeat(_half(n, rng), repeats)
    shift = np.zeros(p)
    shift[:informative] = ndtri(auc) * np.sqrt(2 / max(informative, 1))
    values = np.repeat(rng.normal(size=(n, p)), repeats, axis=0)
    if repeats > 1:
        values = 0.8 * values + 0.6 * rng.normal(size=values.shape)
    table = _table(values + np.outer(case - 0.5, shift), "x")
    subjects = np.repeat(np.arange(n), repeats) if repeats > 1 else None
    truth = {"shift": pd.Series(shift, table.columns), "auc": auc if informative else 0.5}
    return Simulation(_study({"features": table}, case, subjects=subjects), truth)


def regression(
    n: int = 100, p: int = 200, informative: int = 5, r2: float = 0.5, seed: int = 0
) -> Simulation:
    """Simulate a number, `trait`, that is linear in the first `informative` features.

    `r2` is the best that any model could reach. The truth holds each feature's `coefficient`.

    >>> regression(n=40, p=10).study.outcome.kind
    'numeric'
    """
    if not (0 <= r2 <= 1 and 0 <= informative <= p):
        raise InputError("r2 must be from 0 to 1, and informative from 0 to p.")
    rng, r2 = np.random.default_rng(seed), r2 if informative else 0.0
    table, coefficient = _linear_predictor(rng, n, p, informative, np.sqrt(r2))
    trait = table @ coefficient + np.sqrt(1 - r2) * rng.normal(size=n)
    study = Study({"features": table}, trait.to_frame("trait"), "trait", group=None, title=TITLE)
    return Simulation(study, {"coefficient": coefficient, "r2": r2})


def survival(
    n: int = 150,
    p: int = 200,
    informative: int = 5,
    effect: float = 1.0,
    censored: float = 0.3,
    seed: int = 0,
) -> Simulation:
    """Simulate `months` to an `event`, with a log hazard that is linear in the first features.

    `effect` is the standard deviation of the log hazard ratio, and `censored` the proportion of
    average patients who are lost first. The truth holds each feature's `coefficient`, each sample's
    `log_hazard`, and its `uncensored` time.

    >>> survival(n=40, p=10).study.outcome.kind
    'survival'
    """
    if not (0 <= censored < 1 and 0 <= informative <= p):
        raise InputError("censored must be from 0 to below 1, and informative from 0 to p.")
    rng = np.random.default_rng(seed)
    table, coefficient = _linear_predictor(rng, n, p, informative, effect)
    log_hazard = table @ coefficient
    uncensored = rng.exponential(24, n) / np.exp(log_hazard)
    lost = rng.exponential(24, n) * (1 - censored) / max(censored, 1e-12)
    metadata = pd.DataFrame({"months": uncensored.clip(upper=lost), "event": uncensored <= lost})
    study = Study({"features": table}, metadata, "months", event="event", group=None, title=TITLE)
    truth = {"coefficient": coefficient, "log_hazard": log_hazard, "uncensored": uncensored}
    return Simulation(study, truth)


def abundances(
    n: int = 120, taxa: int = 200, informative: int = 10, effect: float = 1.0, seed: int = 0
) -> Simulation:
    """Simulate sparse counts at uneven depth from log-normal communities.

    In cases, `informative` taxa are `effect` higher or lower on the natural log scale. The truth
    holds each taxon's `log_fold_change`, and the `absolute` abundances that sequencing hides.

    >>> bool((abundances().study.X == 0).mean(axis=None) > 0.3)
    True
    """
    rng = np.random.default_rng(seed)
    case, typical, change = _half(n, rng), rng.normal(0, 2, taxa), np.zeros(taxa)
    commoner = np.argsort(-typical)[: max(informative, taxa // 2)]
    change[rng.choice(commoner, informative, replace=False)] = effect * rng.choice(
        [-1, 1], informative
    )
    logs = typical + rng.normal(0, 1.5, (n, taxa)) + np.outer(case, change)
    depth = rng.lognormal(8, 0.5, n).astype(int)
    table = _table(rng.multinomial(depth, softmax(logs, axis=1)), "taxon")
    truth = {
        "log_fold_change": pd.Series(change, table.columns),
        "absolute": _table(np.exp(logs), "taxon"),
    }
    return Simulation(_study({"otu": table}, case, {"otu": "abundance"}), truth)


def genotypes(
    n: int = 500,
    snps: int = 1000,
    causal: int = 10,
    heritability: float = 0.5,
    interaction: float = 0.0,
    linkage: float = 0.0,
    maf: tuple[float, float] = (0.05, 0.5),
    chromosomes: int = 5,
    seed: int = 0,
) -> Simulation:
    """Simulate unrelated people's genotypes, and make cases of the half with the higher liability.

    Parameters
    ----------
    causal : int
        How many SNPs affect liability, each equally after scaling.
    heritability : float
        The share of the liability's variance that is genetic.
    interaction : float
        The share of the genetic variance that comes from products of pairs of causal SNPs. At 1,
        no SNP shifts the mean liability alone.
    linkage : float
        The correlation, from 0 to below 1, of the hidden Gaussian behind neighbouring alleles.
    maf : tuple
        The range from which allele frequencies are drawn.

    The truth holds `causal` (names), `effects`, `pairs`, `frequency`, `genetic` and `liability`.
    The map is in `study.features["snp"]`.

    >>> study, truth = genotypes(n=50, snps=20, causal=2)
    >>> sorted(set(study.X.to_numpy().ravel().tolist())), len(truth["causal"])
    ([0.0, 1.0, 2.0], 2)
    """
    if not (0 <= heritability <= 1 and 0 <= interaction <= 1 and 0 <= linkage < 1):
        raise InputError("heritability and interaction lie from 0 to 1, and linkage below 1.")
    if not (2 if interaction else 0) <= causal <= snps:
        raise InputError("causal must be at most snps, and at least 2 for an interaction.")
    rng = np.random.default_rng(seed)
    frequency = rng.uniform(*maf, snps)
    stretches = np.array_split(frequency, min(chromosomes, snps))
    table = _table(np.hstack([_chromosome(n, f, linkage, rng) for f in stretches]), "snp")
    chosen = np.sort(rng.choice(snps, causal, replace=False))
    scaled, signs = _standard(table.to_numpy()[:, chosen]), rng.choice([-1.0, 1.0], causal)
    pairs = rng.permutation(causal)[: causal // 2 * 2].reshape(-1, 2)
    products = (scaled[:, pairs[:, 0]] * scaled[:, pairs[:, 1]]).sum(axis=1)
    genetic = _blend(_standard(products), _standard(scaled @ signs), interaction)
    liability = _blend(_standard(genetic), rng.normal(size=n), heritability)
    names, sizes = table.columns[chosen], [len(f) for f in stretches]
    places = {
        "chromosome": np.repeat(np.arange(len(sizes)) + 1, sizes),
        "position": np.concatenate([np.arange(size) + 1 for size in sizes]),
    }
    truth = {
        "causal": list(names),
        "effects": pd.Series(
            signs * np.sqrt(heritability * (1 - interaction) / max(causal, 1)), names
        ),
        "pairs": [tuple(names[pair]) for pair in pairs] if interaction else [],
        "frequency": pd.Series(frequency, table.columns),
        "genetic": pd.Series(np.sqrt(heritability) * _standard(genetic), table.index),
        "liability": pd.Series(liability, table.index),
    }
    case, known = liability > np.median(liability), {"snp": pd.DataFrame(places, table.columns)}
    return Simulation(_study({"snp": table}, case, {"snp": "genotype"}, features=known), truth)


def multiomics(
    n: int = 200,
    signal: str = "complementary",
    widths: tuple[int, int, int] = (200, 100, 100),
    informative: int = 15,
    seed: int = 0,
) -> Simulation:
    """Simulate expression, SNP and methylation tables, of the given `widths`, for one cohort.

    Each table reflects one hidden factor in its first `informative` features. If `signal` is
    "shared", all reflect the same factor, which drives the outcome; if "complementary", each has
    its own and the outcome follows their sum; if "absent", the outcome ignores them. The truth
    holds the `factors`, each table's `informative` features and the `liability`.

    >>> {name: table.shape[1] for name, table in multiomics().study.tables.items()}
    {'expression': 200, 'methylation': 100, 'snp': 100}
    """
    signal = look_up(signal, ["shared", "complementary", "absent"], "signal")
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n, 3))
    factors = factors[:, [0, 0, 0]] if signal == "shared" else factors
    explained = 0.0 if signal == "absent" else 0.85
    liability = _blend(_standard(factors.sum(axis=1)), rng.normal(size=n), explained)

    def reflection(k: int) -> np.ndarray:
        share = 0.5 * (np.arange(widths[k]) < informative)
        return _blend(factors[:, [k]], rng.normal(size=(n, widths[k])), share)

    cut = ndtri(rng.uniform(0.1, 0.5, widths[1]))
    tables = {
        "expression": _table(8 + 1.5 * reflection(0), "gene"),
        "snp": _table((reflection(1) < cut).astype("i1") + (reflection(1) < cut), "snp"),
        "methylation": _table(expit(rng.normal(size=widths[2]) + reflection(2)), "cpg"),
    }
    truth = {
        "factors": pd.DataFrame(factors, tables["snp"].index, list(tables)),
        "informative": {name: list(table.columns[:informative]) for name, table in tables.items()},
        "liability": pd.Series(liability, tables["snp"].index),
    }
    return Simulation(_study(tables, liability > np.median(liability), {"snp": "genotype"}), truth)


def with_noise(study: Study, sources: int = 1, width: int = 20, seed: int = 0) -> Study:
    """Add tables `noise1`, `noise2`, ... of simulated standard normal values to a study.

    >>> list(with_noise(linear().study, sources=2).tables)
    ['features', 'noise1', 'noise2']
    """
    rng, ids = np.random.default_rng(seed), study.y.index
    noise = {
        name: _table(rng.normal(size=(len(ids), width)), "x").set_axis(ids)
        for name in _names("noise", sources)
    }
    return study.replace(tables=study.tables | noise, metadata=study.metadata, classes=None)


def _linear_predictor(
    rng: np.random.Generator, n: int, p: int, informative: int, spread: float
) -> tuple[pd.DataFrame, pd.Series]:
    """Return normal features, and coefficients whose weighted sum of them has this `spread`."""
    table = _table(rng.normal(size=(n, p)), "x")
    size = spread / np.sqrt(max(informative, 1))
    return table, pd.Series(size * (np.arange(p) < informative), table.columns)


def _chromosome(
    n: int, frequency: np.ndarray, linkage: float, rng: np.random.Generator
) -> np.ndarray:
    """Add two haplotypes, each a thresholded Gaussian whose correlation fades with distance."""
    fresh = rng.standard_normal((2, n, len(frequency)), dtype=np.float32)
    fresh[..., 1:] *= np.sqrt(1 - linkage**2)
    hidden = lfilter([1.0], [1.0, -linkage], fresh) if linkage else fresh
    return (hidden < ndtri(frequency)).sum(axis=0, dtype=np.int8)


def _blend(first: np.ndarray, second: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    return np.sqrt(share) * first + np.sqrt(1 - share) * second


def _standard(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1.0)


def _half(n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(n) % 2 == 1


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{k + 1:0{len(str(count))}}" for k in range(count)]


def _table(values: np.ndarray, stem: str) -> pd.DataFrame:
    return pd.DataFrame(values, _names("s", len(values)), _names(stem, values.shape[1]))


def _study(
    tables: Mapping[str, pd.DataFrame],
    case: np.ndarray,
    kinds: Mapping[str, str] | None = None,
    subjects: np.ndarray | None = None,
    features: Mapping[str, pd.DataFrame] | None = None,
) -> Study:
    metadata = pd.DataFrame({"status": np.where(case, "case", "control")}, _names("s", len(case)))
    group = None if subjects is None else "subject"
    metadata = metadata.assign(subject=subjects) if group else metadata
    return Study(
        tables,
        metadata,
        "status",
        positive="case",
        group=group,
        kinds=kinds,
        title=TITLE,
        features=features,
    )
