"""Kernels built from sources: prepared, centred and scaled on training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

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


RECIPES = {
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
        self.function, self.preparation = self.recipe.function, source.preparation(self.scaled)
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
        self._place(gram, present, out)

    def against_training(self, source: Source, out: np.ndarray) -> None:
        """Write the kernel between new rows and the training rows into `out`."""
        present = source.present
        if present.any() and len(self.train):
            new = self.preparation.apply(source.values[_selector(present)])
            self._place(np.asarray(self.function(new, self.train), dtype=float), present, out)

    def _place(self, gram: np.ndarray, present: np.ndarray, out: np.ndarray) -> None:
        scaled = kernels.centre_on(gram, self.means, out if gram.shape == out.shape else None)
        scaled *= 1 / self.variance
        if scaled is not out:
            out[np.ix_(present, np.arange(out.shape[1])[self.columns])] = scaled


def _selector(present: np.ndarray) -> np.ndarray | slice:
    return slice(None) if present.all() else present  # a slice takes a view, not a copy


class SourceKernels:
    """One or more kernels for each source."""

    def __init__(self, sources: list[Source], choice: Kernels) -> None:
        if isinstance(choice, Mapping):
            names = [source.name for source in sources]
            chosen = {look_up(name, names, "source"): k for name, k in choice.items()}
        else:
            chosen = {} if choice is None else {source.name: choice for source in sources}
        self.members: list[SourceKernel] = []
        labels = []
        for source in sources:
            wanted = chosen.get(source.name, DEFAULTS[source.kind])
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
        self.size = len(sources[0].values)
        grams = np.zeros((len(self.members), self.size, self.size))
        for member, gram in zip(self.members, grams, strict=True):
            member.learn(*named[member.source], codes, gram)
        return gram_matrices.Dense(grams)

    def scores(self, sources: list[Source], weights: np.ndarray, dual: np.ndarray) -> np.ndarray:
        """Score new rows for several SVMs, each a row of `weights` and a row of `dual`."""
        named = {source.name: source for source in sources}
        scores = np.zeros((len(sources[0].values), len(dual)))
        for member, weight in zip(self.members, weights.T, strict=True):
            if weight.any():
                gram = np.zeros((len(scores), self.size))
                member.against_training(named[member.source], gram)
                scores += gram @ dual.T * weight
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
