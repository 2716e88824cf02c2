"""Which products are on sale, and which of them pass a filter.

An offer is what a shopper can put in a cart: a variant, or a product that has none.
"""

from collections.abc import Callable
from functools import cached_property, reduce
from operator import and_

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import attribute_edges, column_name
from whyrec.data.corpus import VARIANT_SCHEMA, Corpus, positions
from whyrec.errors import InputError
from whyrec.query.attributes import Attributes, Mask
from whyrec.query.filters import Condition, Where, conditions_in

_IS_ON_SALE = pl.col("published").fill_null(True) & pl.col("available").fill_null(True)


class Offers:
    """Fixed once made. Masks are over `ids`, the products that the model knows."""

    def __init__(self, ids: pl.Series, corpus: Corpus, attributes: Attributes) -> None:
        self._ids, self._corpus, self._attributes = ids, corpus, attributes
        self._variants = corpus.variants.filter(_IS_ON_SALE)
        sold_out = {*corpus.variants["item"]} - {*self._variants["item"]}
        self.unavailable = frozenset({*corpus.items.filter(~_IS_ON_SALE)["item"], *sold_out})
        """The ids of the products that are in no list."""

    @cached_property
    def on_sale(self) -> Mask:
        return ~self._ids.is_in(list(self.unavailable)).to_numpy()

    @cached_property
    def prices(self) -> dict[str, float]:
        """Each product's lowest price among its offers, where prices are public numbers."""
        prices: dict[str, float] = {}
        if "price" in self._corpus.public_attributes:
            for table in (self._corpus.items, self._variants):
                if "price" in table and table["price"].dtype.is_numeric():
                    prices.update(table.group_by("item").agg(pl.min("price")).drop_nulls().rows())
        return prices

    def matching(self, where: Where) -> Mask:
        """Products of which one offer meets every condition.

        Conditions with `=` on the same attribute are alternatives.
        """
        conditions = self._conditions(where)
        if not any(each.attribute in self._variant_names for each in conditions):
            return self._meeting(conditions, self._attributes.passing, len(self._ids))
        products = self._products_of_variants
        passing = self._meeting(conditions, self._variants_passing, len(products))
        matching = self._meeting(conditions, self._products_passing, len(self._ids))
        matching[products[products >= 0]] = False
        matching[products[passing & (products >= 0)]] = True
        return matching

    def unknown_values(self, where: Where) -> list[tuple[str, str]]:
        """Each attribute and value that a filter names and no offer has."""
        return [
            (name, value)
            for name, sign, values in self._conditions(where)
            for value in values
            if sign in ("=", "!=") and not self.matching({name: value}).any()
        ]

    @staticmethod
    def _meeting(
        conditions: list[Condition], passing: Callable[[Condition], Mask], count: int
    ) -> Mask:
        required: list[Mask] = []
        alternatives: dict[str, Mask] = {}
        for condition in conditions:
            mask = passing(condition)
            if condition.operator == "=":
                name = condition.attribute
                alternatives[name] = mask | alternatives.get(name, mask)
            else:
                required.append(mask)
        return reduce(and_, [*required, *alternatives.values()], np.ones(count, bool))

    def _products_passing(self, condition: Condition) -> Mask:
        if condition.attribute in self._attributes.names:
            return self._attributes.passing(condition)
        return np.full(len(self._ids), condition.operator == "!=")

    def _variants_passing(self, condition: Condition) -> Mask:
        """A variant with no value of its own has its product's."""
        inherited = self._products_passing(condition)[self._products_of_variants]
        if condition.attribute not in self._variant_names:
            return inherited
        has_own = self._variants[condition.attribute].is_not_null().to_numpy()
        return np.where(has_own, self._variant_attributes.passing(condition), inherited)

    def _conditions(self, where: Where) -> list[Condition]:
        conditions = conditions_in(where)
        return [each._replace(attribute=self._named(each.attribute)) for each in conditions]

    def _named(self, given: str) -> str:
        names = self._attributes.names | self._variant_names
        name = given if given in names else column_name(given)
        if name not in names:
            public = {*self._attributes.public, *self._attributes.edges["relation"].unique()}
            known = ", ".join(sorted(public)) or "none (fit with an items file)"
            raise InputError(f"Items have no attribute {name!r} to filter by. They have: {known}.")
        return name

    @cached_property
    def _variant_names(self) -> set[str]:
        return {name for name in self._variants.columns if name not in VARIANT_SCHEMA}

    @cached_property
    def _products_of_variants(self) -> NDArray[np.int32]:
        return positions(self._variants["item"], self._ids)

    @cached_property
    def _variant_attributes(self) -> Attributes:
        table = self._variants.drop("item").rename({"variant": "item"})
        return Attributes(table["item"], Corpus(items=table, graph=attribute_edges(table)), str)
