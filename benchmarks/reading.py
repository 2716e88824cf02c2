"""Time and peak memory of reading a large shop's synthetic CSV files.

python benchmarks/reading.py --events 10000000 --reviews 1000000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

PRODUCTS, SIZES = 50_000, 3
SENTENCE = "The fabric is soft and the seams have held, but the zip sticks in the cold. "


def write_shop(folder: Path, events: int, reviews: int) -> None:
    chance = np.random.default_rng(0)

    def rows(count: int, lines_to_an_order: int = 1) -> pl.LazyFrame:
        orders = np.arange(count) // lines_to_an_order
        columns = {
            "order": orders,
            "customer": chance.integers(events // 10, size=count)[orders],
            "product": (PRODUCTS * chance.random(count) ** 3).astype(int),
            "second": chance.integers(1_650_000_000, 1_750_000_000, size=count)[orders],
            "luck": chance.random(count),
        }
        return pl.LazyFrame(columns).with_columns(
            email=pl.format("customer{}@example.com", "customer"),
            product_id=pl.format("P{}", "product"),
            created_at=pl.from_epoch("second").dt.to_string("%FT%TZ"),
        )

    def by_luck(share: float, rare: str, usual: str) -> pl.Expr:
        return pl.when(pl.col("luck") < share).then(pl.lit(rare)).otherwise(pl.lit(usual))

    rows(reviews).select(
        "email",
        "product_id",
        "created_at",
        reviewer_name=pl.lit("Sam Taylor"),
        rating=(5 * pl.col("luck").sqrt()).ceil(),
        text=pl.format(f"{SENTENCE * 4}Number {{}}.", "order"),
    ).sink_csv(folder / "reviews.csv")
    rows(3 * events // 10, 3).select(
        "order",
        "email",
        "created_at",
        sku=pl.format("P{}-{}", "product", pl.col("order") % SIZES),
        quantity=1,
        status=by_luck(0.03, "refunded", "paid"),
    ).sink_csv(folder / "orders.csv")
    rows(7 * events // 10).select(
        "email", "product_id", "created_at", event=by_luck(0.1, "add_to_cart", "view")
    ).sink_csv(folder / "events.csv")
    variants = pl.DataFrame({"n": range(PRODUCTS * SIZES)})
    product, size = pl.col("n") // SIZES, pl.col("n") % SIZES
    variants.select(
        product_id=pl.format("P{}", product),
        sku=pl.format("P{}-{}", product, size),
        title=pl.format("Product {}", product),
        size=size,
        price=10 + product % 90,
    ).write_csv(folder / "products.csv")


def read_shop(folder: Path) -> None:
    from whyrec.data import read_corpus

    started = time.process_time()
    corpus = read_corpus(
        folder / "reviews.csv",
        items=folder / "products.csv",
        interactions=[folder / "orders.csv", folder / "events.csv"],
    )
    # Linux counts kilobytes, and macOS bytes.
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30
    print(
        f"{corpus.reviews.height:,} reviews and {corpus.events.height:,} events: "
        f"{time.process_time() - started:.1f} s of CPU, {peak:.2f} GiB at the peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help="Only write the files, to this folder.")
    parser.add_argument("--read", type=Path, help="Only read the files in this folder.")
    given = parser.parse_args()
    if given.write:
        write_shop(given.write, given.events, given.reviews)
    elif given.read:
        read_shop(given.read)
    else:
        # Each step has a process of its own, so that the peak is the reader's alone.
        with tempfile.TemporaryDirectory() as folder:
            for step in ("--write", "--read"):
                subprocess.run([sys.executable, *sys.argv, step, folder], check=True)


if __name__ == "__main__":
    main()
