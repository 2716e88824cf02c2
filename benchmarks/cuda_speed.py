"""Time an epoch of each graph model on the CPU and on a GPU, and score both on one corpus.

python -m benchmarks.cuda_speed DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch

import whyrec
from benchmarks.synthetic import interactions
from whyrec.recommender.fitting import fit_recipe, prepare
from whyrec.store.snapshot import Recipe

MODELS, DEVICES = ("lightgcn", "sagcn", "askat"), ("cpu", "cuda")
ASPECTS = ["sound", "price", "comfort", "size", "battery", "design", "delivery", "durability"]


def synthetic(rows):
    """Reviews that each mention two aspects, of items that each have a brand."""
    reviews, rng = interactions(rows, rows // 10, rows // 50), np.random.default_rng(0)
    mentions = pl.concat([reviews.select("user", "item")] * 2).with_columns(
        aspect=pl.Series(ASPECTS).gather(rng.integers(len(ASPECTS), size=2 * rows)), sentiment=1
    )
    items = reviews.select("item").unique().with_columns(brand="b" + pl.col("item").str.tail(2))
    return prepare(reviews, items=items, mentions=mentions, aspects=ASPECTS)


def epoch_seconds(data, model, device, epochs):
    """What further epochs add to a fit of one, after a fit that warms everything up."""
    taken = []
    for count in (1, 1, 1 + epochs):
        started = time.perf_counter()
        fit_recipe(data, Recipe(model, {"epochs": count, "patience": 0}), device)
        taken.append(time.perf_counter() - started)
    return (taken[2] - taken[1]) / epochs


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "and", torch.get_num_threads(), "threads")
    reviews = pl.read_parquet(Path(sys.argv[1]) / "instruments/reviews.parquet")
    for name, data, epochs in (
        ("instruments", prepare(reviews), 50),
        ("1 million synthetic rows", synthetic(1_000_000), 5),
    ):
        for model in MODELS:
            cpu, cuda = (epoch_seconds(data, model, device, epochs) for device in DEVICES)
            print(f"{name}, {model}: cpu {cpu:.3g} s, cuda {cuda:.3g} s, {cpu / cuda:.1f}x")
    for device in DEVICES:
        result = whyrec.evaluate(reviews, MODELS, split="column:random_split", device=device)
        print(device, {m: round(100 * result[m].metrics["ndcg@20"], 2) for m in MODELS})
