"""The error for bad input, which the command line prints without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


def check_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    """Raises an error that lists the choices, unless `name` is one of them."""
    choices = list(choices)
    if name not in choices:
        nearest = difflib.get_close_matches(str(name), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(f"Unknown {kind} {name!r}.{hint} Valid choices: {', '.join(choices)}.")
