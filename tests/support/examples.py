"""Edited copies of the examples' text."""

from support import EXAMPLES


def edited(text, changes):
    """Makes each replacement, and fails if its old text is not there, as it may not be after an example has changed."""
    for old, new in changes.items():
        assert old in text, f"The example no longer has {old!r}."
        text = text.replace(old, new)
    return text


def edited_stamp(changes):
    """Returns the source of own_task.py with these replacements. It finds its mesh wherever it is written."""
    source = (EXAMPLES / "own_task.py").read_text()
    return edited(source, {"Path(__file__)": f"Path({str(EXAMPLES / 'own_task.py')!r})", **changes})
