"""The synthetic catalogue as a shop exports it: with variants, stock, links and private costs."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from whyrec.demo.generator import Product, listing_of

SOLD_OUT = "poles-4"
_UNRELEASED = Product(
    "tent-7", "Featherstoat Wisp 2 Tent", "tent", "Tents", 399, "ultralight", (), ()
)


def supply_id(kind: str) -> str:
    return f"{kind}-supply"


def variants_of(product: Product, catalogue: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Each variant's id, and the size or colour that sets it apart."""
    return {
        f"{product.id}-{value.lower()}": {name: value}
        for name, values in catalogue["variants"].get(product.kind, {}).items()
        for value in values
    }


def products_table(
    products: Iterable[Product], catalogue: dict[str, Any], chance: random.Random
) -> pl.DataFrame:
    rows = [
        row for product in (*products, _UNRELEASED) for row in _rows(product, catalogue, chance)
    ]
    for kind, (title, price, _) in catalogue["supplies"].items():
        supply = Product(supply_id(kind), title, kind, "Supplies", float(price), "supplies", (), ())
        rows.append(_own_row(supply) | {"stock": chance.randint(50, 400)})
    columns = "item parent title brand category tags size colour price cost stock status url image"
    return pl.DataFrame(rows, infer_schema_length=None).select(columns.split())


def _rows(
    product: Product, catalogue: dict[str, Any], chance: random.Random
) -> Iterator[dict[str, Any]]:
    variants = variants_of(product, catalogue)
    stock = None if variants else 0 if product.id == SOLD_OUT else chance.randint(3, 60)
    yield _own_row(product) | {"stock": stock}
    for number, (variant, choice) in enumerate(variants.items()):
        is_sold_out = number > 0 and chance.random() < 0.2
        stock = 0 if is_sold_out else chance.randint(1, 20)
        yield {"item": variant, "parent": product.id, "stock": stock, **choice}


def _own_row(product: Product) -> dict[str, Any]:
    row = listing_of(product)
    return row | {
        "tags": ", ".join(row["tags"]),
        "cost": round(0.55 * product.price, 2),
        "status": "draft" if product is _UNRELEASED else "active",
        "url": f"/products/{product.id}",
        "image": f"/pictures/{product.category.lower().replace(' ', '-')}.svg",
    }
