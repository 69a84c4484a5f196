"""Feature tables and sample metadata, joined by ID, with a question to answer."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some, unknown
from mlkit.names import as_list, as_text, look_up
from mlkit.outcomes import declared
from mlkit.study import annotation, cleaning, identifiers, joining
from mlkit.study.kinds import undeclared_kind
from mlkit.study.leaks import refuse_copies
from mlkit.study.nuisance import Nuisance
from mlkit.study.related import joined_groups, related_pairs


class Study:
    """Feature tables and sample metadata, joined by sample ID and sorted by it.

    Parameters
    ----------
    tables : dict of DataFrame
        One table per source, with samples in rows, indexed by sample ID.
    metadata : DataFrame
        One row per sample, indexed by sample ID.
    target : str
        The metadata column to predict.
    group : str or None
        The column that names each sample's subject, family or cage. A group is never split
        between training and testing. None declares that the samples are independent.
    positive : label, optional
        The class that counts as a case, which is required with two classes; or the value of
        `event` that means that it happened, unless that is plain, as 1, true and "dead" are.
    outcome : {"classes", "numeric", "survival"}, optional
        Needed only if the target has a few distinct numbers, which could be either of the first
        two.
    event : str, optional
        The column that says whether each `target` is the time of an event, or is censored.
    horizon : float, optional
        The time by which the risk of the event is stated. By default, the median time.
    kinds : dict or str, optional
        Each table's kind: "abundance", "counts", "genotype", "continuous" or "clinical". The
        default is "continuous", unless the values are whole numbers: see the notes that it leaves.
    classes : list, optional
        Keep only these classes.
    covariates : list of str, optional
        Metadata columns to adjust for. They get a baseline model of their own.
    batch : str, optional
        The column that names each sample's run, centre or country.
    missing : list, optional
        Your own words or numbers for a missing value. Without it, -9, -99, -999 and -9999 count
        as missing where they lie far below every other value.
    incomplete : {"drop", "keep"}
        What to do with a sample that some table lacks. Kept samples get empty rows.
    split_related : bool
        Copies, near copies and first-degree relatives are found from the features and kept in one
        fold, and a column that plainly names subjects must be the `group`. Set this to turn both
        off, if you mean to predict new samples of known subjects or families.
    title : str, optional
    features : dict of DataFrame, optional
        What is known of each table's features, such as taxonomy or position, indexed by feature.
    notes : list of str, optional
        Remarks to show with the study.

    Attributes
    ----------
    y, batches : Series
        The labels as typed; batches as text, or None if not declared.
    classes : list
        The labels, sorted, with `positive` last. Empty for other outcomes.
    outcome : Outcome
        What is predicted, with its `kind` and `score`.
    excluded : DataFrame
        The `reason` for each sample left out, indexed by sample ID.

    Examples
    --------
    >>> genes = pd.DataFrame({"ESR1": [0.1, 2.3, 1.9]}, index=["a", "b", "c"])
    >>> samples = pd.DataFrame({"status": ["Case ", "control", "NA"]}, index=["b", "a", "c"])
    >>> study = Study({"genes": genes}, samples, target="status", positive="case", group=None)
    >>> study.y.to_dict(), study.excluded["reason"].to_dict()
    ({'a': 'control', 'b': 'Case'}, {'c': 'no value for status'})
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        metadata: pd.DataFrame,
        target: str,
        *,
        group: str | None,
        positive: Any = None,
        outcome: str | None = None,
        event: str | None = None,
        horizon: float | None = None,
        kinds: Mapping[str, str] | str | None = None,
        classes: Sequence | None = None,
        covariates: Sequence[str] | None = None,
        batch: str | None = None,
        missing: Sequence | None = None,
        incomplete: str = "drop",
        split_related: bool = False,
        title: str = "",
        features: Mapping[str, pd.DataFrame] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if not isinstance(tables, Mapping) or not tables:
            raise InputError('Give the tables by name, as in tables={"otu": counts}.')
        self.title, self.notes, self.features = title, list(notes), dict(features or {})
        self.split_related = split_related
        self.incomplete = look_up(incomplete, ["drop", "keep"], "choice for incomplete")
        self.kinds: dict[str, str] = {name: _kind_in_file(tables[name]) for name in sorted(tables)}
        kinds = dict.fromkeys(tables, kinds) if isinstance(kinds, str) else kinds
        for name, kind in (kinds or {}).items():
            name = look_up(name, tables, "table")
            self.kinds[name] = look_up(kind, cleaning.KINDS, "kind")

        metadata = joining.metadata_to_match(metadata, tables.values())
        metadata = cleaning.with_text_ids(metadata, "the metadata")
        covariates = as_list(covariates)
        self.target = look_up(target, metadata, "metadata column")
        self.group = look_up(group, metadata, "metadata column") if group else None
        self.event = look_up(event, metadata, "metadata column") if event else None
        self.horizon = horizon
        self.batch = look_up(batch, metadata, "metadata column") if batch else None
        self.covariates = [look_up(name, metadata, "metadata column") for name in covariates]
        self.missing = None if missing is None else as_list(missing)
        metadata = self._without_missing(metadata)
        self._all_metadata, self._kept_classes = metadata, classes
        self._identifiers: dict[str, pd.Series] = {}
        self._all_tables = {name: self._cleaned(name, tables[name]) for name in self.kinds}
        self._measured = {
            name: joining.measured(table, self.kinds[name])
            for name, table in self._all_tables.items()
        }

        labels = cleaning.as_labels(metadata[self.target])
        self.excluded = self._exclusions(labels, classes)
        ids = metadata.index.difference(self.excluded.index).rename("sample")
        if ids.empty:
            raise InputError(f"No sample is left: {some(self.excluded['reason'].unique())}.")
        self.tables = {
            name: joining.rows(table, self._measured[name], ids)
            for name, table in self._all_tables.items()
        }
        self.metadata = metadata.loc[ids]
        self.y = labels.loc[ids].infer_objects()
        self.batches = self._design_column(self.batch)
        events = (
            cleaning.as_labels(self.metadata[self.event]).infer_objects() if self.event else None
        )
        asked = outcome or ("classes" if classes is not None else None)
        self.outcome, self.positive = declared(self.y, asked, positive, events, horizon)
        self.classes = np.asarray(getattr(self.outcome, "classes", [])).tolist()
        self.y = self.y if self.classes else pd.to_numeric(self.y).astype(float)
        for answer in [self.y] if events is None else [self.y, events]:
            for name, table in self.tables.items():
                refuse_copies(answer, table, f"table {name}")
            refuse_copies(answer, self.metadata[self.covariates], "the covariates")
        covariate_table = cleaning.as_table(
            self.metadata[self.covariates], "clinical", "the covariates"
        )
        if names := identifiers.identifying(covariate_table, self._design_column(self.group), True):
            raise InputError(
                f"The covariate {some(names)} identifies samples or groups, or holds free text. "
                "Remove it from `covariates`; a subject is the `group`, and a centre the `batch`."
            )

    @cached_property
    def related(self) -> pd.DataFrame:
        """The copies, near copies and first-degree relatives that `group` does not join already.

        Each row has a `sample`, the `other` one, and the `table` that showed them to be related.
        """
        ids, named = self.y.index, self._design_column(self.group)
        units = ids.to_numpy() if named is None else named.to_numpy()
        found = []
        for name, table in {} if self.split_related else self.tables.items():
            pairs = np.unique(np.sort(related_pairs(table, self.kinds[name])), axis=0)
            apart = pairs[units[pairs[:, 0]] != units[pairs[:, 1]]]
            found += [(*pair, name) for pair in ids.to_numpy()[apart]]
        listed = pd.DataFrame(found, columns=["sample", "other", "table"])
        return listed.drop_duplicates(["sample", "other"], ignore_index=True)

    @cached_property
    def groups(self) -> pd.Series | None:
        """What no split may divide: the `group` as text, merged wherever samples are `related`.

        None if the samples are independent.
        """
        named = self._design_column(self.group)
        if self.related.empty:
            return named
        units = self.y.index.to_series(name="related samples") if named is None else named
        pairs = [self.y.index.get_indexer(self.related[side]) for side in ("sample", "other")]
        return joined_groups(units, np.column_stack(pairs))

    @cached_property
    def nuisance(self) -> Nuisance:
        """The nuisance `variables`: covariates, batch, sequencing depth, and what is missing."""
        return Nuisance(self)

    def refuse_undeclared_subject(self) -> None:
        """Stop if a column plainly names subjects whose samples the folds would divide."""
        known = [self.target, self.event, self.group, self.batch]
        columns = self.metadata.drop(columns=[name for name in known if name])
        columns = columns.assign(**self._identifiers)
        found = (
            None
            if self.split_related
            else identifiers.undeclared_subject(columns, self.y, self.groups)
        )
        if found is not None:
            raise InputError(
                f"The {len(found):,} samples have {found.nunique():,} values of {found.name}, "
                "which seems to name their subjects. A model would recognise a subject that it "
                f'was trained on. Set group = "{found.name}" (a column of the metadata) or, if you '
                "mean to predict new samples of known subjects, set split_related to true."
            )

    @cached_property
    def blocks(self) -> dict[str, list[str]]:
        """Each table's columns in `X`.

        With several tables they are named `table:feature`.
        """
        prefix = "{}:" if len(self.tables) > 1 else ""
        return {
            name: [prefix.format(name) + feature for feature in table.columns.tolist()]
            for name, table in self.tables.items()
        }

    @cached_property
    def X(self) -> pd.DataFrame:
        """All tables side by side."""
        return joining.side_by_side(self.tables, prefixed=len(self.tables) > 1)

    def with_target(
        self,
        target: str | pd.Series,
        positive: Any = None,
        classes: Sequence | None = None,
        **outcome: Any,
    ) -> "Study":
        """Ask another question of the same samples, including those the last question left out.

        `target` is a metadata column, or a named Series indexed by sample ID. With more than two
        classes, `positive` sets that class against the rest. `outcome`, `event` and `horizon` are
        as for a new study.

        >>> import mlkit
        >>> mlkit.datasets.load("breast").with_target("subtype", positive="Her2").positive
        'Her2'
        """
        metadata = self._all_metadata
        if isinstance(target, pd.Series):
            column = cleaning.with_text_ids(target.to_frame(target.name or "target"), "the target")
            target = column.columns[0]
            metadata = metadata.assign(**{target: column[target]})
        target = look_up(target, metadata, "metadata column")
        labels = cleaning.as_labels(metadata[target])
        if (
            positive is not None
            and classes is None
            and labels.nunique() > 2
            and "event" not in outcome
        ):
            positive = look_up(positive, labels.dropna().unique(), f"class of {target}")
            positive = as_text(positive)
            labels = labels.map(as_text, na_action="ignore")
            target = f"{target} ({positive} or not)"
            other = labels.notna() & (labels != positive)
            metadata = metadata.assign(**{target: labels.mask(other, f"not {positive}")})
        return self.replace(
            metadata=metadata,
            target=target,
            positive=positive,
            classes=classes,
            covariates=[name for name in self.covariates if name != target],
            batch=None if self.batch == target else self.batch,
            **dict.fromkeys(["outcome", "event", "horizon"]) | outcome,
        )

    def replace(self, **changes: Any) -> "Study":
        """Return the study made with some arguments changed, as in `replace(incomplete="keep")`."""
        names = "target event horizon group positive covariates batch incomplete split_related"
        arguments = {name: getattr(self, name) for name in [*names.split(), "title", "notes"]}
        tables = changes.get("tables", self._all_tables)
        arguments |= {
            "tables": tables,
            "missing": self.missing,
            "metadata": self._all_metadata,
            "classes": self._kept_classes,
            "outcome": None if changes.keys() & {"target", "event"} else self.outcome.kind,
            "kinds": {name: kind for name, kind in self.kinds.items() if name in tables},
            "features": {name: known for name, known in self.features.items() if name in tables},
        }
        study = Study(**arguments | changes)
        if "tables" not in changes:
            study._identifiers = self._identifiers
        return study

    def split_table(self, table: str, sources: Mapping[str, Sequence[str]]) -> "Study":
        """Replace one table by several sources, such as pathways or chromosomes.

        `sources` maps each new name to its features. Sources may overlap.
        """
        table = look_up(table, self.tables, "table")
        whole = self._all_tables[table]
        sources = {name: as_list(wanted) for name, wanted in sources.items()}
        for wanted in sources.values():
            for feature in pd.Index(wanted).difference(whole.columns)[:1]:
                raise unknown(f"feature in {table} called", feature, whole.columns)
        others = {name: rest for name, rest in self._all_tables.items() if name != table}
        parts = {str(name): whole[list(wanted)] for name, wanted in sources.items()}
        if clash := others.keys() & parts.keys():
            raise InputError(f"The study already has a table called {some(clash)}.")
        kinds = {name: self.kinds[name] for name in others}
        return self.replace(
            tables=others | parts, kinds=kinds | dict.fromkeys(parts, self.kinds[table])
        )

    @property
    def has_tables(self) -> pd.DataFrame:
        """Whether each sample has each table."""
        ids = self.y.index
        return pd.DataFrame({name: ids.isin(i) for name, i in self._measured.items()}, ids)

    @property
    def overlap(self) -> pd.DataFrame:
        """Count the labelled samples of each class by the tables they have, kept or not."""
        everyone = self.replace(incomplete="keep")
        labels, has = everyone.y, everyone.has_tables
        pattern = [" + ".join(has.columns[row]) for row in has.to_numpy()]
        return pd.crosstab(pd.Series(pattern, labels.index, name="tables"), labels)

    @property
    def grouping(self) -> str:
        """What the `groups` are made by, in words; empty if the samples are independent."""
        return " and ".join(filter(None, [self.group, "relatedness" * bool(len(self.related))]))

    def describe(self) -> dict[str, str]:
        """Return the lines of the study's summary, by heading."""
        grouping = "independent"
        if self.groups is not None:
            grouping = f"in {self.groups.nunique():,} groups by {self.grouping}"
        lines = {"Samples": f"{len(self.y):,}, {grouping}"}
        if len(self.related):
            lines["Related"] = (
                f"{len(self.related):,} pairs of copies or close relatives, each kept in one fold"
            )
        lines["Target"] = f"{self.target}: {self.outcome.describe()}"
        for name, table in self.tables.items():
            missing = int(table.isna().to_numpy().sum())
            gaps = f", {missing:,} values missing" if missing else ""
            lines[f"Table {name}"] = f"{table.shape[1]:,} features, {self.kinds[name]}{gaps}"
        if self.covariates:
            lines["Covariates"] = some(self.covariates, 12)
        if self.batches is not None:
            lines["Batch"] = f"{self.batch}: {some(sorted(self.batches.unique()))}"
        if len(self.excluded):
            reasons = self.excluded.groupby("reason").size()
            lines["Left out"] = "; ".join(f"{n:,} ({reason})" for reason, n in reasons.items())
        if self.notes:
            lines["Notes"] = " ".join(self.notes)
        return lines

    def __repr__(self) -> str:
        lines = [f"  {heading}: {text}" for heading, text in self.describe().items()]
        return "\n".join([self.title or "Study", *lines])

    def _repr_html_(self) -> str:
        row = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        rows = "".join(row.format(*map(escape, line)) for line in self.describe().items())
        title = f"<strong>{escape(self.title or 'Study')}</strong>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}<table>{rows}</table></div>'

    def _without_missing(self, metadata: pd.DataFrame) -> pd.DataFrame:
        """Empty the cells that hold the `missing` words or, without those, a code such as -999."""
        if self.missing is not None:
            return cleaning.without_words(metadata, self.missing)
        used = list(dict.fromkeys(filter(None, [self.target, self.event, *self.covariates])))
        emptied, remarks = cleaning.without_codes(metadata[used], by_column=True)
        self.notes += [f"In the metadata, {remark}" for remark in remarks]
        metadata[used] = emptied
        return metadata

    def _cleaned(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with samples in rows, distinct features and the types of its kind."""
        where, metadata = f"table {name}", self._all_metadata
        turned, known, remarks = joining.samples_in_rows(table, metadata.index, where)
        turned = cleaning.without_words(turned, self.missing)
        columns = [self.target, self.event, self.group, self.batch, *self.covariates]
        design = [column for column in columns if column]
        turned, kept, aside = annotation.features_only(turned, self.kinds[name], metadata, design)
        known, remarks = known[kept], remarks + aside
        if not self.kinds[name] and annotation.are_taxa(turned.columns, known):
            self.kinds[name] = "abundance"
        if self.kinds[name] == "abundance":
            ranked, lineages = annotation.one_rank(turned, None)
            if lineages is not None and len(lineages) < turned.shape[1]:
                remarks += annotation.rank_note(lineages, turned.shape[1])
                turned, known = ranked, known.iloc[lineages.index].assign(taxonomy=lineages.array)
        names, renamed = cleaning.feature_names(turned.columns)
        if known.size:
            self.features.setdefault(name, known.set_axis(names))
        turned, kind = turned.set_axis(names, axis=1), self.kinds[name]
        groups = self._all_metadata[self.group] if self.group else None
        if dropped := identifiers.identifying(turned, groups, categories=kind == "clinical"):
            remarks.append(f"{some(dropped)} was left out: it names samples, or holds free text.")
            self._identifiers |= {c: turned[c] for c in dropped if c not in self._all_metadata}
            turned = turned.drop(columns=dropped)
        if turned.columns.empty:
            raise InputError(f"There is no feature in {where}. {' '.join(remarks)}")
        cleaned = cleaning.as_table(turned, kind or "continuous", where)
        if self.missing is None and kind in ("", "continuous", "clinical"):
            cleaned, coded = cleaning.without_codes(cleaned, by_column=kind == "clinical")
            remarks += coded
        if not kind:
            self.kinds[name], remark = undeclared_kind(cleaned, where)
            remarks += filter(None, [remark])
        if self.kinds[name] == "abundance" and (gaps := cleaned.isna()).any(axis=None):
            unseen = gaps.mask(gaps.all(axis=1), False, axis=0).astype(bool)
            cleaned = cleaned.mask(unseen, 0.0)
            remarks += ["empty cells were read as zero: a taxon not seen."] * bool(
                unseen.any(axis=None)
            )
        notes = [f"In {where}, {remark}" for remark in remarks + renamed]
        self.notes += [note for note in notes if note not in self.notes]
        cleaned.attrs = table.attrs
        return cleaned

    def _exclusions(self, labels: pd.Series, classes: Sequence | None) -> pd.DataFrame:
        """Give each sample that cannot be used the first reason that applies to it."""
        ids, tables = self._all_metadata.index, self._all_tables
        rules = [(table.index.difference(ids), "not in the metadata") for table in tables.values()]
        in_no_table = ids.difference(pd.Index([]).append(list(self._measured.values())))
        for name, measured in self._measured.items():
            lacking = in_no_table if self.incomplete == "keep" else ids.difference(measured)
            nothing = "no reads" if self.kinds[name] in ("abundance", "counts") else "no values"
            rules.append((lacking.intersection(tables[name].index), f"{nothing} in {name}"))
            rules.append((lacking, f"not in {name}"))
        for column in filter(None, [self.target, self.event, self.group, self.batch]):
            missing = self._all_metadata[column].astype(object).map(cleaning.is_missing)
            rules.append((ids[missing.to_numpy(bool)], f"no value for {column}"))
        if self.event:
            rules.append(
                (ids[pd.to_numeric(labels, errors="coerce") < 0], f"{self.target} is negative")
            )
        if classes is not None:
            found = labels.dropna().unique()
            listed = as_list(classes)
            wanted = [look_up(label, found, f"class of {self.target}") for label in listed]
            for label in sorted(set(found) - set(wanted)):
                rules.append((ids[labels == label], f"{self.target} is {label}"))
        reasons = {sample: reason for samples, reason in reversed(rules) for sample in samples}
        table = pd.Series(reasons, name="reason", dtype="str")
        return table.sort_index().rename_axis("sample").to_frame()

    def _design_column(self, name: str | None) -> pd.Series | None:
        return cleaning.as_labels(self.metadata[name].map(as_text)) if name else None


def _kind_in_file(table: Any) -> str:
    """Return the kind that a table's format implies, if it was read from a file; or else ""."""
    kind = getattr(table, "attrs", {}).get("kind", "")
    return "" if kind == "continuous" else kind
