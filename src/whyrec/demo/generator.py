"""Synthetic shoppers who choose, rate and review the catalogue according to their tastes."""

import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from whyrec.demo.writer import Writer, bundled

SAMPLE_USER = "shopper-007"

REGULARS = 300
OPENED = datetime(2023, 1, 1)
DAYS_OPEN = 900


@dataclass(frozen=True)
class Product:
    id: str
    title: str
    kind: str
    category: str
    price: float
    style: str
    strengths: tuple[str, ...]
    faults: tuple[str, ...]


@dataclass(frozen=True)
class Shopper:
    id: str
    style: str
    second_style: str
    shops_for: tuple[str, ...]
    cares_about: tuple[str, ...]
    generosity: float


def shop(seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The synthetic shop's reviews and items. The same seed gives the same tables."""
    reviews, products, _ = regulars(random.Random(seed))
    return reviews, pl.DataFrame([listing_of(product) for product in products])


def regulars(chance: random.Random) -> tuple[pl.DataFrame, dict[Product, float], list[Shopper]]:
    """The reviews of those who review all that they buy, each product's fame, and those people."""
    catalogue = bundled("catalogue.toml")
    products = products_in(catalogue)
    writer = Writer(chance)
    fame = {product: chance.gauss(0, 0.35) for product in products}

    rows, shoppers = [], []
    for number in range(1, REGULARS + 1):
        shopper = invent_shopper(number, catalogue["styles"], chance)
        shoppers.append(shopper)
        first_day = chance.uniform(0, 0.7 * DAYS_OPEN)
        for product in choose_products(shopper, fame, chance):
            minutes = round(chance.uniform(first_day, DAYS_OPEN) * 24 * 60)
            rating, title, text = write_review(shopper, product, writer, chance)
            time = OPENED + timedelta(minutes=minutes)
            rows.append((shopper.id, product.id, rating, time, title, text))

    columns = ["user", "item", "rating", "time", "title", "text"]
    reviews = pl.DataFrame(rows, schema=columns, orient="row").sort("time", "user", "item")
    return reviews, fame, shoppers


def products_in(catalogue: dict[str, Any]) -> list[Product]:
    return [
        Product(
            f"{kind}-{number}",
            title,
            kind,
            category["name"],
            float(price),
            style,
            tuple(strengths.split()),
            tuple(faults.split()),
        )
        for kind, category in catalogue["categories"].items()
        for number, (title, price, style, strengths, faults) in enumerate(category["products"], 1)
    ]


def listing_of(product: Product) -> dict[str, Any]:
    department = "camping" if product.kind in ("tent", "bag", "pad", "stove") else "hiking"
    return {
        "item": product.id,
        "title": product.title,
        "brand": product.title.split()[0],
        "category": product.category,
        "tags": [product.style, department],
        "price": product.price,
    }


def invent_shopper(number: int, styles: dict[str, Any], chance: random.Random) -> Shopper:
    style, second_style = chance.sample(list(styles), 2)
    return Shopper(
        f"shopper-{number:03}",
        style,
        second_style,
        tuple(styles[style]["shops_for"].split()),
        (
            styles[style]["cares_about"],
            chance.choice(["comfort", styles[second_style]["cares_about"]]),
        ),
        chance.gauss(0, 0.3),
    )


def choose_products(
    shopper: Shopper, fame: dict[Product, float], chance: random.Random
) -> list[Product]:
    def appeal(product: Product) -> float:
        return (
            fame[product]
            + 2.2 * (product.style == shopper.style)
            + 1.0 * (product.style == shopper.second_style)
            + 0.9 * (product.kind in shopper.shops_for)
            + 0.6 * sum(aspect in product.strengths for aspect in shopper.cares_about)
            - 0.4 * sum(aspect in product.faults for aspect in shopper.cares_about)
        )

    weights = {product: math.exp(appeal(product)) for product in fame}
    bought = []
    for _ in range(min(18, 5 + int(chance.expovariate(1 / 4.1)))):
        [product] = chance.choices(list(weights), list(weights.values()))
        bought.append(product)
        # Somebody who has a tent is less likely to want another.
        weights = {
            other: weight * (0.3 if other.kind == product.kind else 1)
            for other, weight in weights.items()
            if other is not product
        }
    return bought


def write_review(
    shopper: Shopper, product: Product, writer: Writer, chance: random.Random
) -> tuple[int, str, str]:
    writer.begin_review()
    # People write about what they care about, and about what stands out. An ordinary weight or
    # price goes without saying.
    notable = product.strengths + product.faults
    salience = {
        aspect: 1 + 7 * (aspect in shopper.cares_about) + 5 * (aspect in notable)
        for aspect in writer.aspects(product.kind)
        if aspect in notable or aspect not in ("weight", "price")
    }
    opinions = {}
    for _ in range(chance.choice([1, 2, 2, 2, 3, 3])):
        [aspect] = chance.choices(list(salience), list(salience.values()))
        del salience[aspect]
        odds = 0.96 if aspect in product.strengths else 0.08 if aspect in product.faults else 0.75
        opinions[aspect] = chance.random() < odds

    stakes = {aspect: 2 if aspect in shopper.cares_about else 1 for aspect in opinions}
    pleased = sum(stakes[aspect] for aspect in opinions if opinions[aspect]) / sum(stakes.values())
    rating = min(5, max(1, round(1.7 + 3.1 * pleased + shopper.generosity + chance.gauss(0, 0.3))))
    mood = "happy" if rating >= 4 else "mixed" if rating == 3 else "unhappy"

    sentences = [writer.opinion(product.kind, *opinion) for opinion in opinions.items()]
    if chance.random() < 0.4:
        sentences.insert(0, writer.filler(product.kind, "opening"))
    if chance.random() < 0.35:
        sentences.append(writer.filler(product.kind, mood))
    return rating, writer.title(product.kind, mood), " ".join(sentences)
