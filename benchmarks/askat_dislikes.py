"""How often `askat` and `kgat` list an item that the user went on to rate low.

python -m benchmarks.askat_dislikes DATA [--corpus instruments] [--seeds 1] [--set KEY=VALUE]

A model that lists fewer of any test items also lists fewer disliked ones. So the liked ones are
counted too, and the share of low ratings among all the listed test items compares the two.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import ttest_rel

import whyrec
from whyrec.data.corpus import DISLIKED_BELOW, LIKED_FROM

MODELS, K = ("kgat", "askat"), 20
DISLIKED, LIKED = pl.col("rating") < DISLIKED_BELOW, pl.col("rating") >= LIKED_FROM
MEASURES = {
    "disliked items listed": pl.col("listed").filter(DISLIKED).mean(),
    "liked items listed": pl.col("listed").filter(LIKED).mean(),
    "disliked among the listed": DISLIKED.filter("listed").mean(),
}


def read(folder, split):
    """The training corpus, and the test rows whose user and item it knows."""
    rows = pl.read_parquet(folder / "reviews.parquet").cast({"user": pl.String, "item": pl.String})
    items = folder / "items.jsonl.gz"
    train = whyrec.read_corpus(
        rows.filter(pl.col(split) == "train"), items=items if items.exists() else None
    )
    # The items file would give away which unreviewed items are in the test rows.
    train = train.subset(np.ones(len(train.pairs), bool), unreviewed_items=False)
    return train, rows.filter(
        pl.col(split) == "test",
        pl.col("user").is_in(train.user_ids.implode()),
        pl.col("item").is_in(train.item_ids.implode()),
    ).select("user", "item", "rating")


def listed_rows(train, test, model, settings, seed):
    """The test rows, each with whether its item is in its user's list."""
    lists = whyrec.fit(train, model=model, settings=settings, seed=seed).recommend_all(K)
    lists = lists.select("user", "item", listed=True)
    found = test.join(lists, on=["user", "item"], how="left")
    return found.with_columns(pl.col("listed").fill_null(False), seed=seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="steam", choices=["steam", "instruments"])
    parser.add_argument("--split", default="time", choices=["time", "random"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    settings = dict(pair.split("=", 1) for pair in arguments.set)
    train, test = read(arguments.data / arguments.corpus, f"{arguments.split}_split")
    print(f"{len(test):,} test rows, {len(test.filter(DISLIKED)):,} of them rated low.")
    print(f"In percent, for lists of {K}: the mean ± the standard deviation over the seeds.")

    by_user = []
    for model in MODELS:
        rows = pl.concat(
            listed_rows(train, test, model, settings, seed) for seed in range(arguments.seeds)
        )
        by_seed = rows.group_by("seed").agg(**MEASURES)
        for name in MEASURES:
            shares = 100 * by_seed[name]
            spread = "" if shares.count() < 2 else f" ± {shares.std():.2f}"
            mean = f"{shares.mean():.2f}" if shares.count() else "none"
            print(f"{model:6} {name:26} {mean}{spread}", flush=True)
        users = rows.filter(DISLIKED).group_by("user").agg(pl.col("listed").mean()).sort("user")
        by_user.append(users["listed"].to_numpy())
    print(f"Disliked items listed, by a paired t-test over users: p = {ttest_rel(*by_user)[1]:.3f}")


if __name__ == "__main__":
    main()
