"""The one error that bad input raises, and the phrases its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that mlkit cannot use. The message says what is wrong, where, and what to do."""

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show the message alone. `%debug` still finds where it arose."""
        return [f"InputError: {self}"]


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items, and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(what: str, name: object, valid: Iterable[object]) -> InputError:
    """Return the error for a name that is not among `valid`, with the nearest that are."""
    names = {str(item).casefold(): str(item) for item in valid}
    near = [names[match] for match in get_close_matches(str(name).casefold(), names)]
    hint = (
        f"Did you mean {' or '.join(near)}?" if near else f"Choose from {some(names.values(), 20)}."
    )
    return InputError(f"There is no {what} {name!r}. {hint}")
