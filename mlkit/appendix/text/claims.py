"""The sentences that interpret results. Each claims only what its test supports."""

from collections.abc import Callable

import pandas as pd

from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import estimate, listed, number, p_value
from mlkit.evaluation.signal import LEVEL
from mlkit.study.nuisance import in_words


def signal(results: Results) -> bool:
    """Tell whether the features were shown to tell more than the nuisance variables."""
    return "signal" in results.tables and bool(results.signal["p"].item() <= LEVEL)


def headline(results: Results) -> str:
    """Give the verdict of the signal test, and then the primary model's score."""
    study, score = results.study, results.study.outcome.score
    raw, model = results.summary.loc[results.plan.primary], results.title(results.plan.primary)
    scored = f"The primary model, {model}, had a cross-validated {score.name} of"
    chance = f"Chance gives {score.chance:g}, and brackets hold 95% intervals."
    if "signal" not in results.tables:  # format 1 has only a permutation test
        return f"{scored} {estimate(raw)}. {chance} It was not tested against nuisance variables."
    if study.confounded_with:
        return (
            f"“{study.target}” cannot be told apart from {listed(study.confounded_with)}. Whatever "
            "predicts the one predicts the other, so no claim can be made about the features."
        )
    found, than = results.signal.iloc[0], in_words(study.adjusted_for)
    outcome = f"the time to the event “{study.event}”" if study.event else f"“{study.target}”"
    if than:
        verdict = "tell more" if signal(results) else "were not shown to tell more"
        verdict += f" about {outcome} than is told by {listed(than)}"
    else:
        verdict = (
            f"predict {outcome}" if signal(results) else f"were not shown to predict {outcome}"
        )
    text = f"The features {verdict} ({_p(found['p'])}). {scored} "
    if round(found["score"], 2) != round(raw["score"], 2):
        them = "them" if len(than) > 1 else "that"
        text += f"{estimate(found)} when adjusted for {them}, and {estimate(raw)} when not"
    else:
        text += estimate(raw) + ", which adjustment hardly changed" * bool(than)
        found = raw
    text += f". {chance}"
    if not signal(results) and found["low"] > score.chance:
        text += " That interval describes the score, and is no test: the test found too little"
        text += " evidence."
    elif not signal(results):
        text += " This does not prove that there is no signal, only that none was found."
    elif found["low"] <= score.chance:
        text += " So there is a signal, but how well this model predicts is uncertain."
    return text


def qualifications(results: Results) -> list[str]:
    """List whatever else would change the reading of the headline."""
    found = [added_value(results), *gaps(results), batch_left_out(results), *external(results)]
    return [*filter(None, found), *results.study.remarks]


def gaps(results: Results) -> list[str]:
    """Name each covariate that over a tenth of the samples lack."""
    study, rows = results.study, results.cohort
    missing = rows[rows["level"] == "(missing)"].groupby("variable")["count"].sum()
    return [
        f"“{name}” is missing for {count:,.0f} of the {study.samples:,} samples, so the adjustment "
        "for it is incomplete."
        for name, count in missing.items()
        if name in study.covariates and count > study.samples / 10
    ]


def added_value(results: Results) -> str:
    if "added_value" not in results.tables:
        return ""
    row, study = results.added_value.iloc[0], results.study
    return (
        f"{results.title(row.name)} scored {number(row['alone'])} on {listed(study.covariates)} "
        f"alone, and {number(row['together'])} with the features added: a gain of "
        f"{estimate(row, 'difference')}."
    )


def batch_left_out(results: Results) -> str:
    if "batch_held_out" not in results.tables:
        return ""
    row = results.batch_held_out.iloc[0]
    doubt = " So it was not shown to beat chance in a new batch."
    doubt *= bool(row["low"] <= results.study.outcome.score.chance)
    return (
        f"With each “{results.study.batch}” left out of training in turn, the primary model scored "
        f"{estimate(row)} on it, as the mean over {row['batches']:.0f} batches.{doubt}"
    )


def external(results: Results) -> list[str]:
    if "external" not in results.tables:
        return []
    counts = results.external_flow.loc[["Analysed"]].set_index("cohort")["samples"]
    return [
        f"In the {'' if row['cohort'] == 'external' else 'external '}cohort “{row['cohort']}”, of "
        f"{counts[row['cohort']]:,} samples, the primary model scored {estimate(row)}."
        for _, row in results.external.iterrows()
    ]


def rivals(results: Results) -> str:
    """Say which models differ from the primary one."""
    if "differences" not in results.tables:
        return ""
    return _contrast(results.differences, "the primary model", "other model", results.title)


def below_chance(results: Results) -> str:
    low = results.summary.index[results.summary["high"] < results.study.outcome.score.chance]
    if low.empty:
        return ""
    return (
        f"For {listed(map(results.title, low))}, the whole interval lies below chance. A model "
        "that fits noise can do that, so it is not evidence of a reversed effect."
    )


def integration(results: Results) -> str:
    kind = "way of combining the tables"
    return _contrast(results.integration, "the best single table", kind, results.title)


def sources(results: Results) -> str:
    if needed := _supported(results.sources.rename(columns={"loss": "difference"}), +1):
        return f"Leaving out {' or '.join(needed)} lowered the score, in an adjusted test."
    return (
        "In adjusted tests, no table was shown to be needed. Tables that carry the same signal "
        "cover for each other."
    )


def _contrast(table: pd.DataFrame, against: str, kind: str, title: Callable[[str], str]) -> str:
    better, worse = ([*map(title, _supported(table, sign))] for sign in (+1, -1))
    if not better and not worse:
        return f"No {kind} was shown to be better or worse than {against}."
    found = [f"{listed(n)} did {how}" for n, how in [(better, "better"), (worse, "worse")] if n]
    return f"In adjusted tests, {' and '.join(found)} than {against}."


def _supported(table: pd.DataFrame, sign: int) -> list[str]:
    return table.index[(table["p_holm"] <= LEVEL) & (sign * table["difference"] > 0)].tolist()


def _p(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"
