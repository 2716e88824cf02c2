"""The items as callers know them: ids, titles, attributes, and whether each is on sale."""

import reprlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whyrec.data import column_name
from whyrec.data.attributes import reason_in_name
from whyrec.data.corpus import ITEM_SCHEMA
from whyrec.data.values.cells import cell_text
from whyrec.errors import InputError, UnknownItemError
from whyrec.models.training_data import TrainingData
from whyrec.recommender.attributes import Attributes, Mask
from whyrec.store.journal import Change

Id = str | int
LARGEST_NUMBER = 1e15


def id_text(given: Id) -> str:
    """An id as the reader would hold it: 7 and 7.0 are both "7"."""
    if isinstance(given, str):
        return given
    if isinstance(given, Collection) or (text := cell_text(given)) is None:
        raise InputError(f"An id is one string or number, not {reprlib.repr(given)}.")
    return text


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

    @cached_property
    def places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.ids)}

    def place(self, item: Id) -> int:
        if (text := id_text(item)) in self.places:
            return self.places[text]
        self._refuse_joined([text])
        found = self.search(text, 1) if text.strip() else []
        hint = f" Did you mean {self.ids[found[0]]!r}?" if found else ""
        raise UnknownItemError(f"There is no item {text!r} in this model.{hint}")

    def name(self, place: int) -> str:
        return self.titles[place] or self.ids[place]

    def mask(self, items: Collection[str]) -> Mask:
        """Over the fitted items. Other ids are passed over, as a stock list will have some."""
        self._refuse_joined(self.unknown(items))
        mask = np.zeros(self._data.item_count, bool)
        places = (self.places.get(item, len(mask)) for item in items)
        mask[[place for place in places if place < len(mask)]] = True
        return mask

    def unknown(self, items: Iterable[str]) -> list[str]:
        return [item for item in items if item not in self.places]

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

    def _refuse_joined(self, unknown: Iterable[str]) -> None:
        """Passing over "A,B" as one unknown id would silently exclude neither."""
        for text in unknown:
            if "," in text and any(part.strip() in self.places for part in text.split(",")):
                raise InputError(f"{text!r} is several ids in one. Give each of them by itself.")

    def _title_of(self, node: str) -> str:
        return self.name(self.places[node]) if node in self.places else node

    @property
    def _searched(self) -> pl.DataFrame:
        """The table that `search` filters, made again after an item is added or changed."""
        count, edits = len(self.ids), self._edits
        if self._index is None or self._index[0] is not edits or len(self._index[1]) != count:
            self._index = edits, self._search_table(count)
        return self._index[1]

    def _search_table(self, count: int) -> pl.DataFrame:
        columns = {"item": self.ids[:count], "title": self.titles[:count]}
        words = pl.concat_str("title", "item", separator=" ", ignore_nulls=True)
        table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).with_row_index("place")
        return table.with_columns(
            name=pl.coalesce("title", "item").str.to_lowercase(),
            words=words.str.to_lowercase(),
            reviews=pl.Series(self.review_counts + [0] * (count - self._data.item_count)),
        )
