"""Spell, match and tell apart the names that users type."""

from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np

from mlkit.errors import InputError, some, unknown


def as_text(value: object) -> str:
    """Spell an ID or label as it was typed: a spreadsheet's 1.0 is "1"."""
    if isinstance(value, (float, np.floating)) and float(value).is_integer():
        return str(int(value))
    return normalize("NFC", " ".join(str(value).split()))


def fold_case(value: object) -> str:
    """Return the spelling that `case`, `Case ` and `CASE` share."""
    return as_text(value).casefold()


def as_list(items: Any) -> list:
    """Return a list of one name, of several, or of none.

    >>> as_list("lasso"), as_list(("a", "b")), as_list(None)
    (['lasso'], ['a', 'b'], [])
    """
    return [] if items is None else [items] if np.isscalar(items) else list(items)


def look_up(name: object, among: Iterable, what: str) -> str:
    """Return the one item of `among` that is `name`, give or take letter case and spaces."""
    items = list(among)
    found = [item for item in items if item == name]
    found = found or [item for item in items if fold_case(item) == fold_case(name)]
    if len(found) > 1:
        raise InputError(f"More than one {what} is called {name!r}: {some(found)}. Rename one.")
    if not found:
        raise unknown(what, name, items)
    return found[0]


def distinct_names(names: Iterable[object]) -> list[str]:
    """Keep each first name, and number its repeats: `a`, `a (2)`."""
    spelt = [as_text(name) for name in names]
    taken, seen, distinct = set(spelt), set(), []
    for name in spelt:
        candidate, copy = name, 1
        while name in seen and candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        seen.add(name)
        taken.add(candidate)
        distinct.append(candidate)
    return distinct
