"""Tables of scores, as several sections set them."""

import pandas as pd

from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import Table, estimate, number, p_value, rounded
from mlkit.appendix.text.outcomes import wording


def scores(key: str, caption: str, table: pd.DataFrame, results: Results) -> Table:
    score, primary = results.study.outcome.score, results.plan.primary
    measures = wording(results).measures
    cells = table[list(measures)].map(lambda x: number(x) if x < 100 else rounded(x, 4))
    heading = f"{score.name} (95% interval)"
    cells.insert(0, heading, table.apply(estimate, axis=1))
    cells.loc[cells.index == "chance", heading] = number(score.chance)
    names = [results.title(name) + " (primary)" * (name == primary) for name in table.index]
    cells.index = pd.Index(names, name="Model")
    return Table(key, caption, cells.rename(columns=measures))


def differences(key: str, caption: str, table: pd.DataFrame, results: Results) -> Table:
    cells = {
        "Lead (95% interval)": table.apply(estimate, axis=1, column="difference"),
        "p": table["p"].map(p_value),
        "Adjusted p": table["p_holm"].map(p_value),
    }
    caption += " The intervals are not adjusted for the number of tests."
    return Table(key, caption, pd.DataFrame(cells).rename(results.title).rename_axis("Model"))


def sources(model: str, results: Results) -> Table:
    table, score = results.sources, results.study.outcome.score.name
    cells = {
        f"{score} alone": table["alone"].map(number),
        "Weight (SD)": [f"{row.weight:.2f} ({row.weight_sd:.2f})" for row in table.itertuples()],
        "Gain (95% interval)": table.apply(estimate, axis=1, column="loss"),
        "Adjusted p": table["p_holm"].map(p_value),
    }
    caption = (
        f"Each table's {score} alone, with the base learner of late integration; its weight in "
        f"{model}; and that model's gain from adding it to the other tables."
    )
    return Table("sources", caption, pd.DataFrame(cells).rename_axis("Table"))
