"""Kernels built from sources: prepared, centred and scaled on training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mlkit import kernels
from mlkit.errors import InputError
from mlkit.models.features import Features
from mlkit.models.sources import Source
from mlkit.names import distinct_names, look_up
from mlkit.solvers import gram_matrices

Kernel = str | Callable[[np.ndarray, np.ndarray], np.ndarray]
Kernels = Kernel | Sequence[Kernel] | Mapping[str, Kernel | Sequence[Kernel]] | None


@dataclass(frozen=True)
class Recipe:
    """A kernel function, and what it needs. With a `kind`, it takes that kind's values unscaled."""

    function: Callable[..., np.ndarray]
    kind: str | None = None
    uses_labels: bool = False


def _on_views(new: np.ndarray, train: np.ndarray, views: int) -> np.ndarray:
    """Sum an RBF kernel with gamma = 1 / 8p on each view, a run of p standardised columns."""
    trains = np.split(train, views, axis=1)
    news = trains if new is train else np.split(new, views, axis=1)
    gamma = views / (8 * train.shape[1])
    return np.sum([kernels.rbf(a, b, gamma) for a, b in zip(news, trains, strict=True)], axis=0)


RECIPES = {
    "views": Recipe(_on_views),
    "linear": Recipe(kernels.linear),
    "polynomial": Recipe(kernels.polynomial),
    "rbf": Recipe(kernels.rbf),
    "wide_rbf": Recipe(kernels.wide_rbf),
    "aitchison": Recipe(kernels.aitchison, "abundance"),
    "bray_curtis": Recipe(kernels.bray_curtis, "abundance"),
    "jaccard": Recipe(kernels.jaccard, "abundance"),
    "microbiome": Recipe(kernels.microbiome, "abundance", uses_labels=True),
    "ibs": Recipe(kernels.ibs, "genotype"),
    "clinical": Recipe(kernels.clinical, "clinical"),
}
DEFAULTS = {
    "abundance": "microbiome",
    "genotype": "ibs",
    "continuous": "wide_rbf",
    "counts": "wide_rbf",
    "clinical": "clinical",
}


class SourceKernel:
    """One kernel on one source. A sample that lacks the source sits at the training mean."""

    def __init__(self, source: Source, kernel: Kernel) -> None:
        self.source = source.name
        plain = getattr(kernel, "func", kernel)  # see through functools.partial
        known = {recipe.function: name for name, recipe in RECIPES.items()}
        if callable(kernel):
            self.name = getattr(plain, "__name__", "custom").strip("<>")
            self.trusted = kernel in known
            self.recipe = (
                replace(RECIPES[known[plain]], function=kernel)
                if plain in known
                else Recipe(kernel)
            )
            self.scaled = plain in known and self.recipe.kind is None
        else:
            self.name, self.trusted = look_up(kernel, RECIPES, "kernel"), True
            self.recipe = RECIPES[self.name]
            self.scaled = self.recipe.kind is None
        self.views = 0 if self.name != "views" else 3 if source.kind == "abundance" else 1
        if self.recipe.kind not in (None, "clinical", source.kind):
            raise InputError(
                f"Kernel {self.name} is for {self.recipe.kind} tables, but source {source.name} is "
                f"{source.kind}. Choose another kernel, or declare the source's kind in `kinds`."
            )

    def learn(self, source: Source, teacher: Source, codes: np.ndarray, out: np.ndarray) -> None:
        """Fit to the training rows, and write their centred, scaled kernel into `out`.

        A kernel that uses labels takes them, as `codes`, from the rows of `teacher`.
        """
        present = source.present
        self.columns = _selector(present)
        if not present.any():
            self.train = source.values[:0]
            return
        self.function = self.recipe.function
        self.preparation = source.preparation(self.scaled, views=bool(self.views))
        if self.views:
            self.function = partial(self.function, views=self.views)
        if self.recipe.kind == "clinical":
            self.function = partial(self.function, categorical=source.categorical)
            self.preparation.steps = []
        self.train = self.preparation.learn(source.values[self.columns])
        if self.recipe.uses_labels:
            taught = teacher.present
            labelled = (
                self.train if teacher is source else self.preparation.apply(teacher.values[taught])
            )
            self.function = kernels.Microbiome(self.train, codes[taught], labelled)
        gram = np.asarray(self.function(self.train, self.train), dtype=float)
        if not self.trusted:
            kernels.check(gram, f"{self.name} on source {self.source}")
        self.means, self.variance = gram.mean(axis=0), kernels.variance(gram)
        scaled = kernels.centre_on(gram, self.means, out if present.all() else None)
        scaled *= 1 / self.variance
        if scaled is not out:
            out[np.ix_(present, present)] = scaled

    def features(self, source: Source, new: bool = False) -> np.ndarray:
        """Return the views of the training rows or `new` ones; zeros where one has none."""
        present = source.present
        if not (self.views and present.any() and len(self.train)):
            return np.zeros((len(present), self.train.shape[1] if self.views else 1))
        prepared = self.preparation.apply(source.values[_selector(present)]) if new else self.train
        if present.all():
            return prepared
        padded = np.zeros((len(present), prepared.shape[1]), dtype=prepared.dtype)
        padded[present] = prepared
        return padded

    def scores(self, source: Source, dual: np.ndarray, views: np.ndarray | None) -> np.ndarray:
        """Return the centred, scaled kernel of new rows with the training rows, times `dual.T`.

        `views` are the new rows' `features`, if those are at hand.
        """
        present = source.present
        scores = np.zeros((len(present), len(dual)))
        if present.any() and len(self.train):
            rows, is_prepared = _selector(present), views is not None and self.views
            new = views[rows] if is_prepared else self.preparation.apply(source.values[rows])  # type: ignore[index]
            weights = dual.T[self.columns]
            weights = weights - weights.mean(axis=0)  # which centres each row of the kernel
            if self.function is kernels.ibs:
                products = kernels.ibs_times(new, self.train, weights)
            else:
                products = np.asarray(self.function(new, self.train), dtype=float) @ weights
            scores[rows] = (products - self.means @ weights) / self.variance
        return scores


def _selector(present: np.ndarray) -> np.ndarray | slice:
    return slice(None) if present.all() else present  # a slice takes a view, not a copy


class SourceKernels:
    """One or more kernels for each source."""

    def __init__(self, sources: list[Source], choice: Kernels, default: str | None = None) -> None:
        if isinstance(choice, Mapping):
            names = [source.name for source in sources]
            chosen = {look_up(name, names, "source"): k for name, k in choice.items()}
        else:
            chosen = {} if choice is None else {source.name: choice for source in sources}
        self.members: list[SourceKernel] = []
        labels = []
        for source in sources:
            wanted = chosen.get(source.name, default or DEFAULTS[source.kind])
            listed = [wanted] if isinstance(wanted, str) or callable(wanted) else list(wanted)
            if not listed:
                raise InputError(f"Source {source.name} has an empty list of kernels.")
            members = [SourceKernel(source, kernel) for kernel in listed]
            labels += [source.name + (f":{m.name}" if len(members) > 1 else "") for m in members]
            self.members += members
        self.names = distinct_names(labels)
        self.owners = [member.source for member in self.members]
        self.uses_labels = any(member.recipe.uses_labels for member in self.members)

    def learn(
        self, sources: list[Source], codes: np.ndarray, teachers: list[Source] | None = None
    ) -> gram_matrices.Dense:
        """Fit every kernel, and return the Gram matrices. `codes` label `teachers`, if given."""
        named = {s.name: (s, t) for s, t in zip(sources, teachers or sources, strict=True)}
        size = len(sources[0].values)
        grams = np.zeros((len(self.members), size, size))
        for member, gram in zip(self.members, grams, strict=True):
            member.learn(*named[member.source], codes, gram)
        return gram_matrices.Dense(grams)

    def scores(
        self, sources: list[Source], weights: np.ndarray, dual: np.ndarray, views: Any = None
    ) -> np.ndarray:
        """Score new rows for several models, each a row of `weights` and a row of `dual`."""
        named, views = (
            {source.name: source for source in sources},
            views or [None] * len(self.names),
        )
        scores = np.zeros((len(sources[0].values), len(dual)))
        for member, weight, prepared in zip(self.members, weights.T, views, strict=True):
            if weight.any():
                scores += member.scores(named[member.source], dual, prepared) * weight
        return scores


class FeatureKernels:
    """One linear kernel for each feature that its source's preparation keeps."""

    uses_labels = False

    def learn(self, sources: list[Source], codes: np.ndarray) -> gram_matrices.GramMatrices:
        self.features = Features(sources)
        features = self.features.learn(sources).astype(float, copy=False)
        names, owners = self.features.names, self.features.owners
        starts = np.flatnonzero(
            np.r_[True, (names[1:] != names[:-1]) | (owners[1:] != owners[:-1])]
        )
        self.names, self.owners = names[starts].tolist(), owners[starts].tolist()
        sizes = np.diff(starts, append=len(names))  # a category has a column for each level
        variances = np.add.reduceat(features.var(axis=0), starts)
        self.scale = np.repeat(np.sqrt(np.where(variances > 0, variances, np.inf)), sizes)
        self.grams = gram_matrices.Factored(features / self.scale, starts)
        return self.grams

    def scores(self, sources: list[Source], weights: np.ndarray, dual: np.ndarray) -> np.ndarray:
        slopes = dual @ self.grams.features * [self.grams.by_column(row) for row in weights]
        return self.features.apply(sources) / self.scale @ slopes.T


def single_features(sources: list[Source]) -> list[Source]:
    """Make a source of each feature, for kernels other than the linear one."""
    if any(source.kind == "abundance" for source in sources):
        raise InputError(
            "One taxon has no log-ratio of its own. Use the linear kernel for each feature, or put "
            "mlkit.preprocessing.LogRatio before the model in a Pipeline."
        )
    return [
        Source(str(name), s.kind, s.features[[j]], s.categorical[[j]], s.values[:, [j]])
        for s in sources
        for j, name in enumerate(s.features)
    ]
