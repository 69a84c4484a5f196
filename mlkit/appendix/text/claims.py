"""The sentences that interpret results. Each claims only what its test supports."""

import pandas as pd

from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import estimate, listed, number, p_value

LEVEL = 0.05


def signal(results: Results) -> bool:
    """Tell whether the primary model beat chance: by its interval, and by any permutation test."""
    test = results.tables.get("permutation_test")
    above = results.summary.loc[results.plan.primary, "low"] > 0.5
    return bool(above and (test is None or test["p"].item() <= LEVEL))


def leads(results: Results) -> list[str]:
    """List the other models that beat chance after adjustment."""
    return [n for n in _supported(results.against_chance, +1) if n != results.plan.primary]


def headline(results: Results) -> str:
    plan, row = results.plan, results.summary.loc[results.plan.primary]
    text = (
        f"The primary model, {plan.primary}, had a cross-validated area under the ROC curve (AUC) "
        f"of {number(row['score'])}, with a 95% interval from {number(row['low'])} to "
        f"{number(row['high'])}; chance gives 0.5. "
    )
    p = results.permutation_test["p"].item() if plan.permutations else None
    if p is None:
        text += "No permutation test was run. "
    else:
        least = ", the smallest possible" if p < 1.5 / (plan.permutations + 1) else ""
        text += f"With {plan.permutations:,} permutations of the labels, {_p(p)}{least}. "
    if signal(results):
        return text + "The model predicts better than chance."
    if p is not None and 1 / (plan.permutations + 1) > LEVEL:
        text += "So few permutations cannot reach the 5% level. "
    elif p is not None and (p <= LEVEL or row["low"] > 0.5):
        text += "The interval and the test disagree, so the evidence is inconclusive. "
    if found := leads(results):
        return text + (
            f"The primary model was not shown to beat chance. Of the others, {listed(found)} did "
            "in an adjusted test; that is a lead to confirm on new samples."
        )
    return text + (
        "No model was shown to beat chance. This does not prove that there is no signal: the "
        "intervals show how large a one could have been missed."
    )


def rivals(results: Results) -> str:
    """Say which models differ from the primary one."""
    if "differences" not in results.tables:
        return ""
    return _contrast(results.differences, results.plan.primary, "other model")


def below_chance(results: Results) -> str:
    low = results.summary.index[results.summary["high"] < 0.5]
    if low.empty:
        return ""
    return (
        f"For {listed(low)}, the whole interval lies below 0.5. Cross-validation can do that on a "
        "small study with no signal, so it is not evidence of a reversed effect, and differences "
        "from such a score overstate what another model adds."
    )


def integration(results: Results) -> str:
    return _contrast(results.integration, "the best single table", "way of combining the tables")


def sources(results: Results) -> str:
    if needed := _supported(results.sources.rename(columns={"loss": "difference"}), +1):
        return f"Leaving out {' or '.join(needed)} lowered the AUC of mkl, in an adjusted test."
    return (
        "No table was shown to be needed: leaving any one out did not lower the AUC of mkl by more "
        "than chance could. Tables that carry the same signal cover for each other."
    )


def baseline(results: Results, name: str) -> str:
    """Say whether the primary model beat the "covariates" or the "batch" alone."""
    if name not in results.summary.index:
        return ""
    study, row = results.study, results.summary.loc[name]
    what = listed(study.covariates) if name == "covariates" else study.batch
    text = f"The {name} alone ({what}) gave an AUC of {estimate(row)}, "
    if name in _supported(results.baselines, -1):
        text += "which the primary model beat in an adjusted test."
    elif name in _supported(results.baselines, +1):
        text += "which beat the primary model in an adjusted test."
    else:
        text += "which the primary model was not shown to beat in an adjusted test."
    if row["low"] > 0.5:
        text += f" The {name} can thus predict the label, and may account for any model's score."
    return text


def external(results: Results) -> str:
    if "external" not in results.tables:
        return ""
    row, count = results.external.iloc[0], results.external_flow.loc["Analysed", "samples"]
    verdict = "lies above" if row["low"] > 0.5 else "does not lie above"
    return (
        f"On an external cohort of {count:,} samples, the primary model had an AUC of "
        f"{estimate(row)}. That interval {verdict} chance."
    )


def _contrast(table: pd.DataFrame, against: str, kind: str) -> str:
    better, worse = _supported(table, +1), _supported(table, -1)
    if not better and not worse:
        return f"In adjusted tests, no {kind} was shown to be better or worse than {against}."
    found = [f"{listed(n)} did {how}" for n, how in [(better, "better"), (worse, "worse")] if n]
    rest = f" No {kind} was shown to be better." if not better else ""
    return f"In adjusted tests, {' and '.join(found)} than {against}.{rest}"


def _supported(table: pd.DataFrame, sign: int) -> list[str]:
    return table.index[(table["p_holm"] <= LEVEL) & (sign * table["difference"] > 0)].tolist()


def _p(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"
