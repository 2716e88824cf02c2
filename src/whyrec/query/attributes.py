"""What the catalogue says of each item, for filters and for the words of reasons."""

import math
import operator
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import column_name
from whyrec.data.attributes import path_levels
from whyrec.data.corpus import Corpus, positions
from whyrec.errors import InputError
from whyrec.query.filters import Condition

Mask = NDArray[np.bool_]
SHARED_SHOWN = 2
REMEMBERED_PAIRS, REMEMBERED_MASKS = 100_000, 64
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A spreadsheet says yes where JSON says true.
_SYNONYMS = {"yes": "true", "true": "yes", "no": "false", "false": "no"}


class Attributes:
    """Fixed once made. Masks and places are those of `ids`.

    Only `passing` looks at hidden attributes. Everything that gives words gives public ones.
    """

    def __init__(self, ids: pl.Series, corpus: Corpus, title_of: Callable[[str], str]) -> None:
        self._ids = ids
        self._corpus = corpus
        self._title_of = title_of
        self._item_edges: dict[int, frozenset[tuple[str, str]]] = {}
        self.public = [name for name in corpus.attributes if name in corpus.public_attributes]
        self.shared = lru_cache(REMEMBERED_PAIRS)(self._shared)
        self.having = lru_cache(REMEMBERED_MASKS)(self._having)
        self.passing = lru_cache(REMEMBERED_MASKS)(self._passing)

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def table(self) -> pl.DataFrame:
        columns = self._corpus.items.select(pl.selectors.by_name("item", *self._corpus.attributes))
        return self._ids.to_frame("item").join(columns, "item", "left", maintain_order="left")

    @cached_property
    def names(self) -> set[str]:
        """All that can be filtered by."""
        return {*self._every_edge["relation"].unique(), *self._corpus.attributes}

    @cached_property
    def edges(self) -> pl.DataFrame:
        """The public edges from items: `relation`, `value`, `folded` without case, and `place`.

        A graph file's relations are public, since the user gave them to be used in reasons.
        """
        hidden = [name for name in self._corpus.items.columns if name not in self.public]
        return self._every_edge.filter(~pl.col("relation").is_in(hidden))

    def of(self, item: str) -> dict[str, Any]:
        rows = self._corpus.items.filter(item=item).iter_rows(named=True)
        return {name: row[name] for row in rows for name in self.public if row[name] is not None}

    def shared_values(self, one: int, other: int) -> list[tuple[str, str]]:
        """The name and value of what two items have in common, the rarest first."""
        common = self._edges_of(one) & self._edges_of(other)
        return [
            (name, value if name in self.public else self._title_of(value))
            for name, value in sorted(common, key=lambda edge: (self._frequency[edge], edge))
        ]

    def telling_values(self, one: int, other: int) -> list[tuple[str, str]]:
        """Those of `shared_values` that most items lack."""
        shared = self.shared_values(one, other)
        return [edge for edge in shared if 2 * self._frequency[edge] <= len(self)]

    def warm(self) -> None:
        _ = self.table, self.names, self._frequency, self._edge_starts

    def _having(self, value: str) -> Mask:
        """Items with this value of any attribute, or with `name=value`."""
        name, _, bare = value.partition("=")
        found = (pl.col("folded") == value.lower()) | (
            (pl.col("relation") == column_name(name)) & (pl.col("folded") == bare.lower())
        )
        return self._mask(self.edges.filter(found))

    def _passing(self, condition: Condition) -> Mask:
        name, sign, values = condition
        if sign == "!=":
            return ~self.passing(Condition(name, "=", values))
        if name in self.table.columns and self.table[name].dtype.is_numeric():
            column = self.table[name].to_numpy()
            numbers = [_number(name, value) for value in values]
            return np.isin(column, numbers) if sign == "=" else _COMPARISONS[sign](column, *numbers)
        if sign != "=":
            raise InputError(f"The attribute {name!r} is not a number, so it has no range.")
        edges = self._every_edge.filter(relation=name)

        def holding(*labels: str) -> Mask:
            return self._mask(edges.filter(pl.col("folded").is_in(labels)))

        folded = [value.lower() for value in values]
        passing = holding(*folded, *(_SYNONYMS[value] for value in folded if value in _SYNONYMS))
        # A path such as "Music > Strings" is stored as its levels.
        for levels in map(path_levels, folded):
            if len(levels) > 1:
                passing |= np.logical_and.reduce([holding(level) for level in levels])
        return passing

    def _shared(self, one: int, other: int) -> str:
        """The first of `shared_values`, in words."""
        named: dict[str, list[str]] = {}
        for name, value in self.shared_values(one, other)[:SHARED_SHOWN]:
            named.setdefault(name.replace("_", " "), []).append(value)
        return " and ".join(f"{name} {', '.join(values)}" for name, values in named.items())

    @cached_property
    def _every_edge(self) -> pl.DataFrame:
        corpus = self._corpus
        graph = corpus.graph.join(
            corpus.entity_names, left_on="tail", right_on="entity", how="left"
        )
        value = pl.coalesce("name", "tail")
        edges = graph.select("relation", value=value, folded=value.str.to_lowercase())
        edges = edges.with_columns(place=positions(graph["head"], self._ids))
        return edges.filter(pl.col("place") >= 0).sort("place")

    @cached_property
    def _frequency(self) -> Counter[tuple[str, str]]:
        counts = self.edges.group_by("relation", "value").len()
        return Counter({(relation, value): count for relation, value, count in counts.iter_rows()})

    @cached_property
    def _edge_starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.edges["place"].to_numpy(), np.arange(len(self) + 1))

    def _edges_of(self, place: int) -> frozenset[tuple[str, str]]:
        if place not in self._item_edges:
            first, stop = self._edge_starts[place : place + 2].tolist()
            edges = self.edges.slice(first, stop - first).iter_rows()
            self._item_edges[place] = frozenset(edge[:2] for edge in edges)
        return self._item_edges[place]

    def _mask(self, edges: pl.DataFrame) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[edges["place"].to_numpy()] = True
        return mask


def _number(attribute: str, text: str) -> float:
    with suppress(ValueError):
        if not math.isnan(number := float(text)):
            return number
    raise InputError(f"The attribute {attribute!r} is a number, such as 19.99, and not {text!r}.")
