"""The apostrophe that stops a spreadsheet from running a CSV cell, added and taken off again."""

import polars as pl

from whyrec.data.table import header_key

_FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
# Many real ids start with a dash. Without brackets or operators they can do nothing, and other
# programs must be able to join on them.
_ID_FORMULA = r"'*\s*(?:=|[+\-@].*[^\w.@\-])"
_ID_COLUMNS = ("user", "item", "head", "tail", "entity")


def _formula(values: pl.Series) -> str:
    return _ID_FORMULA if header_key(values.name) in _ID_COLUMNS else _FORMULA


def guarded(values: pl.Series) -> pl.Series:
    return values.str.replace(f"(?s)^({_formula(values)})", "'${1}")


def unguarded(values: pl.Series) -> pl.Series:
    if not values.str.starts_with("'").any():
        return values
    return values.str.replace(f"(?s)^'({_formula(values)})", "${1}")
