"""Give new samples the training table's columns and coding, or say why that cannot be done."""

import logging
import re

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.preprocessing import column_means, proportions
from mlkit.study import cleaning
from mlkit.study.alleles import AlleleMatcher


class Alignment:
    """What one source's training table requires of any later one."""

    def __init__(self, source: str, kind: str, table: pd.DataFrame) -> None:
        self.source, self.kind, self.columns = source, kind, table.columns
        self.alleles = AlleleMatcher(source, table) if kind == "genotype" else None
        if kind == "abundance":
            counts = cleaning.as_table(table, kind, f"source {source}")
            self.mean_proportions = column_means(proportions(counts))

    def aligned(self, X: pd.DataFrame) -> pd.DataFrame:
        """Take the training columns from `X` by name. A taxon that it lacks was not seen: zero."""
        positions = X.columns.get_indexer(self.columns)
        absent = positions < 0
        if not absent.any():
            table = X.take(positions, axis=1)
        elif self.kind == "abundance":
            table = self._with_absent_taxa(X, absent)
        else:
            raise InputError(
                f"The new samples lack {absent.sum():,} of the {len(absent):,} features of source "
                f"{self.source}: {some(self.columns[absent])}. "
                + (self._respelt(X, absent) or "Give them the features of the training samples.")
            )
        if self.kind != "clinical":
            table = cleaning.as_table(table, self.kind, f"source {self.source}")
        table.attrs = X.attrs
        return self.alleles.recoded(table) if self.alleles else table

    def _with_absent_taxa(self, X: pd.DataFrame, absent: np.ndarray) -> pd.DataFrame:
        overlap = (
            f"The new samples have {(~absent).sum():,} of the {len(absent):,} training taxa of "
            f"source {self.source}."
        )
        if cause := self._respelt(X, absent):
            raise InputError(f"{overlap} {cause}")
        lost = self.mean_proportions[absent].sum() / self.mean_proportions.sum()
        if lost > 0.5:
            commonest = self.columns[absent][np.argsort(-self.mean_proportions[absent])]
            raise InputError(
                f"{overlap} Those that they lack, such as {some(commonest, 3)}, held {lost:.0%} of "
                "the training reads. Name both sets' taxa by the same database, at the same rank."
            )
        logging.getLogger("mlkit").warning(f"{overlap} The others count as zero.")
        table = X.reindex(columns=self.columns, fill_value=0.0)
        return table.mask(X[self.columns[~absent]].isna().all(axis=1), axis=0)

    def _respelt(self, X: pd.DataFrame, absent: np.ndarray) -> str:
        cause = respelt(self.columns[absent], X.columns.difference(self.columns))
        return cause and f"{cause} Spell them as in training."


def respelt(absent: pd.Index, others: pd.Index) -> str:
    """Say so if features that seem `absent` are among the `others`, under another spelling."""
    spare = {_bare(name): name for name in others}
    pairs = [(spare[_bare(name)], name) for name in absent if _bare(name) in spare]
    if len(pairs) < max(1, len(absent) / 10):
        return ""
    return (
        f"{len(pairs):,} more differ only in a prefix, letter case or punctuation: "
        f"{some((f'{new} for {old}' for new, old in pairs), 3)}."
    )


def _bare(name: object) -> str:
    """Strip a name of the lineage, rank prefix, case and punctuation in which tools differ."""
    table, _, feature = str(name).rpartition(":")
    last = re.sub(r"^(.*[;|])?\s*([a-z]|D_\d)__", "", feature)
    return re.sub(r"[\W_]", "", table + last).casefold()
