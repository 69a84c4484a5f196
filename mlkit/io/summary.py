"""Say what a study holds and how it was read, for its author to check."""

import numpy as np
import pandas as pd

from mlkit.errors import some
from mlkit.study import Study


def report(study: Study) -> str:
    """Describe each table, the classes and groups, and every sample that was left out.

    Examples
    --------
    >>> otu = pd.DataFrame({"otu1": [5, 0, 0], "otu2": [1, 9, 0]}, index=["a", "b", "c"])
    >>> samples = pd.DataFrame({"sick": ["yes", "no", "no"]}, index=["a", "b", "c"])
    >>> kinds = {"otu": "abundance"}
    >>> print(report(Study({"otu": otu}, samples, "sick", positive="yes", group=None, kinds=kinds)))
    Study
      Samples: 2, independent
      Target: sick: no 1, yes 1 (positive)
    <BLANKLINE>
    Table otu
      Kind: abundance
      Size: 2 samples, 2 features
      Units: counts, 6 to 9 per sample
      Missing values: none
    <BLANKLINE>
    Left out: 1
      no reads in otu (1): c
    <BLANKLINE>
    Nuisance variables
      Adjusted for: depth of otu
    """
    summary = study.describe()
    design = [f"{key}: {summary[key]}" for key in summary if key in ("Samples", "Target")]
    if len(study.related):
        pairs = (f"{a} and {b}" for a, b in study.related[["sample", "other"]].to_numpy())
        design.append(f"Related: {summary['Related']}: {some(pairs, 12)}")
    if study.groups is not None and study.classes:
        groups = study.groups.groupby(study.y).nunique()
        design.append("Groups: " + ", ".join(f"{c} {groups[c]:,}" for c in study.classes))
    for name in study.covariates:
        design.append(f"Covariate: {name}, {study.metadata[name].isna().sum():,} missing")
    if study.batches is not None:
        counts = study.batches.value_counts().sort_index().items()
        design.append(f"Batch: {study.batch}: {some((f'{b} {n:,}' for b, n in counts), 12)}")
    sections = [[study.title or "Study", *design]]
    sections += [_table_lines(name, study.tables[name], k) for name, k in study.kinds.items()]
    left_out = study.excluded.groupby("reason").groups.items()
    reasons = [f"{reason} ({len(ids):,}): {some(ids, 20)}" for reason, ids in left_out]
    sections.append([f"Left out: {len(study.excluded) or 'none'}", *reasons])
    nuisance, remarks = study.nuisance, []
    if names := nuisance.variables.columns.tolist():
        remarks.append(f"Adjusted for: {some(names, 12)}")
    if nuisance.confounded_with:
        remarks.append(
            f"{study.target} cannot be told apart from {some(nuisance.confounded_with)}, so no "
            "claim can be made about the features."
        )
    if remarks := remarks + nuisance.remarks():
        sections.append(["Nuisance variables", *remarks])
    if study.notes:
        sections.append(["Notes", *study.notes])
    return "\n\n".join("\n  ".join(lines) for lines in sections)


def _table_lines(name: str, table: pd.DataFrame, kind: str) -> list[str]:
    gaps = table.isna().sum()
    missing = f"{gaps.sum():,}, in {some(gaps.index[gaps > 0])}" if gaps.any() else "none"
    origin = [
        f"{k.title()}: {table.attrs[k]}" for k in ("format", "orientation") if k in table.attrs
    ]
    return [
        f"Table {name}",
        *origin,
        f"Kind: {kind}",
        f"Size: {len(table):,} samples, {table.shape[1]:,} features",
        f"Units: {units(table, kind)}",
        f"Missing values: {missing}",
    ]


def units(table: pd.DataFrame, kind: str) -> str:
    """Say what the values look like, since no format records their units."""
    if kind == "genotype":
        return "copies of the counted allele, 0 to 2"
    if kind == "clinical":
        numbers = table.select_dtypes("number").shape[1]
        return f"{numbers} numeric and {table.shape[1] - numbers} categorical columns"
    values = table.to_numpy()
    if kind == "continuous":
        return f"as given, from {_figures(np.nanmin(values))} to {_figures(np.nanmax(values))}"
    totals = table.sum(axis=1, min_count=1)
    low, high = totals.min(), totals.max()
    if not (values % 1 > 0).any():
        return f"counts, {low:,.0f} to {high:,.0f} per sample"
    units = "proportions" if high < 1.01 else "percentages" if high < 101 else "scaled abundances"
    ends = dict.fromkeys(map(_figures, (low, high)))
    return f"{units}, summing to {'between ' * (len(ends) > 1)}{' and '.join(ends)}"


def _figures(value: float) -> str:
    return f"{float(f'{value:.4g}'):,.12g}"
