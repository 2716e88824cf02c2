"""Files and data frames to a `Corpus`."""

from whyrec.data.corpus import Corpus
from whyrec.data.edges import attribute_edges
from whyrec.data.formats.sql import SqlQuery
from whyrec.data.other_tables import read_table
from whyrec.data.reader import read_corpus
from whyrec.data.reviews import latest_wins
from whyrec.data.sources import Source
from whyrec.data.table import column_name
from whyrec.data.values.ratings import to_five_stars
from whyrec.data.writing import check_output, write_table

__all__ = [
    "Corpus",
    "Source",
    "SqlQuery",
    "attribute_edges",
    "check_output",
    "column_name",
    "latest_wins",
    "read_corpus",
    "read_table",
    "to_five_stars",
    "write_table",
]
