"""Open a file within the size limits, and name it in whatever goes wrong."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from charset_normalizer import from_bytes

from mlkit.errors import InputError, unknown

LIMITS = {
    "bytes": 500_000_000,  # in any file or archive, once unpacked
    "values": 250_000_000,  # samples x features in one table
    "worksheet cells": 30_000_000,  # from A1 to the last cell in use
}
PLINK_OUT = "--make-bed --out genotypes`, and give the path of genotypes.bed"
# Formats that mlkit does not read: the suffix, how the file starts, and the way to convert it.
FOREIGN: list[tuple[str, bytes | tuple[()], str, str]] = [
    (".vcf", b"##fileformat=VCF", "VCF", "`plink --vcf {name} " + PLINK_OUT),
    (".bcf", b"BCF\2", "BCF", "`plink --bcf {name} " + PLINK_OUT),
    (".pgen", b"l\x1b\x10", "PLINK 2's .pgen", "`plink2 --pfile {stem} " + PLINK_OUT),
    (".traw", b"CHR\tSNP\t(C)M", "PLINK's .traw", "`plink --recode A`, not A-transpose"),
    (".rds", (), "R's .rds", '`write.csv(readRDS("{name}"), "table.csv")` in R'),
    (".rdata", b"RDX", "R's .RData", '`write.csv(get(load("{name}")), "table.csv")` in R'),
    (".h5ad", (), "AnnData's .h5ad", '`anndata.read_h5ad("{name}").to_df().to_csv("table.csv")`'),
    (".sav", b"$FL2", "SPSS's .sav", '`pandas.read_spss("{name}").to_csv("table.csv")`'),
    (".dta", b"<stata_dta>", "Stata's .dta", '`pandas.read_stata("{name}").to_csv("table.csv")`'),
    (".sas7bdat", (), "SAS's .sas7bdat", '`pandas.read_sas("{name}").to_csv("table.csv")`'),
    (".parquet", b"PAR1\x15", "Parquet", '`pandas.read_parquet("{name}").to_csv("table.csv")`'),
]


def refuse_over(size: int, unit: str) -> None:
    """Refuse a size that is past its limit."""
    if size > LIMITS[unit]:
        raise InputError(
            f"It is too large: the limit is {LIMITS[unit]:,} {unit}. "
            "Remove rare or redundant features first, without looking at the labels."
        )


@dataclass
class File:
    """A file that is being read, and the remarks made on the way."""

    path: Path
    notes: list[str] = field(default_factory=list)

    @cached_property
    def data(self) -> bytes:
        """The file's bytes, with any gzip undone."""
        refuse_over(self.path.stat().st_size, "bytes")
        data = self.path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            with gzip.open(BytesIO(data)) as stream:  # seeking measures it, and keeps nothing
                refuse_over(stream.seek(LIMITS["bytes"] + 1), "bytes")
                stream.seek(0)
                data = stream.read()
        if not data:
            raise InputError("It is empty. Save or copy it again.")
        for suffix, start, name, command in FOREIGN:
            if self.path.suffix.lower() == suffix or data.startswith(start):
                command = command.format(name=self.path.name, stem=self.path.stem)
                raise InputError(f"mlkit does not read {name}. Convert it with {command}.")
        return data

    @cached_property
    def text(self) -> str:
        """The file's text, with every line ending as a line feed."""
        matches = from_bytes(self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
        # Nearly any bytes are valid Windows-1252, so it comes last however likely it looks.
        text = str(min(matches, key=lambda match: match.encoding == "cp1252", default="\0"))
        if "\0" in text:
            raise InputError("It is not text, or any format that mlkit reads. Export it as CSV.")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def archive(self) -> ZipFile:
        """Open the file as a zip archive."""
        archive = ZipFile(BytesIO(self.data))
        refuse_over(sum(member.file_size for member in archive.infolist()), "bytes")
        return archive


@contextmanager
def opened(path: str | Path) -> Iterator[File]:
    """Yield the file, and turn any failure to read it into an `InputError` that names it."""
    path = Path(path).expanduser()
    try:
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent} to hold {path.name}.")
        if not path.is_file():
            beside = sorted(other.name for other in path.parent.iterdir() if other.is_file())
            raise unknown("file", str(path.name), beside)
        yield File(path)
    except InputError as error:
        raise InputError(error if path.name in str(error) else f"{path.name}: {error}") from None
    except Exception as error:  # each format's library has errors of its own for a damaged file
        raise InputError(
            f"{path.name} cannot be read ({error}). It may be truncated, or not the kind of file "
            "that its name says. Export or copy it again."
        ) from error
