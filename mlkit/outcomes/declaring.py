"""Make an outcome from a study's columns, working out its kind where that is plain."""

import re
from typing import Any

import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import fold_case, look_up
from mlkit.outcomes.base import Outcome
from mlkit.outcomes.classes import Classes
from mlkit.outcomes.numbers import Numbers
from mlkit.outcomes.survival import Survival

KINDS: dict[str, type[Outcome]] = {kind.kind: kind for kind in (Classes, Numbers, Survival)}
FEW_VALUES = 10  # this many numbers or fewer could be either codes for classes or a scale
EVENT = re.compile(r"1(:.*)?|t|true|y|yes|dead|died|death|deceased|event")
CENSORED = re.compile(r"0(:.*)?|f|false|n|no|alive|living|censored")


def declared(
    y: pd.Series, kind: str | None, positive: Any, events: pd.Series | None, horizon: float | None
) -> tuple[Outcome, Any]:
    """Return the outcome, and the positive class or the event's value as its column spells it."""
    kind = look_up(kind, KINDS, "outcome") if kind else _plain_kind(y, positive, events)
    if (kind == "survival") != (events is not None) or (events is None and horizon is not None):
        raise InputError(
            "A time to an event needs the times as `target` and a column of events as `event`. "
            "No other outcome takes `event` or `horizon`."
        )
    if y.nunique() == 1:
        raise InputError(f"Every sample left has {y.name} = {y.iloc[0]}: there is only one class.")
    if kind == "classes":
        return _classes(y, positive)
    if events is not None:
        return _survival(_numbers(y), events, positive, horizon)
    if positive is not None:
        raise InputError(f"{y.name} is a number, so it has no `positive` class. Leave that out.")
    return Numbers(_numbers(y)), None


def _plain_kind(y: pd.Series, positive: Any, events: pd.Series | None) -> str:
    if events is not None:
        return "survival"
    numbers = pd.to_numeric(y.astype(object), errors="coerce").dropna()
    is_text = len(numbers) < len(y) and (
        numbers.nunique() <= FEW_VALUES or 2 * len(numbers) < len(y)
    )
    if is_text or y.nunique() <= 2 or positive is not None:
        return "classes"
    could_be_codes = (numbers % 1 == 0).all() or 2 * numbers.nunique() <= len(numbers)
    if numbers.nunique() <= FEW_VALUES and could_be_codes:
        raise InputError(
            f"{y.name} has the values {some(sorted(y.unique()), FEW_VALUES)}, which could be "
            'classes or a scale. Say which, with outcome = "classes" or outcome = "numeric".'
        )
    return "numeric"


def _numbers(y: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(y.astype(object), errors="coerce").astype(float)
    if len(bad := y[~numbers.abs().lt(float("inf"))]):
        raise InputError(
            f"Sample {bad.index[0]} has {bad.iloc[0]!r} for {y.name}, where a number is expected. "
            "Type a number, or leave the cell empty if it is missing."
        )
    return numbers


def _classes(y: pd.Series, positive: Any) -> tuple[Classes, Any]:
    classes = sorted(y.unique().tolist())
    if len(classes) == 2 and positive is None:
        raise InputError(
            f"{y.name} has two classes, {classes[0]} and {classes[1]}. "
            "Name the one that counts as a case with `positive`."
        )
    if positive is None:
        return Classes(y, classes), None
    if len(classes) != 2:
        raise InputError(
            f"`positive` needs two classes, but {y.name} has {some(y.unique(), 12)}. Mend any "
            "misspelt label, choose two with `classes`, or leave `positive` out."
        )
    positive = look_up(positive, classes, f"class of {y.name} called")
    return Classes(y, [label for label in classes if label != positive] + [positive]), positive


def _survival(
    time: pd.Series, events: pd.Series, positive: Any, horizon: float | None
) -> tuple[Survival, Any]:
    values = sorted(events.unique().tolist())
    if positive is not None:
        positive = look_up(positive, values, f"value of {events.name} called")
        happened = [positive]
    else:
        happened = [value for value in values if EVENT.fullmatch(fold_case(value))]
        if any(not CENSORED.fullmatch(fold_case(v)) for v in values if v not in happened):
            raise InputError(
                f"{events.name} has the values {some(values, 8)}. Name the one that means that the "
                "event happened with `positive`; the others will count as censored."
            )
    if not happened:
        raise InputError(f"No sample had an event: every {events.name} is {some(values)}.")
    y = pd.DataFrame({"time": time, "event": events.isin(happened)})
    first, last = time[y["event"]].min(), time.max()
    if horizon is not None and not first <= horizon < last:
        raise InputError(
            f"The horizon, {horizon:g}, must lie between the first event ({first:g}) and the "
            f"longest follow-up ({last:g}), in the units of {time.name}."
        )
    return Survival(y, horizon), positive
