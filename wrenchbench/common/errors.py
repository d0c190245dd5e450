"""The error for bad input, which the command line prints without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


def check_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    """Raises an error that lists the choices, unless `name` is one of them."""
    choices = list(choices)
    if name not in choices:
        raise InputError(f"Unknown {kind} {name!r}.{nearest_hint(name, choices)} Valid choices: {', '.join(choices)}.")


def nearest_hint(name: object, choices: Iterable[str]) -> str:
    """A sentence that suggests the nearest choice, with a space before it, or "" if none is near."""
    spellings = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), spellings, n=1, cutoff=0.5)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Wraps the imports of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{feature} needs {error.name}. In a clone of wrenchbench, run: pip install -e ".[{extra}]"'
        ) from error
