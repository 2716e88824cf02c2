"""Draw the sample of `steam` links whose precision docs/askat.md reports, to be labelled.

python -m benchmarks.askat_links DATA
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.recommender.fitting import prepare
from whyrec.text import links

SAMPLE, CONTEXT = 200, 45

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
folder = parser.parse_args().data / "steam"
reviews = pl.read_parquet(folder / "reviews.parquet").filter(random_split="train")
data = prepare(reviews, items=folder / "items.jsonl.gz")
mentions = links.keyed(data.features.mentions)
linked = links.link(mentions, links.facts_of(data.corpus, links.triples_of(data.corpus)))
print(links.coverage(mentions, linked), "of", len(reviews), "reviews")

linked = linked.unique("mention", keep="first", maintain_order=True)
sample = linked[np.random.default_rng(0).choice(len(linked), SAMPLE, replace=False)]
for number, link in enumerate(sample.iter_rows(named=True), 1):
    start = link["start"] or 0
    words = link["quote"][max(start - CONTEXT, 0) : start + CONTEXT]
    print(f"{number}. {link['term']} → {link['name']}: {words!r}")
