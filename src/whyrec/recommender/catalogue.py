"""The items as callers know them: ids, titles and attributes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import column_name
from whyrec.data.corpus import ITEM_SCHEMA, Corpus, positions
from whyrec.errors import InputError, UnknownItemError

Id = str | int
Mask = NDArray[np.bool_]
Where = Mapping[str, Any]
SHARED_SHOWN = 2


class Catalogue:
    def __init__(self, ids: pl.Series, corpus: Corpus) -> None:
        self.id_column = ids
        self.ids: list[str] = ids.to_list()
        self.table = ids.to_frame("item").join(
            corpus.items, on="item", how="left", maintain_order="left"
        )
        self.titles: list[str | None] = self.table["title"].to_list()
        self._corpus = corpus
        self._attributes: dict[int, frozenset[tuple[str, str]]] = {}

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.ids)}

    def place(self, item: Id) -> int:
        try:
            return self.places[str(item)]
        except KeyError:
            raise UnknownItemError(f"There is no item {str(item)!r} in this model.") from None

    def name(self, place: int) -> str:
        return self.titles[place] or self.ids[place]

    def mask(self, items: Iterable[Id]) -> Mask:
        """Ids that are not in the catalogue are passed over, as a stock list will have some."""
        mask = np.zeros(len(self), bool)
        mask[[self.places[item] for item in map(str, items) if item in self.places]] = True
        return mask

    def attributes(self, place: int) -> dict[str, Any]:
        row = self.table.row(place, named=True)
        return {
            name: value
            for name, value in row.items()
            if name not in ITEM_SCHEMA and value is not None
        }

    @cached_property
    def edges(self) -> pl.DataFrame:
        """What the graph says of each item: `place`, `relation`, `value`, and `folded` without case."""
        graph = self._corpus.graph.join(
            self._corpus.entity_names, left_on="tail", right_on="entity", how="left"
        )
        value = pl.coalesce("name", "tail")
        edges = graph.select("relation", value=value, folded=value.str.to_lowercase())
        edges = edges.with_columns(place=positions(graph["head"], self.id_column))
        return edges.filter(pl.col("place") >= 0).sort("place")

    def having(self, value: str) -> Mask:
        """Items with this value of any attribute, or with `name=value`."""
        name, _, bare = value.partition("=")
        found = (pl.col("folded") == value.lower()) | (
            (pl.col("relation") == name) & (pl.col("folded") == bare.lower())
        )
        return self._edge_mask(found)

    def matching(self, where: Where) -> Mask:
        """Items that pass every condition: a value, a list of values, or `{"min": .., "max": ..}`."""
        mask = np.ones(len(self), bool)
        for given, wanted in where.items():
            name = given if given in self._relations else column_name(given)
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            if name in self.table.columns and self.table[name].dtype.is_numeric():
                mask &= np.any([self._in_range(name, value) for value in values], axis=0)
            elif name not in self._relations:
                known = ", ".join(sorted(self._relations)) or "none (fit with an items file)"
                raise InputError(
                    f"Items have no attribute {name!r} to filter by. They have: {known}."
                )
            elif isinstance(wanted, Mapping):
                raise InputError(f"The attribute {name!r} is not a number, so it has no range.")
            else:
                folded = [str(value).lower() for value in values]
                mask &= self._edge_mask(
                    (pl.col("relation") == name) & pl.col("folded").is_in(folded)
                )
        return mask

    def shared(self, one: int, other: int) -> str:
        """The rarest attributes that two items have in common, in words."""
        common = sorted(
            self._edges_of(one) & self._edges_of(other), key=lambda e: (self._frequency[e], e)
        )
        named: dict[str, list[str]] = {}
        for relation, value in common[:SHARED_SHOWN]:
            named.setdefault(relation.replace("_", " "), []).append(
                self.name(self.places[value])
                if value in self.places and relation not in self.table.columns
                else value
            )
        return (
            " and ".join(f"{relation} {', '.join(values)}" for relation, values in named.items())
            or "a link in the catalogue"
        )

    @cached_property
    def _relations(self) -> set[str]:
        return {*self.edges["relation"].unique(), *self._corpus.attributes}

    @cached_property
    def _frequency(self) -> Counter[tuple[str, str]]:
        counts = self.edges.group_by("relation", "value").len()
        return Counter({(relation, value): count for relation, value, count in counts.iter_rows()})

    def _edges_of(self, place: int) -> frozenset[tuple[str, str]]:
        if place not in self._attributes:
            first, stop = self.edges["place"].search_sorted([place, place + 1], "left")
            self._attributes[place] = frozenset(
                self.edges[first:stop, ["relation", "value"]].iter_rows()
            )
        return self._attributes[place]

    def _edge_mask(self, condition: pl.Expr) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[self.edges.filter(condition)["place"].to_numpy()] = True
        return mask

    def _in_range(self, name: str, wanted: Any) -> Mask:
        bounds = wanted if isinstance(wanted, Mapping) else {"min": wanted, "max": wanted}
        try:
            if not bounds.keys() <= {"min", "max"}:
                raise ValueError
            low, high = float(bounds.get("min", -np.inf)), float(bounds.get("max", np.inf))
        except (TypeError, ValueError):
            raise InputError(
                f"The attribute {name!r} is a number. Give one, or a min and max, not {wanted!r}."
            ) from None
        return self.table[name].is_between(low, high).fill_null(False).to_numpy()


def parse_where(tests: Iterable[str]) -> dict[str, Any]:
    """Filters as typed: `brand=Boss`, `price<=20`, `price>=5`. Repeating a name with = means "or"."""
    where: dict[str, Any] = {}
    for test in tests:
        match = re.fullmatch(r"([^<>=]+)(<=|>=|=)(.*)", test, re.DOTALL)
        if not match:
            raise InputError(
                f"A filter looks like brand=Boss, price<=20 or price>=5, not {test!r}."
            )
        name, operator, value = (part.strip() for part in match.groups())
        wanted = where.setdefault(name, [] if operator == "=" else {})
        if isinstance(wanted, list) != (operator == "="):
            raise InputError(f"Filter {name!r} by values or by a range, not both.")
        if isinstance(wanted, list):
            wanted.append(value)
        else:
            wanted["max" if operator == "<=" else "min"] = value
    return where
