"""The items as callers know them: ids, titles, attributes, and whether each is on sale."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whyrec.data import column_name
from whyrec.data.attributes import reason_in_name
from whyrec.data.corpus import ITEM_SCHEMA
from whyrec.errors import InputError, UnknownItemError
from whyrec.models.training_data import TrainingData
from whyrec.recommender.attributes import Attributes, Mask, Where
from whyrec.store.journal import Change

__all__ = ["Catalogue", "Id", "Mask", "Where", "parse_where"]

Id = str | int
LARGEST_NUMBER = 1e15


class Catalogue:
    """An item's place is its integer id in the model. Items added since the fit come last."""

    def __init__(self, data: TrainingData) -> None:
        self._data = data
        self._edits: dict[str, dict[str, Any]] = {}
        self.attributes = Attributes(data.item_ids, data.corpus, {}, self._title_of)
        self.ids: list[str] = data.item_ids.to_list()
        self.titles: list[str | None] = self.attributes.table["title"].to_list()
        self.unavailable: frozenset[str] = frozenset()
        self.edited = 0
        """The stamp of the last change to any item."""
        self._index: tuple[object, pl.DataFrame] | None = None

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
        """Over the fitted items. Other ids are passed over, as a stock list will have some."""
        mask = np.zeros(self._data.item_count, bool)
        places = (self.places.get(str(item), len(mask)) for item in items)
        mask[[place for place in places if place < len(mask)]] = True
        return mask

    def search(self, query: str, count: int) -> list[int]:
        """Items with every word in their title or id: exact ones first, then the most reviewed."""
        table = self._searched
        for word in dict.fromkeys(query.lower().split()):
            table = table.filter(pl.col("words").str.contains(word, literal=True))
        wanted = query.strip().lower()
        exact = (pl.col("item") == query) | (pl.col("name") == wanted)
        order = [exact, pl.col("name").str.starts_with(wanted), pl.col("reviews")]
        return table.sort(order, descending=True, maintain_order=True)["place"][:count].to_list()

    @cached_property
    def review_counts(self) -> list[int]:
        """At the time of the fit."""
        counts: list[int] = np.bincount(self._data.row_items, None, self._data.item_count).tolist()
        return counts

    def add(self, item: str) -> int:
        """The item's place, which is a new one if it has none."""
        if item not in self.places:
            self.titles.append(None)
            self.ids.append(item)
            self.places[item] = len(self.ids) - 1
        return self.places[item]

    def apply(self, changes: Sequence[Change]) -> None:
        edits = {change.item: change.body for change in changes if change.kind == "item"}
        for item, fields in edits.items():
            place = self.add(item)
            self.titles[place] = fields.get("title", self.titles[place])
        if edits:
            self._edits = self._edits | edits
            data = self._data
            self.attributes = Attributes(data.item_ids, data.corpus, self._edits, self._title_of)
        if marks := {c.item: c.body for c in changes if c.kind == "availability"}:
            withdrawn = {item for item, available in marks.items() if not available}
            self.unavailable = self.unavailable.difference(marks) | withdrawn
        self.edited = max((c.stamp for c in changes if not c.owner), default=self.edited)

    def attribute(self, given: str, value: Any) -> tuple[str, Any]:
        """An attribute that a caller sets, as the catalogue will hold it."""
        schema = self.attributes.schema
        name = given if given in schema else column_name(given)
        if not name or name in ITEM_SCHEMA:
            raise InputError(f"{given!r} cannot be the name of an attribute.")
        if name not in schema and (reason := reason_in_name(given)):
            raise InputError(f"{given!r} {reason}, so it cannot be a new attribute.")
        if value is None or not (
            schema[name].is_numeric() if name in schema else type(value) is float
        ):
            return name, value
        with suppress(TypeError, ValueError):
            if abs(number := float(value)) <= LARGEST_NUMBER:
                return name, round(number, 9)
        raise InputError(
            f"The attribute {name!r} takes a number up to {LARGEST_NUMBER:g}, not {value!r}."
        )

    def _title_of(self, node: str) -> str:
        return self.name(self.places[node]) if node in self.places else node

    @property
    def _searched(self) -> pl.DataFrame:
        count, edits = len(self.ids), self._edits
        if self._index is None or self._index[0] is not edits or len(self._index[1]) != count:
            columns = {"item": self.ids[:count], "title": self.titles[:count]}
            reviews = self.review_counts + [0] * (count - self._data.item_count)
            table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).with_columns(
                name=pl.coalesce("title", "item").str.to_lowercase(),
                words=pl.concat_str(
                    "title", "item", separator=" ", ignore_nulls=True
                ).str.to_lowercase(),
                reviews=pl.Series(reviews),
            )
            self._index = edits, table.with_row_index("place")
        return self._index[1]


def parse_where(tests: Iterable[str]) -> dict[str, Any]:
    """Filters as typed: `brand=Boss`, `price<=20`, `price>=5`. A name repeated with = is "or"."""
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
