"""What the catalogue says of each item, for filters and for the words of reasons."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import column_name
from whyrec.data.corpus import ITEM_SCHEMA, Corpus, positions
from whyrec.errors import InputError
from whyrec.recommender.filters import Condition, Where, conditions_in
from whyrec.recommender.folding import with_edits, with_items

Mask = NDArray[np.bool_]
SHARED_SHOWN = 2
REMEMBERED_PAIRS, REMEMBERED_MASKS = 100_000, 64
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A spreadsheet says yes where JSON says true.
_SYNONYMS = {"yes": "true", "true": "yes", "no": "false", "false": "no"}


class Attributes:
    """Fixed once made. Masks and places are those of the fitted items, `ids`."""

    def __init__(
        self,
        ids: pl.Series,
        fitted: Corpus,
        edits: Mapping[str, Mapping[str, Any]],
        title_of: Callable[[str], str],
    ) -> None:
        self._ids = ids
        self._fitted = fitted
        self._edits = edits
        self._title_of = title_of
        self._item_edges: dict[int, frozenset[tuple[str, str]]] = {}
        self.shared = lru_cache(REMEMBERED_PAIRS)(self._shared)
        self.having = lru_cache(REMEMBERED_MASKS)(self._having)
        self._passing = lru_cache(REMEMBERED_MASKS)(self._find_passing)

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def corpus(self) -> Corpus:
        return with_items(self._fitted, self._edits)

    @cached_property
    def schema(self) -> pl.Schema:
        return with_edits(self._fitted.items.clear(), self._edits).schema

    @cached_property
    def table(self) -> pl.DataFrame:
        items = self._ids.to_frame("item")
        return items.join(self.corpus.items, on="item", how="left", maintain_order="left")

    def of(self, item: str) -> dict[str, Any]:
        return {
            name: value
            for row in self.corpus.items.filter(item=item).iter_rows(named=True)
            for name, value in row.items()
            if name not in ITEM_SCHEMA and value is not None
        }

    def warm(self) -> None:
        _ = self.table, self._relations, self._frequency, self._edge_starts

    @cached_property
    def edges(self) -> pl.DataFrame:
        """The graph's edges from items: `relation`, `value`, `folded` without case, `place`."""
        graph = self.corpus.graph.join(
            self.corpus.entity_names, left_on="tail", right_on="entity", how="left"
        )
        value = pl.coalesce("name", "tail")
        edges = graph.select("relation", value=value, folded=value.str.to_lowercase())
        edges = edges.with_columns(place=positions(graph["head"], self._ids))
        return edges.filter(pl.col("place") >= 0).sort("place")

    def _having(self, value: str) -> Mask:
        """Items with this value of any attribute, or with `name=value`."""
        name, _, bare = value.partition("=")
        found = (pl.col("folded") == value.lower()) | (
            (pl.col("relation") == column_name(name)) & (pl.col("folded") == bare.lower())
        )
        return self._edge_mask(found)

    def matching(self, where: Where) -> Mask:
        """Items that meet every condition. Those with `=` on one attribute are alternatives."""
        required: list[Mask] = []
        alternatives: dict[str, Mask] = {}
        for condition in self._conditions(where):
            passing = self._passing(condition)
            if condition.operator == "=":
                name = condition.attribute
                alternatives[name] = passing | alternatives.get(name, passing)
            else:
                required.append(passing)
        return reduce(operator.and_, [*required, *alternatives.values()], np.ones(len(self), bool))

    def unknown_values(self, where: Where) -> list[tuple[str, str]]:
        """Each attribute and value that a filter names and no item has."""
        return [
            (name, value)
            for name, sign, values in self._conditions(where)
            for value in values
            if sign not in _COMPARISONS and not self._passing(Condition(name, "=", (value,))).any()
        ]

    def _conditions(self, where: Where) -> list[Condition]:
        return [
            each._replace(attribute=self._named(each.attribute)) for each in conditions_in(where)
        ]

    def _named(self, given: str) -> str:
        name = given if given in self._relations else column_name(given)
        if name not in self._relations:
            known = ", ".join(sorted(self._relations)) or "none (fit with an items file)"
            raise InputError(f"Items have no attribute {name!r} to filter by. They have: {known}.")
        return name

    def _find_passing(self, condition: Condition) -> Mask:
        name, sign, values = condition
        if sign == "!=":
            return ~self._passing(Condition(name, "=", values))
        if name in self.table.columns and self.table[name].dtype.is_numeric():
            column = self.table[name].to_numpy()
            numbers = [_number(name, value) for value in values]
            return np.isin(column, numbers) if sign == "=" else _COMPARISONS[sign](column, *numbers)
        if sign != "=":
            raise InputError(f"The attribute {name!r} is not a number, so it has no range.")
        folded = [value.lower() for value in values]
        folded += [_SYNONYMS[value] for value in folded if value in _SYNONYMS]
        return self._edge_mask((pl.col("relation") == name) & pl.col("folded").is_in(folded))

    def _shared(self, one: int, other: int) -> str:
        """The rarest attributes that two items have in common, in words."""
        common = sorted(
            self._edges_of(one) & self._edges_of(other), key=lambda e: (self._frequency[e], e)
        )
        named: dict[str, list[str]] = {}
        for relation, value in common[:SHARED_SHOWN]:
            named.setdefault(relation.replace("_", " "), []).append(
                value if relation in self.corpus.items.columns else self._title_of(value)
            )
        return (
            " and ".join(f"{relation} {', '.join(values)}" for relation, values in named.items())
            or "related items"  # they are linked only through a third item
        )

    @cached_property
    def _relations(self) -> set[str]:
        return {*self.edges["relation"].unique(), *self.corpus.attributes}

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

    def _edge_mask(self, condition: pl.Expr) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[self.edges.filter(condition)["place"].to_numpy()] = True
        return mask


def _number(attribute: str, text: str) -> float:
    with suppress(ValueError):
        if not math.isnan(number := float(text)):
            return number
    raise InputError(f"The attribute {attribute!r} is a number, such as 19.99, and not {text!r}.")
