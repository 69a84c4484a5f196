"""What `study.toml` may say."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from mlkit.errors import InputError, some, unknown
from mlkit.io.files import opened
from mlkit.names import as_list, distinct_names, fold_case, look_up
from mlkit.study import cleaning


def _choice(*choices: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value and look_up(value, choices, "choice"))


def _has_one_star(pattern: str) -> str:
    if pattern.count("*") != 1:
        raise InputError('Put one * where the sample ID stands, as in "*_Abundance".')
    return pattern


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = bool | int | float | str
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Words = Annotated[list[str] | None, BeforeValidator(lambda value: value and as_list(value))]
Unquoted = BeforeValidator(lambda value: False if fold_case(value) == "false" else value)
Group = Annotated[Name | Literal[False], Field(union_mode="left_to_right"), Unquoted]
WHOLE_STUDY = {"positive", "classes", "outcome", "horizon", "incomplete", "split_related"}


class Section(BaseModel):
    """A part of the file. Its keys may be in any letter case, and none may be unknown."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = [fold_case(key) for key in given]
        for key in keys:
            if keys.count(key) > 1:
                raise InputError(f"The key {key} is given twice. Remove one.")
            if key not in cls.model_fields and key in StudyConfig.model_fields:
                raise InputError(f"Move {key} to the top of the file, above the first [heading].")
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return dict(zip(keys, given.values(), strict=True))


class TableConfig(Section):
    """One `[tables.NAME]`. Without a `path`, it holds options for each cohort's table."""

    path: Name = ""
    kind: Annotated[str | None, _choice(*cleaning.KINDS)] = None
    samples: Annotated[Name | None, _choice("rows", "columns")] = None
    id: Name | None = None
    sheet: Name | None = None
    rank: Name | None = None
    label: Name | None = None
    long: Annotated[list[Name], Field(min_length=3, max_length=3)] | None = None
    sample_names: Annotated[str, AfterValidator(_has_one_star)] | None = None
    taxonomy: Name | None = None
    missing: Words = None
    decimal: Literal[".", ","] | None = None


class Cohort(Section):
    """The files of one cohort, and the question asked of it."""

    metadata: Name = ""
    tables: dict[Name, TableConfig] = {}
    title: str = ""
    id: Name | None = None
    sheet: Name | None = None
    decimal: Literal[".", ","] | None = None
    target: Name | None = None
    positive: Label | None = None
    outcome: Name | None = None
    event: Name | None = None
    horizon: float | None = None
    group: Group | None = None
    classes: list[Label] | None = None
    labels: dict[str, Label] = {}
    covariates: Annotated[list[Name], Listed] = []
    batch: Name | None = None
    missing: Words = None
    incomplete: Annotated[Name, _choice("drop", "keep")] = "drop"
    split_related: bool = False

    def require_files(self) -> Self:
        """Refuse a cohort that lacks its metadata, or a table."""
        needed = {"metadata": self.metadata, "tables": self.tables}
        needed |= {f"tables.{name}.path": table.path for name, table in self.tables.items()}
        for key, value in needed.items():
            if not value:
                raise InputError(f"`{key}` is missing. Add it.")
        return self


class ListedCohort(Cohort):
    """One `[cohorts.NAME]`."""

    role: Annotated[Name, _choice("pool", "validate")] = "pool"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        own = self.model_fields_set & WHOLE_STUDY
        if own and self.role == "pool":
            raise InputError(
                f"Pooled cohorts share one question: move {some(sorted(own))} to the top of the "
                'file. Rename this cohort\'s classes with labels = {normal = "control"}.'
            )
        return self.require_files()


class NewSamples(BaseModel):
    """The part of a TOML file that names new samples' tables."""

    tables: Annotated[dict[Name, TableConfig], Field(min_length=1)]


class Text(Section):
    """What only the author knows, for the appendix."""

    aim: str | None = None
    eligibility: str | None = None
    ethics: str | None = None
    laboratory: str | None = None
    limitations: str | None = None


class FigureConfig(Section):
    """One `[figures.NAME]`: its size in inches and its words, or the author's own picture."""

    width: float | None = Field(default=None, ge=2, le=7.2)
    height: float | None = Field(default=None, ge=1, le=9)
    xlabel: Annotated[list[str] | None, Listed] = None
    ylabel: Annotated[list[str] | None, Listed] = None
    caption: str | None = None
    file: Name | None = None


FIGURES = "scores curves confusion permutations leading importance ordination correlations weights"
FIGURES += " transfer external_curves"


def _figure(name: str) -> str:
    is_further_cohort = re.fullmatch(r"external\d+_curves", fold_case(name))
    return fold_case(name) if is_further_cohort else look_up(name, FIGURES.split(), "figure")


class Plan(Section):
    """What to run, and what to say, in an appendix."""

    models: Annotated[list[Name] | None, Listed] = None
    primary: Name | None = None
    folds: int = Field(default=5, ge=2)
    repeats: int = Field(default=3, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    permutations: int = Field(default=0, ge=0)
    text: Text = Text()
    show_ids: bool = False
    names: dict[str, Name] = {}
    figures: dict[Annotated[str, AfterValidator(_figure)], FigureConfig] = {}
    font: Annotated[str, _choice("sans", "serif", "times")] = "sans"
    font_size: float = Field(default=10, ge=6, le=16)


class StudyConfig(Cohort, Plan):
    """The settings in a `study.toml`. Paths stay as typed; `locate` finds their files."""

    target: Name
    group: Group
    cohorts: dict[Name, ListedCohort] = {}
    external: Annotated[Cohort, AfterValidator(Cohort.require_files)] | None = None
    _path: Path = Path("study.toml")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.external and "external" in self.cohorts:
            raise InputError("There is both [external] and [cohorts.external]. Rename the second.")
        if self.pooled and (self.metadata or any(table.path for table in self.tables.values())):
            raise InputError(
                "To pool cohorts, give each its own [cohorts.NAME], and move `metadata` and each "
                'table\'s `path` there. To validate on a cohort instead, give it role = "validate".'
            )
        if self.pooled and self.labels:
            raise InputError("Move `labels` to the block of the cohort whose classes it renames.")
        return self if self.pooled else self.require_files()

    @property
    def pooled(self) -> dict[str, Cohort]:
        """The cohorts that make up the study, by name; empty if it lists none."""
        return {name: cohort for name, cohort in self.cohorts.items() if cohort.role == "pool"}

    @property
    def validation(self) -> dict[str, Cohort]:
        """The cohorts to validate on, by name."""
        listed = {name: c for name, c in self.cohorts.items() if c.role == "validate"}
        return ({"external": self.external} if self.external else {}) | listed

    @property
    def cohort_column(self) -> str:
        """The metadata column that names each pooled sample's cohort."""
        used = [self.target, self.group or "", self.batch or "", *self.covariates]
        return distinct_names([*map(fold_case, used), "cohort"])[-1]

    @property
    def path(self) -> Path:
        """The file that these settings came from."""
        return self._path

    def locate(self, path: str) -> Path:
        """Return the file that a path in these settings names, with either kind of slash."""
        return beside(self.path, path)

    def files(self) -> list[Path]:
        """List every file that is read, once each, starting with the TOML file itself."""
        cohorts = [*(self.pooled.values() or [self]), *self.validation.values()]
        return list(dict.fromkeys([self.path, *(p for c in cohorts for p in self.files_of(c))]))

    def files_of(self, cohort: Cohort) -> list[Path]:
        """List the files that one cohort is read from."""
        paths = [self.locate(cohort.metadata)]
        for table in cohort.tables.values():
            paths.append(path := self.locate(table.path))
            if path.suffix.lower() == ".bed":
                paths += [path.with_suffix(".bim"), path.with_suffix(".fam")]
            paths += [self.locate(table.taxonomy)] if table.taxonomy else []
        return paths


def beside(toml: Path, path: str) -> Path:
    """Return the file that a path in a TOML file names."""
    return toml.parent / Path(path.replace("\\", "/")).expanduser()


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: dict) -> Model:
    """Return the settings, or raise an `InputError` that says what is wrong with them."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(" ".join(dict.fromkeys(map(_problem, error.errors())))) from None


def _problem(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if "group" in error["loc"][:3] and "tables" not in error["loc"]:
        return (
            "Set `group` to the column that names each sample's subject, family or cage, "
            "or to false if the samples are independent."
        )
    if error["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if error["type"] == "model_type":
        return f"`{key}` should be a heading, [{key}], with its keys below it."
    problem = error["msg"].removeprefix("Value error, ").removesuffix(".")
    problem += "" if problem.endswith("?") else "."
    return f"In `{key}`: {problem}" if key else problem


def read_config(path: str | Path) -> StudyConfig:
    """Read and check a `study.toml`, without opening the files that it names.

    Examples
    --------
    >>> from mlkit.teaching.lab import NOTEBOOKS
    >>> read_config(NOTEBOOKS / "example_study/study.toml").group
    'subject'
    """
    config = read_toml(path, StudyConfig)
    config._path = Path(path).expanduser().absolute()
    return config


def read_toml(path: str | Path, model: type[Model]) -> Model:
    """Read a TOML file, and check it against `model`."""
    with opened(path) as file:
        try:
            return validated(model, tomllib.loads(file.text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f'It is not valid TOML: {error}. Write each line as key = "text", with straight '
                "quotation marks and with / in paths. Write true and false in lower case."
            ) from None
