"""The words and figures that differ with the kind of outcome."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from mlkit import plots
from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import cite, rounded


class Wording(NamedTuple):
    """How the pages speak of one study's outcome."""

    question: str  # what is predicted
    direction: str  # what a positive effect points to
    coefficients: str  # their units
    measures: dict[str, str]  # the columns of the table of scores, and their headings
    key: str  # those headings, spelt out
    folds: str  # what they are balanced on
    units: str  # the samples or groups that bound the precision of a difference
    strata: str  # what tells the samples apart in figures
    methods: str  # how the measures are defined
    interval: str  # its shape
    draw: Callable[[Any, list[str], Axes, Axes], None]  # two panels, for the models named
    figure: str  # their caption
    follow_up: str = ""


def wording(results: Results) -> Wording:
    kinds = {"classes": _classes, "numeric": _number, "survival": _survival}
    return kinds[results.study.outcome.kind](results.study)


BENT = (
    "An interval is bent, as Wilson's is for a proportion, to stay between 0 and 1, and is never "
    f"narrower than one test set of this study's size would give{cite('hanley1982')}."
)


def _classes(study: Any) -> Wording:
    def draw(scored: Any, models: list[str], left: Axes, right: Axes) -> None:
        plots.roc(scored, models, left).set_ylabel("sensitivity")
        plots.calibration(scored, models[0], right).set_xlabel("predicted probability")

    positive = f"The positive class is “{study.positive}”."
    if study.positive is None:
        positive = "Each class is set against the rest, and the results averaged."
    return Wording(
        question=f"the label “{study.target}” ({' or '.join(study.classes)})",
        direction=f"“{study.positive}”" if study.positive else "the class shown",
        coefficients="log-odds",
        measures={
            "average_precision": "AP",
            "sensitivity": "Sens.",
            "specificity": "Spec.",
            "brier": "Brier",
        },
        key=f"{positive} AP: average precision. Sens.: sensitivity. Spec.: specificity.",
        folds="the classes",
        units=" in the smallest class",
        strata="class",
        methods="The area under the ROC curve (AUC) is the chance that a positive sample is ranked "
        f"above a negative one{cite('hanley1982')}. {positive} For sensitivity and specificity, a "
        "sample was called as the class whose probability most exceeded its prevalence in the "
        "training set. The Brier score is the mean squared error of the probabilities, so lower is "
        "better. Probabilities came from a logistic calibration, fitted to scores that were held "
        "out within the training set.",
        interval=BENT,
        draw=draw,
        figure="Left: ROC curves; the diagonal is chance. Right: the primary model's "
        "probabilities, in up to six groups of equal size; calibrated ones lie on the diagonal. "
        + positive,
    )


def _number(study: Any) -> Wording:
    def draw(scored: Any, models: list[str], left: Axes, right: Axes) -> None:
        plots.observed(scored, models[0], left)
        plots.residuals(scored, models[0], right)

    return Wording(
        question=f"the value of “{study.target}”",
        direction=f"a higher “{study.target}”",
        coefficients=f"units of “{study.target}”",
        measures={"rmse": "RMSE", "mae": "MAE", "correlation": "r"},
        key="RMSE: root mean squared error. MAE: mean absolute error. r: correlation.",
        folds="quantiles of the outcome",
        units="",
        strata=f"thirds of “{study.target}”",
        methods="R² is the proportion of squared error removed, compared with predicting the "
        "training mean for everyone; it is negative for a model that does worse than that. RMSE "
        "and MAE are in the units of the outcome, and r is Pearson's correlation of predicted with "
        "observed values.",
        interval="An interval is symmetric in log(1 − R²), and is never narrower than one test set "
        "of this study's size would give.",
        draw=draw,
        figure="Left: each sample's value against the primary model's prediction of it; perfect "
        "predictions would lie on the line. Right: the residuals.",
    )


def _survival(study: Any) -> Wording:
    def draw(scored: Any, models: list[str], left: Axes, right: Axes) -> None:
        above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}
        plots.survival(scored, models[0], left).legend(columnspacing=1, **above)
        plots.risk_calibration(scored, models[0], right)

    facts = study.outcome
    horizon, censored = rounded(facts.horizon, 4), study.samples - facts.events
    median = "was not reached" if facts.follow_up is None else f"was {rounded(facts.follow_up, 4)}"
    return Wording(
        question=f"the time (“{study.target}”) to the event “{study.event}”",
        direction="an earlier event",
        coefficients="log hazard ratios",
        measures={"uno_c": "Uno's C", "brier": "Brier", "observed": "Obs.", "expected": "Exp."},
        key=f"The other measures are for the horizon, {horizon}. Obs. and Exp.: the observed and "
        "the mean predicted proportion with the event by then.",
        folds="events",
        units=" with an event",
        strata="whether the event was seen",
        methods="Harrell's concordance index (C-index) is the chance that, of two samples whose "
        "order of events is known, the earlier has the higher predicted risk. Uno's C and the "
        f"Brier score were taken at a horizon of {horizon}, with each sample weighted by the "
        "inverse of its chance of being uncensored, as estimated in the training set. Risks by "
        "the horizon came from a Cox model, with Breslow's rule for ties, fitted to scores that "
        "were held out within the training set. All of these assume that censoring says nothing "
        "of the risk.",
        interval=BENT,
        draw=draw,
        figure="Left: Kaplan-Meier curves for thirds of the primary model's predicted risk; ticks "
        f"mark censoring. Right: each third's observed and predicted risk by {horizon}.",
        follow_up=f"There were {facts.events:,} events, and {censored:,} samples "
        f"({censored / study.samples:.0%}) were censored. In the units of “{study.target}”, the "
        f"median follow-up (by the reverse Kaplan-Meier method) {median}, and the longest was "
        f"{rounded(facts.longest, 4)}.",
    )
