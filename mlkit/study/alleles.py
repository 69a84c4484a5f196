"""Which allele each genotype column counts, and how new genotypes are made to count the same."""

import logging
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.preprocessing import column_means

UNNAMED = ("", "0", ".", "NAN")  # PLINK writes 0 for an allele that no sample in the file has
COMPLEMENT: Any = str.maketrans("ACGT", "TGCA")
# Log-likelihood ratios from allele frequencies: enough to settle one SNP, and to overrule a file.
LIKELY, CERTAIN = 5.0, 25.0


@dataclass(frozen=True, eq=False)
class Alleles:
    """Each SNP's counted allele and, if known, its other one. Kept in `table.attrs["alleles"]`."""

    counted: dict[str, str]
    other: dict[str, str] = field(default_factory=dict)

    def __deepcopy__(self, memo: dict) -> "Alleles":
        # pandas deep-copies attrs on every operation, and there can be 100,000 entries.
        return self

    def of(self, snps: pd.Index) -> np.ndarray:
        """Return the counted and the other alleles, as (2, SNPs), with "" where unknown."""
        sides = (self.counted, self.other)
        names = np.strings.upper([[str(side.get(s, "")) for s in snps.tolist()] for side in sides])
        return np.where(np.isin(names, UNNAMED), "", names)


# Marks rows that are known to count the training alleles, such as a fold of the same table.
AS_TRAINED = {"alleles": "as trained"}


class AlleleMatcher:
    """The training SNPs' alleles, where their file named them, and their frequencies."""

    def __init__(self, source: str, table: pd.DataFrame) -> None:
        self.source, self.snps = source, table.columns
        self.alleles = self._named(table)
        copies = len(table) * column_means(table.to_numpy(np.float32, na_value=np.nan)).clip(0, 2)
        self.log_odds = np.log((copies + 1) / (2 * len(table) - copies + 1))
        # A frequency near one half could lie on either side of it by chance, so says nothing.
        self.log_odds[np.abs(self.log_odds) < 0.5 + 4 / np.sqrt(len(table))] = 0.0

    def recoded(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return new calls as counts of the training alleles, or refuse them."""
        if table.attrs.get("alleles") == AS_TRAINED["alleles"]:
            return table
        calls, alleles = table.to_numpy(), self._named(table)
        named = (alleles != "").any(axis=0) & (self.alleles != "").any(axis=0)
        same_strand = _directions(alleles, self.alleles)
        other_strand = _directions(np.strings.translate(alleles, COMPLEMENT), self.alleles)
        self._refuse_other_alleles(named & (same_strand == 0) & (other_strand == 0), alleles)

        # An A/T or C/G SNP fits both strands, and counts the opposite allele on each.
        ambiguous = named & (same_strand * other_strand < 0)
        direction = np.where(named, np.sign(same_strand + other_strand), 1.0)
        reversal = self._reversal(calls).sum(axis=0)
        by_frequency = np.where(np.abs(reversal) > LIKELY, -np.sign(reversal), np.nan)
        direction[ambiguous] = by_frequency[ambiguous]
        for strand in (same_strand, other_strand):  # but a whole file is usually on one strand
            if strand[named].all() and not (strand * reversal > 2 * LIKELY)[ambiguous].any():
                direction[ambiguous] = strand[ambiguous]
                break

        if dropped := np.isnan(direction).sum():
            logging.getLogger("mlkit").warning(
                f"{dropped:,} of the {len(self.snps):,} SNPs of source {self.source} were treated "
                "as missing: neither their alleles nor their frequencies show their strand."
            )
        calls = 1 + (calls - 1) * direction.astype(calls.dtype)
        self._refuse_reversed(self._reversal(calls) * (ambiguous | ~named))
        return pd.DataFrame(calls, table.index, table.columns, copy=False)

    def _named(self, table: pd.DataFrame) -> np.ndarray:
        alleles = table.attrs.get("alleles")
        if isinstance(alleles, Alleles):
            return alleles.of(self.snps)
        return np.full((2, len(self.snps)), "")

    def _reversal(self, calls: np.ndarray) -> np.ndarray:
        """Return each call's log-likelihood ratio for being a count of the other allele."""
        return np.nan_to_num(1 - calls) * (2 * self.log_odds).astype(calls.dtype)

    def _refuse_other_alleles(self, unmatched: np.ndarray, alleles: np.ndarray) -> None:
        if unmatched.any():
            parts = (self.snps[unmatched], alleles.T[unmatched], self.alleles.T[unmatched])
            snps = (
                f"{s} ({'/'.join(a)} for {'/'.join(b)})" for s, a, b in zip(*parts, strict=True)
            )
            raise InputError(
                f"New genotypes in source {self.source} do not have the training alleles, on "
                f"either strand: {some(snps)}. Write both sets with alleles as letters, on the "
                "same genome build, or leave those SNPs out of the study."
            )

    def _refuse_reversed(self, reversal: np.ndarray) -> None:
        by_snp, by_sample = reversal.sum(axis=0), reversal.sum(axis=1)
        if by_snp.max() > CERTAIN + np.log(len(by_snp)) or by_sample.max() > CERTAIN:
            worst = self.snps[np.argsort(-by_snp)[: (by_snp > 0).sum()]]
            raise InputError(
                f"New genotypes in source {self.source} seem to count the other allele: the allele "
                f"that was rare in training is common at {some(worst)}. Recode those SNPs as 2 "
                "minus the count, or read both sets from PLINK .bed files, which name both alleles."
            )


def _directions(new: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """Return 1 where new SNPs count the training allele, -1 the other one, and 0 for a misfit."""

    def fits(ours: np.ndarray) -> np.ndarray:
        agrees = ((new == ours) | (new == "") | (ours == "")).all(axis=0)
        crosses = ((new == ours[::-1]) & (new != "")).any(axis=0)
        return agrees & ~crosses

    return fits(trained).astype(int) - fits(trained[::-1])
