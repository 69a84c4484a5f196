"""Record how each model was prepared, built and tuned, from the objects that ran."""

from typing import Any

import pandas as pd

from mlkit.evaluation.comparison import Comparison
from mlkit.evaluation.register import GAUSSIAN_PROCESS
from mlkit.models import kernel_sets
from mlkit.models.gaussian_process import GaussianProcessMKL
from mlkit.models.integration import BASE_LEARNERS, LateIntegration
from mlkit.models.learners import TunedLearner
from mlkit.models.mkl import TunedMKL
from mlkit.preprocessing import Preparation

STEPS = {
    "PrevalenceFilter": "features in under {min_prevalence:.0%} of training samples were dropped",
    "Closure": "abundances were divided by their sample's total",
    "LogRatio": "abundances were divided by their sample's total, half the smallest non-zero "
    "training proportion was added, and centred log-ratios were taken",
    "GenotypeScaler": "SNPs with a minor allele frequency under {min_maf:.0%} were dropped, and "
    "allele counts were scaled by their frequency, with missing calls set to the mean",
    "AbundanceViews": "each taxon seen in two or more training samples was described by its "
    "presence, and by the logarithm and the square root of its proportion",
    "LibrarySize": "counts were scaled to the median library size, and log(1 + count) was taken",
    "LogAndClip": "logarithms were taken of skewed features, and values far beyond the 10th and "
    "90th percentiles were drawn in",
    "Ranks": "each value was replaced by its rank among the training values",
    "MeanFill": "any missing value was set to the training mean",
    "Standardiser": "each feature was standardised",
    "Indicators": "each level of a categorical variable was given a 0/1 column",
}
KERNELS = {
    "views": "an RBF kernel{each} with gamma = 1/(8p)",
    "microbiome": "a weighted mean of six RBF kernels on the presence, log proportion and root "
    "proportion of the taxa seen in two or more training samples, three of which weighted each "
    "taxon by its association with the training labels",
    "ibs": "identity by state, the proportion of alleles that two samples have in common",
    "wide_rbf": "an RBF kernel with gamma = 1/(4p)",
    "clinical": "the mean over variables of a similarity from 0 to 1: equality for a category, and "
    "for a number one minus the difference as a proportion of the training range",
}


def described(result: Comparison) -> pd.DataFrame:
    """Give each model's role, a description and a reference."""
    rows = []
    for name, entry in result.entries.items():
        text, citation = entry.description, entry.record.citation if entry.record else ""
        if isinstance(entry.estimator, TunedMKL) and len(result.study.tables) == 1:
            text, citation = "a support vector machine on the table's own kernel", "cortes1995"
        if len(result.study.tables) == 1:
            text = text.replace(GAUSSIAN_PROCESS, "a Gaussian process on the table's own kernel")
        rows.append([name, entry.role, text, citation])
    columns = ["model", "role", "description", "reference"]
    return pd.DataFrame(rows, columns=columns).set_index("model")


def preparation(result: Comparison) -> pd.DataFrame:
    """List, for each table and model, the steps that its features went through, in order."""
    rows = [
        [table, name, "; ".join(_steps(entry.estimator, kind))]
        for table, kind in result.study.kinds.items()
        for name, entry in result.entries.items()
        if entry.role in ("model", "integration") and not (entry.record and entry.record.members)
    ]
    return pd.DataFrame(rows, columns=["table", "model", "steps"])


def _steps(model: Any, kind: str) -> list[str]:
    kernel = None
    if isinstance(model, LateIntegration):
        model = BASE_LEARNERS[model.outcome]()
    if isinstance(model, TunedMKL | GaussianProcessMKL):
        kernel = kernel_sets.DEFAULTS[kind] if isinstance(model, TunedMKL) else "views"
    scaled = not isinstance(model, TunedLearner) or model.learner == "mlp"
    if kernel:
        scaled = kernel_sets.RECIPES[kernel].kind is None
    steps = [] if kernel == "clinical" else Preparation(kind, scaled, views=kernel == "views").steps
    phrases = [STEPS[type(step).__name__].format(**step.get_params()) for step in steps]
    each = " on each of the three descriptions," if kind == "abundance" else ""
    return phrases + ([f"the kernel was {KERNELS[kernel].format(each=each)}"] if kernel else [])


def grids(result: Comparison) -> pd.DataFrame:
    """Give each tuned setting's grid, and the values chosen, over all the outer folds."""
    rows = []
    for name in result.entries:
        results = [found for _, found in result.by_fold(name)]
        curves = [o.tuning.drop(columns="score") for o in results if o.tuning is not None]
        for setting in curves[0] if curves and len(curves[0]) > 1 else ():
            tried = pd.DataFrame([curve[setting].to_numpy() for curve in curves])
            chosen = pd.Series([found.settings[setting] for found in results])
            grid = [tried.iloc[0].nunique(), tried.min(axis=None), tried.max(axis=None)]
            at_ends = [(chosen == end).sum() for end in (tried.min(axis=1), tried.max(axis=1))]
            rows.append([name, setting, *grid, chosen.median(), *at_ends])
    columns = "model setting values lowest highest chosen at_lowest at_highest"
    return pd.DataFrame(rows, columns=columns.split())
