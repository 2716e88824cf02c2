"""Users' values and counts, worded for errors and warnings."""

import warnings
from collections.abc import Sequence

from whyrec.errors import WhyrecWarning


def shown(value: object) -> str:
    """A user's value for a message: short, on one line, and with control characters spelt out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def comma_list(values: Sequence[str]) -> str:
    return ", ".join(map(shown, values[:15])) + (", ..." if len(values) > 15 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str) -> None:
    warnings.warn(message, WhyrecWarning, stacklevel=2)
