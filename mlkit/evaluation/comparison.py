"""The result of `compare`, and the questions that can be asked of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from html import escape
from numbers import Integral
from textwrap import fill

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlkit.errors import InputError, unknown
from mlkit.evaluation import shuffling
from mlkit.evaluation.association import associations
from mlkit.evaluation.design import Design, Fold
from mlkit.evaluation.entries import Entry, entry_name
from mlkit.evaluation.fold_fitting import FoldResult, Job, fold_score, run_fold
from mlkit.evaluation.importance import importance_in_fold, reliance_in_fold
from mlkit.evaluation.parallel import run
from mlkit.evaluation.predictor import Predictor
from mlkit.evaluation.register import MODELS
from mlkit.evaluation.signal import MOST_SAMPLES, Signal, adjusted_score, signal_p
from mlkit.evaluation.statistics import Uncertainty, holm
from mlkit.evaluation.transfer import trained_in
from mlkit.names import as_list
from mlkit.study import Study

ROUTES = ["gp_mkl", "mkl", "mean_kernel", "early", "late", "late_average", "late_vote"]
MOST_SHUFFLED = 5000  # features or sets; each costs a prediction of every test sample


@dataclass(repr=False, eq=False)
class Comparison:
    """Several models' held-out results on the same folds. `compare` makes one.

    `primary` names the model that gets the headline, `splits` lists the folds, and `outcomes`
    holds each fold's results by model.
    """

    study: Study
    design: Design
    entries: dict[str, Entry]
    primary: str
    splits: list[Fold]
    outcomes: list[dict[str, FoldResult]]
    n_jobs: int | None = None
    _signals: dict[int, Signal] = field(default_factory=dict, init=False)

    @property
    def models(self) -> list[str]:
        """The models that were asked for, without the baselines and others that were added."""
        return [name for name, entry in self.entries.items() if entry.role == "model"]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By model: the mean `score`, its 95% interval (`low`, `high`), and other measures."""
        table = self.scores.drop(columns=["repeat", "fold"]).groupby("model", sort=False).mean()
        low, high = np.transpose([self.uncertainty.interval(self._scores(n)) for n in table.index])
        table.insert(1, "low", low)
        table.insert(2, "high", high)
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every measure, for each model, repeat and fold."""
        outcome = self.study.outcome
        return pd.DataFrame(
            self._key(name, fold)
            | outcome[fold.test].measures(result.prediction, outcome[fold.train])
            for name in self.entries
            for fold, result in self.by_fold(name)
        )

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every out-of-fold prediction: model, repeat, fold, sample, truth, predicted, ..."""
        parts = []
        for name in self.entries:
            for fold, result in self.by_fold(name):
                truth = self.study.outcome[fold.test]
                known = self._key(name, fold) | {"sample": truth.y.index} | truth.truth()
                called = self.study.outcome[fold.train].table(result.prediction)
                parts.append(pd.concat([pd.DataFrame(known), called], axis=1))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The fold in which each sample was held out: repeat, fold, sample."""
        ids = self.study.y.index
        parts = [{"repeat": f.repeat, "fold": f.fold, "sample": ids[f.test]} for f in self.splits]
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The setting that each model chose in each fold."""
        return pd.DataFrame(
            self._key(n, f) | o.settings for n in self.entries for f, o in self.by_fold(n)
        )

    def differences(
        self, against: str | None = None, models: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Each model's score less that of `against` (by default the primary), paired by fold.

        Gives a 95% interval and `p`, and `p_holm`, adjusted for all the rows of the table.
        """
        against = self.model_name(against)
        asked = map(self.model_name, as_list(models) or self.entries)
        names = [name for name in dict.fromkeys(asked) if name != against]
        rows = [
            self.uncertainty.paired(self._scores(name) - self._scores(against)) for name in names
        ]
        table = pd.DataFrame(
            rows, pd.Index(names, name="model"), ["difference", "low", "high", "p"]
        )
        table.attrs["score"] = self.study.outcome.score.name
        return table.assign(p_holm=holm(table["p"]))

    @property
    def integration(self) -> pd.DataFrame:
        """Each way of integrating minus the best single source, chosen inside each training set."""
        self._need_sources()
        routes = [name for name in ROUTES if any(name in e.names for e in self.entries.values())]
        return self.differences("best_source", routes).set_axis(pd.Index(routes, name="model"))

    @property
    def kernel_model(self) -> str:
        """The first model that learns a weight for each source."""
        names = (name for e in self.entries.values() for name in e.names)
        return next((name for name in names if name in ("gp_mkl", "mkl")), "gp_mkl")

    @cached_property
    def sources(self) -> pd.DataFrame:
        """By source: its score alone, its weight in `kernel_model`, and the score lost without it.

        The first use refits that model once for each source left out.
        """
        self._need_sources()
        without = {name: self._without(name) for name in self.study.tables}
        reduced = self._run(without, "Sources")
        losses = [
            self.uncertainty.paired(self._scores(self.kernel_model) - reduced._scores(name))
            for name in without
        ]
        loss = pd.DataFrame(losses, list(without)).rename(columns={"difference": "loss"})
        weights = self._over_folds(self.kernel_model, "source_weights", "kernel weights")
        alone = {
            e.estimator.source: self._scores(n).mean()
            for n, e in self.entries.items()
            if e.role == "source"
        }
        table = pd.DataFrame({"alone": alone, "weight": weights.mean(), "weight_sd": weights.std()})
        table = table.join(loss.assign(p_holm=holm(loss["p"])))
        table.attrs["score"] = self.study.outcome.score.name
        return table.rename_axis("source")

    def weights(self, name: str | None = None) -> pd.DataFrame:
        """A model's kernel weights: a row for each fold, a column for each kernel."""
        return self._over_folds(name or self.kernel_model, "weights", "kernel weights")

    def selection(self, name: str = "lasso") -> pd.DataFrame:
        """For each feature ever kept: the share of folds that kept it, and its coefficient.

        A coefficient is per standard deviation, with its `sd` over folds. It points towards the
        positive class or, with more classes, the `class` for which it is largest in size. For a
        category, it is that of the named `level`: the second of two, or else the largest in size.
        """
        found = self._learned(name, "coefficients", "sparse coefficients")
        if found[0].columns.tolist() == self.study.classes[:1]:  # the class that is not positive
            found = [-coefficients for coefficients in found]
        table = pd.concat([coefficients.stack() for coefficients in found], axis=1).fillna(0.0)
        means = table.mean(axis=1)
        strongest = means.abs().groupby(level=0).idxmax()
        columns = {
            "frequency": (table != 0).groupby(level=0).any().mean(axis=1),
            "coefficient": strongest.map(means.get),
            "sd": strongest.map(table.std(axis=1).get),
        }
        if any(level for _, level, _ in strongest):
            columns["level"] = strongest.map(lambda key: key[1])
        if len(self.study.classes) > 2:
            columns["class"] = strongest.map(lambda key: str(key[2]))
        kept = pd.DataFrame(columns)
        order = np.lexsort([-kept["coefficient"].abs(), -kept["frequency"]])
        return kept.iloc[order].rename_axis("feature")

    def tuning(self, name: str | None = None) -> pd.DataFrame:
        """Every setting's inner score in every fold. `step` is the setting's place in the grid."""
        curves = self._learned(name, "tuning", "tuning curve")
        keys = [(fold.repeat, fold.fold) for fold in self.splits]
        return pd.concat(curves, keys=keys, names=["repeat", "fold", "step"]).reset_index()

    def importance(
        self,
        name: str | None = None,
        sets: Mapping[str, Sequence[str]] | None = None,
        repeats: int = 1,
    ) -> pd.DataFrame:
        """The score lost when a feature is shuffled among held-out samples, largest first.

        Gives the mean (`importance`), `sd`, `min` and `max` over the folds of the first `repeats`
        repeats, which are refitted. `sets` shuffles named sets of columns together, such as
        `study.blocks` or stretches of a chromosome: do so for correlated features, which cover
        for each other. Features that a fold's model dropped count as zero.
        """
        job = self._job(name)
        [X] = job.tables.values()
        sets = {column: [column] for column in X.columns} if sets is None else sets
        sets = {label: as_list(columns) for label, columns in sets.items()}
        if (
            len(sets) > MOST_SHUFFLED
            and self.outcomes[0][self.model_name(name)].coefficients is None
        ):
            raise InputError(
                f"Shuffling {len(sets):,} features one by one would take too long; the limit is "
                f"{MOST_SHUFFLED:,}. Shuffle them in `sets`, such as windows or pathways."
            )
        if absent := sorted({c for columns in sets.values() for c in columns} - set(X.columns)):
            raise unknown("column", absent[0], X.columns)
        folds = [fold for fold in self.splits if fold.repeat < repeats]
        tasks = [(fold, sets, self._compositions(X), self.design.seed) for fold in folds]
        losses = pd.DataFrame(run(importance_in_fold, job, tasks, self.n_jobs, "Importance"))
        table = pd.DataFrame(
            {
                "importance": losses.mean(),
                "sd": losses.std(),
                "min": losses.min(),
                "max": losses.max(),
            }
        )
        table.attrs["score"] = self.study.outcome.score.name
        return table.sort_values(
            "importance", ascending=False, kind="stable", key=lambda c: c.round(12)
        ).rename_axis("feature")

    def explain(self, name: str | None = None) -> pd.DataFrame:
        """For each feature: how it goes with the outcome, and how much a model relies on it.

        `effect` is the correlation of its ranks with the outcome, adjusted for the nuisance
        variables. It points to the positive class, a higher number or an earlier event, or else to
        the `class` named; for a category it is that of the `level` named. `p` tests it, and `q` is
        the false discovery rate. `importance` is the score that the model (by default the primary)
        loses in held-out samples when the feature is shuffled, together with those correlated
        with it; `sd` is over the folds of one repeat, and `cluster` the mean number shuffled.
        """
        job = self._job(name)
        if "features" not in job.tables:
            raise InputError(f"The baseline {name} sees no feature.")
        compositions = self._compositions(job.tables["features"])
        tasks = [(fold, compositions, self.design.seed) for fold in self.splits if not fold.repeat]
        folds = pd.concat(run(reliance_in_fold, job, tasks, self.n_jobs, "Importance"), axis=1)
        losses, sizes = folds["loss"], folds["size"]
        table = associations(self.study).assign(
            importance=losses.mean(axis=1), sd=losses.std(axis=1), cluster=sizes.mean(axis=1)
        )
        table.attrs["score"] = self.study.outcome.score.name
        return table

    def transfer(self, name: str | None = None) -> pd.DataFrame:
        """A model's score when trained on each batch (rows) and tested on each (columns).

        The diagonal is cross-validated. A batch too small to train on or to score gives NaN.
        """
        if self.study.batches is None:
            raise InputError("To test one batch on another, declare the study's `batch` column.")
        batches = sorted(self.study.batches.unique())
        tasks = [(self.design, batch) for batch in batches]
        rows = run(trained_in, self._job(name), tasks, self.n_jobs, "Batches")
        return pd.DataFrame(rows, batches).rename_axis(index="trained", columns="tested")

    def signal(self, resamples: int = 9999) -> Signal:
        """Test whether the features tell more about the outcome than the nuisance variables do.

        Those are the covariates, the batch, sequencing depth, and what is missing. The test fits
        none of the compared models. The score that comes with it is the primary model's, adjusted
        for the same variables.
        """
        if not isinstance(resamples, Integral) or resamples < 19:
            raise InputError(f"resamples must be a whole number from 19 up, not {resamples!r}.")
        if resamples not in self._signals:
            study, score = self.study, self.study.outcome.score
            names, confounders = (
                study.nuisance.variables.columns.tolist(),
                study.nuisance.confounded_with,
            )
            raw = scores = tuple(self.summary.loc[self.primary, ["score", "low", "high"]].tolist())
            if confounders:
                scores = (score.chance, score.lowest, 1.0)
            elif names:
                predictions = [(fold, found.prediction) for fold, found in self.by_fold()]
                scores = adjusted_score(study, predictions, self.uncertainty)
            p = 1.0 if confounders else signal_p(study, resamples, self.design.seed)
            self._signals[resamples] = Signal(
                p, names, confounders, *scores, raw[0], score.name, self.primary, resamples
            )
        return self._signals[resamples]

    @cached_property
    def added_value(self) -> pd.Series:
        """What the features add to the covariates, on the same folds.

        Gives the scores of the covariates `alone` and of both `together`, and their paired
        `difference`, with an interval and `p`. One model is fitted to both, since a more flexible
        one would gain from the covariates themselves: `gp_mkl`, or `ridge` in a very large study.
        """
        study = self.study
        if not study.covariates:
            raise InputError("Declare the study's `covariates`, to see what the features add.")
        name = "gp_mkl" if len(study.y) <= MOST_SAMPLES else "ridge"
        build = partial(
            MODELS[name].variants[study.outcome.kind].build, random_state=self.design.seed
        )
        blocks = study.blocks | {"(covariates)": [f"covariate {c}" for c in study.covariates]}
        both = build(blocks=blocks, kinds=study.kinds | {"(covariates)": "clinical"})
        entries = {
            "alone": Entry(build(kinds="clinical"), table="covariates"),
            "together": Entry(both, table="both"),
        }
        alone, together = map(self._run(entries, "Covariates")._scores, entries)
        means = {"alone": alone.mean(), "together": together.mean()}
        return pd.Series(means | self.uncertainty.paired(together - alone), name=name)

    @cached_property
    def batch_left_out(self) -> "Comparison | None":
        """The primary model with each batch held out in turn; None if too few can be scored."""
        design = replace(self.design, repeats=1, leave_one_batch_out=True)
        try:
            by_batch = replace(self, design=design, splits=design.splits(self.study.outcome))
        except InputError:
            return None
        return by_batch._run({self.primary: self.entries[self.primary]}, "Batches")

    def headline(self) -> str:
        """The verdict of `signal`, and whatever else would change its reading."""
        sentences = [repr(self.signal())]
        if not self.signal().confounded_with:
            if self.study.covariates:
                added = self.added_value
                sentences.append(
                    f"The covariates alone score {added['alone']:.2f}, and with the features "
                    f"{added['together']:.2f} (difference {added['low']:+.2f} to "
                    f"{added['high']:+.2f})."
                )
            if not self.design.leave_one_batch_out and (by_batch := self.batch_left_out):
                score = by_batch._scores(self.primary).mean()
                sentences.append(f"With each batch left out in turn, it scores {score:.2f}.")
        return " ".join(sentences + self.study.nuisance.remarks())

    def permutation_test(
        self, name: str | None = None, permutations: int = 99
    ) -> shuffling.PermutationTest:
        """Rerun the first repeat, tuning and all, on labels shuffled as the design allows."""
        if permutations < 1:
            raise InputError("A permutation test needs at least one permutation.")
        tasks = [(self.design, number) for number in range(permutations)]
        null = np.array(
            run(shuffling.permuted_score, self._job(name), tasks, self.n_jobs, "Permutations")
        )
        observed = float(self._scores(name)[[fold.repeat == 0 for fold in self.splits]].mean())
        p = (1 + int(np.sum(null >= observed - 1e-12))) / (1 + permutations)
        return shuffling.PermutationTest(observed, null, p, self.study.outcome.score.name)

    def refit(self, name: str | None = None) -> Predictor:
        """Tune and fit a model (by default the primary) on all samples, to predict new ones."""
        return Predictor(self.study, self.entries[self.model_name(name)])

    def by_fold(self, name: str | None = None) -> list[tuple[Fold, FoldResult]]:
        """Pair each fold with one model's result in it."""
        name = self.model_name(name)
        return [(fold, found[name]) for fold, found in zip(self.splits, self.outcomes, strict=True)]

    @cached_property
    def codes(self) -> np.ndarray:
        """Each sample's class, as its place in `study.classes`."""
        return pd.Index(self.study.classes).get_indexer(self.study.y)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """The method behind every interval, for use on other per-fold values."""
        outcome = self.study.outcome
        overlap = sum(len(f.test) for f in self.splits) / sum(len(f.train) for f in self.splits)
        count = sum(fold.repeat == 0 for fold in self.splits)
        return Uncertainty(count, overlap, *outcome.units(self.study.groups), outcome.score)

    @property
    def caption(self) -> str:
        """What was predicted, and on which folds."""
        study, design = self.study, self.design
        splits = f"{design.repeats} x {design.folds} folds"
        if design.leave_one_batch_out and study.batches is not None:
            splits = f"{len(self.splits)} of {study.batches.nunique()} batches held out in turn"
        grouping = f", grouped by {study.grouping}" if study.grouping else ""
        question = f"{study.target}: {study.outcome.describe()}"
        return f"{question}; {len(study.y):,} samples; {splits}{grouping}"

    def _shown(self) -> dict[str, pd.DataFrame]:
        short = {"average_precision": "avg precision", "balanced_accuracy": "bal accuracy"}
        score = self.study.outcome.score.name
        heading = f"{self.caption}. Score is {score}, unadjusted, with a 95% interval."
        shown = {heading: self.summary.rename(columns=short)}
        if any(entry.role == "source" for entry in self.entries.values()):
            title = f"{score} less that of the best single source, chosen inside the folds."
            shown[title] = self.integration
        return {title: (table.round(3) + 0.0).rename_axis(None) for title, table in shown.items()}

    def __repr__(self) -> str:
        tables = (f"{title}\n{table.to_string()}" for title, table in self._shown().items())
        return "\n\n".join([fill(self.headline(), 100), *tables])

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{escape(t)}</p>{table.to_html(border=0)}" for t, table in self._shown().items()
        ]
        parts.insert(0, f"<p>{escape(self.headline())}</p>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def model_name(self, name: str | None) -> str:
        """Return the name as this comparison spells it; None means the primary model."""
        return self.primary if name is None else entry_name(name, self.entries)

    def _run(self, entries: dict[str, Entry], label: str) -> "Comparison":
        """Score other models on the same folds."""
        tasks = [(fold,) for fold in self.splits]
        outcomes = run(run_fold, Job.of(self.study, entries), tasks, self.n_jobs, label)
        return replace(self, entries=entries, outcomes=outcomes)

    def _compositions(self, X: pd.DataFrame) -> list[list[str]]:
        """List the columns of each table of abundances that `X` holds."""
        blocks, kinds = self.study.blocks, self.study.kinds
        return [taxa for n, taxa in blocks.items() if kinds[n] == "abundance" and taxa[0] in X]

    def _job(self, name: str | None) -> Job:
        return Job.of(self.study, {self.model_name(name): self.entries[self.model_name(name)]})

    def _key(self, name: str, fold: Fold) -> dict:
        return {"model": name, "repeat": fold.repeat, "fold": fold.fold}

    def _scores(self, name: str | None) -> np.ndarray:
        """Score each fold afresh, since a user may have sorted or edited the table `scores`."""
        outcome = self.study.outcome
        return np.array([fold_score(outcome, f, r.prediction) for f, r in self.by_fold(name)])

    def _learned(self, name: str | None, what: str, described: str) -> list:
        found = [getattr(result, what) for _, result in self.by_fold(name)]
        if found[0] is None:
            raise InputError(f"Model {self.model_name(name)} has no {described}.")
        return found

    def _over_folds(self, name: str, what: str, described: str) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples([f[:2] for f in self.splits], names=["repeat", "fold"])
        return pd.DataFrame(self._learned(name, what, described)).fillna(0.0).set_axis(index)

    def _need_sources(self) -> None:
        if not any(entry.role == "source" for entry in self.entries.values()):
            raise InputError("This needs a study with several tables, and integration=True.")

    def _without(self, source: str) -> Entry:
        model = clone(self.entries[self.kernel_model].estimator)
        for name, value in model.get_params().items():
            if isinstance(value, Mapping):
                model.set_params(**{name: {k: v for k, v in value.items() if k != source}})
        return Entry(model)
