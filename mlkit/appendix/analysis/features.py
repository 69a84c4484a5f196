"""Tables behind the figures of features: the leading ones by class, and an ordination."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from mlkit.evaluation.association import measured_values
from mlkit.evaluation.signal import MOST_SAMPLES, sources_of
from mlkit.study import Study

LEADING, LEADING_IN_A_TABLE, MOST_TABLES = 15, 5, 4
QUANTILES = {"low": 0.1, "lower": 0.25, "median": 0.5, "upper": 0.75, "high": 0.9}


def feature_tables(study: Study, explained: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield `leading`, `ordination` and, for several tables, `correlations`."""
    sources = sources_of(study, np.arange(len(study.y)))
    leaders = {s.name: explained.index[explained.index.isin(s.features)] for s in sources}
    # The tables with the strongest features come first.
    tables = sorted(leaders, key=lambda name: explained.index.get_loc(leaders[name][0]))
    wanted = explained.index[:LEADING].append([leaders[n][:LEADING_IN_A_TABLE] for n in tables])

    values, strata = {}, study.outcome.strata_shown()
    for source in sources:
        prepared, names, codes = measured_values(source)
        for j in np.flatnonzero(names.isin(wanted) & np.isnan(codes)):
            values[names[j]] = np.where(source.present, prepared[:, j], np.nan)
    ranks = pd.DataFrame(values, study.y.index).round(10).rank(pct=True)

    rows = [
        {"feature": name, "class": label} | {k: part.quantile(q) for k, q in QUANTILES.items()}
        for name in explained.index[:LEADING].intersection(ranks.columns, sort=False)
        for label, part in ranks[name].groupby(strata, observed=True)
    ]
    yield "leading", pd.DataFrame(rows, columns=["feature", "class", *QUANTILES])

    maps = []
    for source in (source for source in sources if source.name in tables[:MOST_TABLES]):
        rows_shown = np.flatnonzero(source.present)[:: 1 + len(strata) // MOST_SAMPLES]
        points = _principal_components(source.preparation().learn(source.values[rows_shown]))
        known = {"table": source.name, "sample": strata.index[rows_shown]}
        maps.append(pd.DataFrame(known | {"class": strata.array[rows_shown].astype(str)} | points))
    yield "ordination", pd.concat(maps, ignore_index=True)

    chosen = [
        n for t in tables[:MOST_TABLES] for n in leaders[t][:LEADING_IN_A_TABLE] if n in ranks
    ]
    if len(tables) > 1 and len(chosen) > 1:
        pairs = ranks[chosen].corr().fillna(0).rename_axis(index="feature", columns="other").stack()
        yield "correlations", pairs.rename("correlation").reset_index()


def _principal_components(X: np.ndarray) -> dict[str, np.ndarray]:
    """Return the first two components, each the same way up on any machine, and their variances."""
    centred = X - X.mean(axis=0)
    gram = (centred @ centred.T).astype(float)
    variances, vectors = eigh(gram, subset_by_index=[len(gram) - 2, len(gram) - 1])
    proportions = variances.clip(0) / max(gram.trace(), 1e-300)
    found: dict[str, np.ndarray] = {}
    for name, k in [("first", 1), ("second", 0)]:
        scores = vectors[:, k] * np.sqrt(proportions[k] * len(gram))
        found |= {name: scores * np.sign(np.sum(scores**3)), f"{name}_variance": proportions[k]}
    return found
