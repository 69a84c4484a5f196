"""Tables of scores, as several sections set them."""

import pandas as pd

from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import Table, estimate, number, p_value, rounded
from mlkit.appendix.text.outcomes import wording


def scores(key: str, caption: str, table: pd.DataFrame, results: Results) -> Table:
    score, measures, primary = (
        results.study.outcome.score,
        wording(results).measures,
        results.plan.primary,
    )
    cells = table[list(measures)].map(
        lambda value: number(value) if value < 100 else rounded(value, 4)
    )
    heading = f"{score.name} (95% interval)"
    cells.insert(0, heading, table.apply(estimate, axis=1))
    cells.loc[cells.index == "chance", heading] = number(score.chance)
    names = [results.title(name) + " (primary)" * (name == primary) for name in table.index]
    return Table(
        key, caption, cells.rename(columns=measures).set_axis(pd.Index(names, name="Model"))
    )


def differences(key: str, caption: str, table: pd.DataFrame, results: Results) -> Table:
    cells = {
        "Lead (95% interval)": table.apply(estimate, axis=1, column="difference"),
        "p": table["p"].map(p_value),
        "Adjusted p": table["p_holm"].map(p_value),
    }
    return Table(key, caption, pd.DataFrame(cells).rename(results.title).rename_axis("Model"))
