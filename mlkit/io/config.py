"""What `study.toml` may say."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from mlkit.errors import InputError, unknown
from mlkit.io.files import opened
from mlkit.names import fold_case, look_up
from mlkit.study import cleaning


def _choice(*choices: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value and look_up(value, choices, "choice"))


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = bool | int | float | str
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Unquoted = BeforeValidator(lambda value: False if fold_case(value) == "false" else value)
Group = Annotated[Name | Literal[False], Field(union_mode="left_to_right"), Unquoted]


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
    """One `[tables.NAME]`."""

    path: Name
    kind: Annotated[str | None, _choice(*cleaning.KINDS)] = None
    samples: Annotated[Name | None, _choice("rows", "columns")] = None
    id: Name | None = None
    sheet: Name | None = None
    rank: Name | None = None
    label: Name | None = None
    decimal: Literal[".", ","] | None = None


class Cohort(Section):
    """The files of one cohort, and the question asked of it."""

    metadata: Name
    tables: Annotated[dict[Name, TableConfig], Field(min_length=1)]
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
    covariates: Annotated[list[Name], Listed] = []
    batch: Name | None = None
    incomplete: Annotated[Name, _choice("drop", "keep")] = "drop"
    split_related: bool = False


class Text(Section):
    """What only the author knows, for the appendix."""

    aim: str | None = None
    eligibility: str | None = None
    ethics: str | None = None
    laboratory: str | None = None
    limitations: str | None = None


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


class StudyConfig(Cohort, Plan):
    """The settings in a `study.toml`. Paths stay as typed; `locate` finds their files."""

    target: Name
    group: Group
    external: Cohort | None = None
    _path: Path = Path("study.toml")

    @property
    def path(self) -> Path:
        """The file that these settings came from."""
        return self._path

    def locate(self, path: str) -> Path:
        """Return the file that a path in these settings names, with either kind of slash."""
        return self.path.parent / Path(path.replace("\\", "/")).expanduser()

    def files(self) -> list[Path]:
        """List every file that is read, once each, starting with the TOML file itself."""
        paths = [self.path]
        for cohort in filter(None, [self, self.external]):
            paths.append(self.locate(cohort.metadata))
            for table in cohort.tables.values():
                paths.append(path := self.locate(table.path))
                if path.suffix.lower() == ".bed":
                    paths += [path.with_suffix(".bim"), path.with_suffix(".fam")]
        return list(dict.fromkeys(paths))


Model = TypeVar("Model", bound=Section)


def validated(model: type[Model], given: dict) -> Model:
    """Return the settings, or raise an `InputError` that says what is wrong with them."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(" ".join(dict.fromkeys(map(_problem, error.errors())))) from None


def _problem(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if "group" in error["loc"][:2] and error["loc"][0] != "tables":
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
    >>> from mlkit.lab import NOTEBOOKS
    >>> read_config(NOTEBOOKS / "example_study/study.toml").group
    'subject'
    """
    with opened(path) as file:
        try:
            config = validated(StudyConfig, tomllib.loads(file.text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f'It is not valid TOML: {error}. Write each line as key = "text", with straight '
                "quotation marks and with / in paths. Write true and false in lower case."
            ) from None
    config._path = file.path.absolute()
    return config
