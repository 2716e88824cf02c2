"""A request's `where`, typed as text or given as a mapping, as a list of simple tests."""

import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from whyrec.data.values.cells import cell_text
from whyrec.errors import InputError

Where = Mapping[str, Any] | Iterable[str]
"""`{"brand": ["Boss"], "price": {"max": 20}}`, or `["brand=Boss", "price<=20"]`."""

_TYPED = re.compile(r"([^<>=]+?)(<=|>=|!=|==?|<|>)(.*)", re.DOTALL)
_OPERATORS = {"min": ">=", "max": "<=", "not": "!="}


class Condition(NamedTuple):
    attribute: str
    operator: str
    values: tuple[str, ...]
    """For `=` and `!=`, any number of them. A comparison has one."""


def conditions_in(where: Where) -> list[Condition]:
    if isinstance(where, Mapping):
        return [each for name, wanted in where.items() for each in _given(name, wanted)]
    return [_typed(text) for text in ([where] if isinstance(where, str) else where)]


def _typed(text: str) -> Condition:
    if not (match := _TYPED.fullmatch(text)):
        raise InputError(
            f"A filter looks like brand=Boss, brand!=Boss, price<=20 or price>5, not {text!r}."
        )
    name, operator, value = (part.strip() for part in match.groups())
    return Condition(name, operator.replace("==", "="), (value,))


def _given(name: str, wanted: Any) -> Iterator[Condition]:
    if not isinstance(wanted, Mapping):
        yield Condition(name, "=", _values(name, wanted))
        return
    for key, bound in wanted.items():
        if key not in _OPERATORS:
            raise InputError(f"The filter on {name!r} takes min, max and not. It has {key!r}.")
        if key == "not":
            yield Condition(name, "!=", _values(name, bound))
        elif bound is not None:
            yield Condition(name, _OPERATORS[key], (cell_text(bound) or "",))


def _values(name: str, wanted: Any) -> tuple[str, ...]:
    if wanted is None:
        raise InputError(f"The filter on {name!r} has no value. Leave it out to take any.")
    if isinstance(wanted, tuple) and len(wanted) == 2 and isinstance(wanted[0], Real):
        raise InputError(
            f"The filter on {name!r} could be a range or two values. "
            'Give {"min": .., "max": ..}, or a list.'
        )
    is_one = isinstance(wanted, str) or not isinstance(wanted, Iterable)
    return tuple(cell_text(value) or "" for value in ([wanted] if is_one else wanted))
