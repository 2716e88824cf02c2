"""The synthetic shop's whole trade: many customers, who browse and order, and seldom review."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import polars as pl

from whyrec.demo.generator import (
    DAYS_OPEN,
    OPENED,
    REGULARS,
    Product,
    Shopper,
    choose_products,
    invent_shopper,
    regulars,
    write_review,
)
from whyrec.demo.listing import products_table, supply_id, variants_of
from whyrec.demo.writer import Writer, bundled

_OCCASIONAL_CUSTOMERS = 1_400
_GUEST_SHARE, _REVIEWING_SHARE, _REFUNDED_SHARE, _RESTOCKING_SHARE = 0.12, 0.3, 0.03, 0.5
_CLOSED = OPENED + timedelta(days=DAYS_OPEN)


class ShopExports(NamedTuple):
    reviews: pl.DataFrame
    products: pl.DataFrame
    orders: pl.DataFrame
    events: pl.DataFrame


def exports(seed: int = 0) -> ShopExports:
    """The four files of the synthetic shop. Its reviews include those that `shop` gives."""
    chance = random.Random(seed)
    reviews, fame, shoppers = regulars(chance)
    trade = _Trade(fame, chance)
    by_id = {product.id: product for product in fame}
    for shopper in shoppers:
        for item, time in reviews.filter(user=shopper.id).select("item", "time").rows():
            trade.order(shopper.id, [by_id[item]], time - trade.days(5, 30), may_refund=False)
    for number in range(REGULARS + 1, REGULARS + 1 + _OCCASIONAL_CUSTOMERS):
        trade.visit(invent_shopper(number, trade.catalogue["styles"], chance))

    orders = pl.DataFrame(trade.lines).sort("created_at", maintain_order=True)
    events = pl.DataFrame(
        trade.events, ["customer_id", "product_id", "event", "created_at"], orient="row"
    )
    return ShopExports(
        pl.concat([reviews, pl.DataFrame(trade.reviews, reviews.schema, orient="row")]).sort(
            "time", "user", "item"
        ),
        products_table(fame, trade.catalogue, chance),
        orders.with_columns(pl.col("order_id").rle_id() + 1001),
        events.sort("created_at", maintain_order=True),
    )


class _Trade:
    """Collects the rows of each file as customers come and go."""

    def __init__(self, fame: dict[Product, float], chance: random.Random) -> None:
        self.catalogue = bundled("catalogue.toml")
        self.lines: list[dict[str, Any]] = []
        self.events: list[tuple[str, str, str, datetime]] = []
        self.reviews: list[tuple[str, str, int, datetime, str, str]] = []
        self._fame, self._chance, self._writer = fame, chance, Writer(chance)
        self._restocking: set[tuple[str | None, str]] = set()

    def days(self, fewest: float, most: float) -> timedelta:
        return timedelta(seconds=round(self._chance.uniform(fewest, most) * 86_400))

    def visit(self, shopper: Shopper) -> None:
        """A customer looks at what suits their taste, and buys a little of it or nothing."""
        chance = self._chance
        liked = choose_products(shopper, self._fame, chance)[:6]
        basket = liked[: chance.choice([0, 1, 1, 1, 2, 2, 3])]
        time = OPENED + self.days(1, DAYS_OPEN)
        if chance.random() < _GUEST_SHARE:
            self.order(None, basket, time)
            return
        for product in liked:
            seen = time - self.days(0.01, 1)
            self.events.append((shopper.id, product.id, "view", seen))
            if product in basket or chance.random() < 0.1:
                self.events.append((shopper.id, product.id, "cart", seen + self.days(0, 0.005)))
        self.order(shopper.id, basket, time)
        written = time + self.days(5, 30)
        if basket and written < _CLOSED and chance.random() < _REVIEWING_SHARE:
            rating, title, text = write_review(shopper, basket[0], self._writer, chance)
            self.reviews.append((shopper.id, basket[0].id, rating, written, title, text))

    def order(
        self,
        customer: str | None,
        basket: Sequence[Product],
        time: datetime,
        *,
        may_refund: bool = True,
    ) -> None:
        chance = self._chance
        skus = [chance.choice([*variants_of(each, self.catalogue)] or [each.id]) for each in basket]
        is_refunded = may_refund and chance.random() < _REFUNDED_SHARE
        for kind in dict.fromkeys(product.kind for product in basket):
            if kind in self.catalogue["supplies"] and chance.random() < _RESTOCKING_SHARE:
                skus.append(supply_id(kind))
                if customer and not is_refunded:
                    self._restock(customer, kind, time)
        self._record(customer, skus, time, "refunded" if is_refunded else "paid")

    def _restock(self, customer: str, kind: str, time: datetime) -> None:
        """A customer who once bought a supply comes back for more, until they lose the habit."""
        if (customer, kind) in self._restocking:
            return
        self._restocking.add((customer, kind))
        lasts = self.catalogue["supplies"][kind][2]
        while (time := time + self.days(0.7 * lasts, 1.3 * lasts)) < _CLOSED:
            self._record(customer, [supply_id(kind)], time, "paid")
            if self._chance.random() < 0.25:
                return

    def _record(self, customer: str | None, skus: list[str], time: datetime, status: str) -> None:
        order = len(self.lines)
        self.lines += [
            {
                "order_id": order,
                "customer_id": customer,
                "sku": sku,
                "quantity": 1,
                "status": status,
                "created_at": time,
            }
            for sku in skus
        ]
