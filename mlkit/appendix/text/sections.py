"""The one description of an appendix's pages, and its summary and performance."""

from collections.abc import Iterator
from functools import partial

from mlkit import plots
from mlkit.appendix.results import Results
from mlkit.appendix.text import claims, methods, tables
from mlkit.appendix.text.blocks import (
    Block,
    Document,
    Figure,
    Paragraph,
    listed,
    number,
    plain,
    ref,
)
from mlkit.appendix.text.cohorts import batch, external
from mlkit.appendix.text.features import features
from mlkit.appendix.text.outcomes import wording
from mlkit.evaluation.shuffling import PermutationTest
from mlkit.study.nuisance import in_words

FORMAT_1_TABLES = {  # the signal test has taken their place
    "baselines": "Each baseline's lead in AUC over the primary model, paired by fold.",
    "against_chance": "Each model's lead in AUC over chance, with no adjustment for nuisance.",
}


def document(results: Results) -> Document:
    """Describe the pages. A section with nothing to say is left out."""
    results, plan = results.with_display_names(), results.plan
    sections = {
        "Summary": summary,
        "Samples": methods.samples,
        "Methods": methods.methods,
        "Performance": performance,
        "Features": features,
        "Integration": integration,
        "Batch check": batch,
        "External validation": external,
        "Limitations": methods.limitations,
        "Reproducing the analysis": methods.rerunning,
    }
    written = {heading: list(filter(None, write(results))) for heading, write in sections.items()}
    found = Document(plain(results.study.title), {h: b for h, b in written.items() if b})
    for figure in found.figures:
        own, picture = plan.figures.get(figure.key, {}), results.pictures.get(figure.key)
        figure.restyle(plan.font, plan.font_size, own, picture)
    return found


def summary(results: Results) -> Iterator[Block]:
    study, widths = results.study, results.measurements["features"]
    yield Paragraph("Result.", claims.headline(results))
    combining = claims.integration(results) if "integration" in results.tables else ""
    yield " ".join([*claims.qualifications(results), claims.rivals(results), combining]).strip()
    groups = f", in {study.groups:,} groups" if study.groups else ""
    sizes = listed(f"“{name}” ({count:,} features)" for name, count in widths.items())
    yield Paragraph(
        "Question.",
        f"Can {wording(results).question} be predicted from the "
        f"{'tables' if len(widths) > 1 else 'table'} {sizes}? There were {study.samples:,} "
        f"samples{groups}. The primary model was "
        f"{results.methods.loc[results.plan.primary, 'description']}.",
    )
    yield from methods.authors(results, "aim")


def performance(results: Results) -> Iterator[Block]:
    plan, study, words = results.plan, results.study, wording(results)
    score, primary = study.outcome.score.name, results.title(plan.primary)
    text = f"{ref('summary')} and {ref('scores')} give each model's held-out scores."
    if nuisance := in_words(study.adjusted_for):
        text += f" They are not adjusted, so they may owe something to {listed(nuisance)}."
    text += " The covariates were given to their own baseline only." * bool(study.covariates)
    yield f"{text} {claims.below_chance(results)}".strip()
    caption = f"Held-out performance, as the mean of {plan.folds * plan.repeats} folds. {words.key}"
    yield tables.scores("summary", caption, results.summary, results)
    height = 1.0 + 0.22 * len(results.summary)
    yield Figure("scores", f"{score} of each model.", partial(plots.scores, results), height)
    if "differences" in results.tables:
        yield (
            f"{ref('differences')} gives the primary model's lead over the others. "
            f"{claims.rivals(results)} A difference that was not shown may still exist, anywhere "
            "within its interval. The highest of several scores is flattered by having been picked."
        )
        table = results.differences
        leads = table.assign(difference=-table.difference, low=-table.high, high=-table.low)
        caption = f"The lead in {score} of {primary} over each model, paired by fold."
        yield tables.differences("differences", caption, leads, results)
    for key, caption in FORMAT_1_TABLES.items():
        if key in results.tables:
            yield tables.differences(key, caption, results.tables[key], results)

    shown = [*results.models[:5], *results.summary.index.intersection(["covariates", "batch"])]
    confusion = f", and {ref('confusion')} the errors of its calls" if study.classes else ""
    yield f"{ref('curves')} shows the primary model's held-out predictions{confusion}."
    yield Figure("curves", words.figure, partial(words.draw, results, shown), 3.7, panels=2)
    if study.classes:
        caption = f"The confusion matrix of {primary}, in samples, averaged over the repeats."
        size = 1.0 + 0.45 * len(study.classes)
        draw = partial(plots.confusion, results, plan.primary)
        yield Figure("confusion", caption, draw, size, width=min(size + 2.6, 7.2))
    if plan.permutations:
        observed, p = results.permutation_test.iloc[0]
        null = results.permutations["score"].to_numpy()
        yield (
            f"With the real outcome{', in the first repeat' * (plan.repeats > 1)}, {primary} "
            f"scored {number(observed)}. With the outcome shuffled it scored from "
            f"{number(null.min())} to {number(null.max())}, and "
            f"{round(p * (len(null) + 1)) - 1 or 'none'} of the {len(null):,} shuffles did at "
            f"least as well (p = {p:.3f}, {ref('permutations')}). Shuffling does not adjust for "
            "covariates or depth, so no claim rests on it."
        )
        draw = partial(plots.permutations, PermutationTest(observed, null, p, score))
        yield Figure("permutations", f"{primary} with the outcome shuffled.", draw, 2.4)


def integration(results: Results) -> Iterator[Block]:
    if "integration" not in results.tables:
        return
    score = results.study.outcome.score.name
    model = results.title(next(n for n in results.summary.index if n in ("gp_mkl", "mkl")))
    yield (
        f"{ref('integration')} sets each way of combining the tables against the best single "
        "table. That was chosen inside each training set, so it can score below the table that did "
        f"best in hindsight ({ref('sources')}). {claims.integration(results)}"
    )
    caption = f"The lead in {score} of each way of combining the tables over the best single table."
    yield tables.differences("integration", caption, results.integration, results)
    yield (
        f"{ref('weights')} shows the weight that {model} gave each table in each fold. A weight "
        f"alone is not evidence, so the model was refitted without each table ({ref('sources')}). "
        f"{claims.sources(results)}"
    )
    yield tables.sources(model, results)
    weights = results.weights.pivot(index=["repeat", "fold"], columns="source", values="weight")
    height = 1.0 + 0.3 * min(len(results.sources), 15)
    yield Figure("weights", f"Kernel weights in {model}.", partial(plots.weights, weights), height)
