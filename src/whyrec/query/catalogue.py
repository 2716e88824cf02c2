"""The items as callers know them: ids, variants' ids, titles and links."""

import reprlib
import threading
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from anyascii import anyascii

from whyrec.data import Corpus
from whyrec.data.identity import customer_id
from whyrec.data.values.cells import cell_text
from whyrec.errors import InputError, UnknownItemError
from whyrec.live.state import LiveState
from whyrec.query.attributes import Attributes, Mask
from whyrec.query.offers import Offers

Id = str | int


def id_text(given: Id) -> str:
    """An id as the reader would hold it: 7 and 7.0 are both "7"."""
    if isinstance(given, str):
        return given
    if isinstance(given, Collection) or (text := cell_text(given)) is None:
        raise InputError(f"An id is one string or number, not {reprlib.repr(given)}.")
    return text


def id_texts(given: Id | Iterable[Id]) -> list[str]:
    """Each id once. A bare id means a list of one, not a list of its letters."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [id_text(given)]
    return list(dict.fromkeys(map(id_text, given)))


def user_text(given: Id) -> str:
    return customer_id(id_text(given))


class Links(NamedTuple):
    """What a card shows besides its title."""

    url: str | None
    image: str | None
    price: float | None


class Catalogue:
    """A product's place is its integer id in the model. Products added since the fit come last."""

    def __init__(self, live: LiveState) -> None:
        self._live, self._data = live, live.snapshot.data
        self.ids: list[str] = self._data.item_ids.to_list()
        self.titles: list[str | None] = []
        self.places = {item: place for place, item in enumerate(self.ids)}
        """The place of each product's id, and of every other id or SKU that names it."""
        aliases = self._data.corpus.aliases.select("alias", "item").iter_rows()
        self.places |= {alias: self.places[item] for alias, item in aliases if item in self.places}
        self._corpus: Corpus | None = None
        self._changed_items: Collection[str] = ()
        self._index: tuple[object, pl.DataFrame] | None = None
        self._lock = threading.Lock()
        self.follow()

    def follow(self) -> None:
        """Take in the live state's changes to items."""
        with self._lock:
            corpus, changed = self._live.catalogue, self._live.changed_items
            if changed is not self._changed_items:
                self._add(changed)
                self._changed_items = changed
            if corpus is not self._corpus:
                self._add(corpus.items["item"].to_list())
                self._describe(corpus)

    @property
    def unavailable(self) -> frozenset[str]:
        return self.offers.unavailable

    def find(self, item: str) -> int | None:
        """The place of the product that an id names, if any."""
        place = self.places.get(item)
        return self.places.get(item.strip()) if place is None else place

    def place(self, item: Id) -> int:
        if (place := self.find(text := id_text(item))) is not None:
            return place
        self._refuse_joined([text])
        found = self.search(text, 1) if text.strip() else []
        hint = f" Did you mean {self.ids[found[0]]!r}?" if found else ""
        raise UnknownItemError(f"There is no item {text!r} in this model.{hint}")

    def product(self, item: str) -> str:
        """The product that an id names. An unknown id names a product of its own."""
        place = self.find(item)
        return item.strip() if place is None else self.ids[place]

    def name(self, place: int) -> str:
        return self.titles[place] or self.ids[place]

    def title_of(self, item: str) -> str | None:
        place = self.find(item)
        return None if place is None else self.titles[place]

    def links(self, place: int) -> Links:
        item = self.ids[place]
        url, image = self._links.get(item, (None, None))
        return Links(url, image, self.offers.prices.get(item))

    def fitted_places(self, items: Collection[str]) -> list[int]:
        """Each product once. Ids that the model lacks are passed over."""
        self._refuse_joined(self.unknown(items))
        places = dict.fromkeys(map(self.find, items))
        return [i for i in places if i is not None and i < self._data.item_count]

    def mask(self, items: Collection[str]) -> Mask:
        mask = np.zeros(self._data.item_count, bool)
        mask[self.fitted_places(items)] = True
        return mask

    def unknown(self, items: Iterable[str]) -> list[str]:
        return [item for item in items if self.find(item) is None]

    def search(self, query: str, count: int) -> list[int]:
        """Items with every word in their title or id: exact ones first, then the most chosen."""
        table, wanted = self._searched, _plain(query).strip()
        for word in dict.fromkeys(wanted.split()):
            table = table.filter(pl.col("words").str.contains(word, literal=True))
        exact = (pl.col("item") == query) | (pl.col("name") == wanted)
        order = [exact, pl.col("name").str.starts_with(wanted), pl.col("owners")]
        places = table.sort(order, descending=True, maintain_order=True)["place"][:count].to_list()
        named = self.find(query)
        return places if named is None else list(dict.fromkeys([named, *places]))[:count]

    @cached_property
    def owner_counts(self) -> list[int]:
        """How many customers had reviewed or bought each product at the time of the fit."""
        counts: list[int] = np.bincount(self._data.row_items, None, self._data.item_count).tolist()
        return counts

    def _add(self, items: Iterable[str]) -> None:
        for item in items:
            if item not in self.places:
                # In this order, so that a reader never finds a place that has no id or title.
                self.titles.append(None)
                self.ids.append(item)
                self.places[item] = len(self.ids) - 1

    def _describe(self, corpus: Corpus) -> None:
        titles = dict(corpus.items.select("item", "title").iter_rows())
        self.titles = list(map(titles.get, self.ids))
        linked = corpus.items.filter(pl.col("url").is_not_null() | pl.col("image").is_not_null())
        self._links = {item: links for item, *links in linked.select("item", "url", "image").rows()}
        # A change of stock leaves the attributes as they are, and they are costly to index.
        if self._corpus is None or corpus.graph is not self._corpus.graph:
            self.attributes = Attributes(self._data.item_ids, corpus, self._name_of_node)
        self.offers = Offers(self._data.item_ids, corpus, self.attributes)
        self._corpus = corpus

    def _refuse_joined(self, unknown: Iterable[str]) -> None:
        """Passing over "A,B" as one unknown id would silently exclude neither."""
        for text in unknown:
            if "," in text and any(part.strip() in self.places for part in text.split(",")):
                raise InputError(f"{text!r} is several ids in one. Give each of them by itself.")

    def _name_of_node(self, node: str) -> str:
        return self.name(self.places[node]) if node in self.places else node

    @property
    def _searched(self) -> pl.DataFrame:
        """The table that `search` filters, made again after an item is added or changed."""
        count, corpus = len(self.ids), self._corpus
        if self._index is None or self._index[0] is not corpus or len(self._index[1]) != count:
            self._index = corpus, self._search_table(count)
        return self._index[1]

    def _search_table(self, count: int) -> pl.DataFrame:
        names = [_plain(self.name(place)) for place in range(count)]
        ids = self.ids[:count]
        columns = {
            "item": ids,
            "name": names,
            "words": [f"{name} {_plain(item)}" for name, item in zip(names, ids, strict=True)],
            "owners": self.owner_counts + [0] * (count - self._data.item_count),
        }
        return pl.DataFrame(columns).with_row_index("place")


def _plain(text: str) -> str:
    """Without case, accents or apostrophes, so that "defenders" finds "Defender’s"."""
    return anyascii(text).lower().replace("'", "").replace("`", "")
