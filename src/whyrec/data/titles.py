"""Products' titles and descriptions as plain text."""

import html

import polars as pl

from whyrec.data.attributes import entries
from whyrec.data.values.cells import blank_to_null, map_distinct, text_series


def read_titles(cells: pl.Series) -> pl.Series:
    # Scraped catalogues hold the stump of a tag where the title was lost.
    return _tidy(blank_to_null(cells).str.replace(r"^<\w+ \w+=[^>]*$", ""))


def read_descriptions(cells: pl.Series) -> pl.Series:
    paragraphs = [cell and " ".join(entries(cell) or [cell]) for cell in blank_to_null(cells)]
    return _tidy(text_series("", paragraphs).str.replace_all(r"</?[a-zA-Z][^<>]*>", " "))


def _tidy(text: pl.Series) -> pl.Series:
    text = map_distinct(text, html.unescape, pl.String).str.normalize("NFC")
    text = text.str.replace_all(r"\x1b\[[0-9;]*m", "")
    return blank_to_null(text.str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars())
