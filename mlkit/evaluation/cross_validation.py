"""`compare`: repeated, stratified, grouped, nested cross-validation in one call."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from mlkit.errors import InputError
from mlkit.evaluation.comparison import Comparison
from mlkit.evaluation.design import Design, Fold
from mlkit.evaluation.entries import Entry, entered, entry_name, refuse_too_large, refuse_unfit
from mlkit.evaluation.fold_fitting import Job, run_fold
from mlkit.evaluation.parallel import run
from mlkit.models.kernel_sets import Kernels
from mlkit.names import look_up
from mlkit.study import Study


def compare(
    study: Study,
    models: Any = None,
    folds: int = 5,
    repeats: int = 3,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    primary: str | None = None,
    inner_folds: int = 5,
    kernels: Kernels = None,
    integration: bool = True,
    leave_one_batch_out: bool = False,
) -> Comparison:
    """Score models and baselines on the same held-out folds.

    Preprocessing, tuning and calibration see each fold's training samples only, and no split, inner
    or outer, divides a group.

    Parameters
    ----------
    study : Study
    models : list or dict, optional
        Names, scikit-learn estimators, or a dict that names either. The names are "gp_mkl",
        "ensemble", "ridge", "lasso", "elastic_net", "linear_svm", "rbf_svm", "mlp", "tree",
        "forest", "boosting" and "mkl", and those that `integration` adds. By default: gp_mkl,
        forest, their ensemble, and the lasso.
    folds, repeats, seed : int
        The outer folds, how often they are reshuffled, and the seed of everything random.
    n_jobs : int, optional
        One by default, or what `joblib.parallel_config` says. Results do not depend on it.
    primary : str, optional
        The model that gets the headline; by default the first. Choose it before the run.
    inner_folds : int
        Fewer are used where a class is too small.
    kernels : optional
        As for `MKLClassifier`. They serve gp_mkl, mkl, mean_kernel, late integration and single
        sources.
    integration : bool
        With several tables, also run each source alone, "best_source", "early", "gp_mkl" and "late"
        (stacking). With "mkl", "mean_kernel", "late_average" and "late_vote" replace "gp_mkl".
    leave_one_batch_out : bool
        Hold out each batch that has every class, in place of `folds` and `repeats`.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.linear(n=60, p=20, auc=0.95).study
    >>> result = compare(study, ["ridge", "lasso"], repeats=1)
    >>> result.summary.index.tolist()
    ['ridge', 'lasso', 'chance']
    >>> bool(result.summary.loc["ridge", "low"] > 0.5)
    True
    """
    options = (inner_folds, kernels, integration, leave_one_batch_out)
    design, entries, splits = planned(study, models, folds, repeats, seed, *options)
    primary = entry_name(primary or next(iter(entries)), entries)
    outcomes = run(run_fold, Job.of(study, entries), [(fold,) for fold in splits], n_jobs, "Folds")
    return Comparison(study, design, entries, primary, splits, outcomes, n_jobs)


def planned(
    study: Study,
    models: Any,
    folds: int,
    repeats: int,
    seed: int,
    inner_folds: int = 5,
    kernels: Kernels = None,
    integration: bool = True,
    leave_one_batch_out: bool = False,
) -> tuple[Design, dict[str, Entry], list[Fold]]:
    """Return the design, models and folds, or refuse what cannot be run, before any fitting."""
    if not isinstance(study, Study):
        raise InputError("compare takes a Study: see mlkit.Study and mlkit.read_study.")
    counts = {
        "folds": (folds, 2),
        "inner_folds": (inner_folds, 2),
        "repeats": (repeats, 1),
        "seed": (seed, 0),
    }
    for name, (value, least) in counts.items():
        if not isinstance(value, Integral) or not least <= int(value) < 2**31:
            raise InputError(f"{name} must be a whole number from {least} to 2**31, not {value!r}.")
    if isinstance(kernels, Mapping):
        kernels = {look_up(name, study.tables, "table"): k for name, k in kernels.items()}
    entries = entered(study, models, kernels, integration, inner_folds, seed)
    if not leave_one_batch_out:  # before the search for related samples, which takes longer
        refuse_too_large(study, entries, len(study.y) * (folds - 1) // folds)
    study.refuse_undeclared_subject()
    design = Design(
        study.groups,
        study.batches,
        folds,
        1 if leave_one_batch_out else repeats,
        seed,
        leave_one_batch_out,
    )
    try:
        splits = design.splits(study.outcome)
    except InputError as error:
        if study.related.empty:
            raise
        raise InputError(
            f"{error} Copies and close relatives count as one group; to predict within families, "
            "set split_related to true."
        ) from None
    for fold in splits:
        refuse_unfit(study, entries, fold.train)
    return design, entries, splits
