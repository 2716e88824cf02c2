"""NDCG on the research corpora's fixed splits, for `blend` and its peers.

python -m benchmarks.accuracy DATA [--only CASE ...] [--peers] [--sasrec PYTHON] [--ablate]
"""

import argparse
import json
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

import whyrec
from benchmarks import accuracy_peers
from whyrec.evaluation import Entrant, Holdout, evaluate_on
from whyrec.models.blend.settings import BlendSettings, Group
from whyrec.models.blend.training_set import TrainingSet

SPLITS = [
    *("instruments-time", "steam-time", "toys-time"),
    *("instruments-random", "steam-random", "office-random", "toys-random", "beauty-random"),
]
ORDER_TASKS = ["retail-again", "retail-new", "retail-together"]
SEQUENCES = {"beauty-sequence": "Beauty", "sports-sequence": "Sports_and_Outdoors"}
CASES = [*SPLITS, *ORDER_TASKS, *SEQUENCES]
# These come from Amazon's own sales, which include the test purchases.
SALES_LINKS = ["also_bought", "also_viewed", "bought_together"]
OWN_PEERS = {
    "new": ["popular", "trending", "ease", "lightgcn"],
    "again": ["own-frequency"],
    "together": ["co-occurrence", "ease"],
}


def split_of(data, case):
    """The case's split, and its task."""
    name, kind = case.split("-")
    folder = data / name
    if case in ORDER_TASKS:
        files = {"interactions": folder / "orders.parquet", "items": folder / "items.parquet"}
        return whyrec.split(method="column:time_split", **files), kind
    items, graph, mentions = (
        path if (path := folder / file).exists() else None
        for file in ("items.jsonl.gz", "graph.parquet", "mentions.parquet")
    )
    column = f"{kind}_split"
    corpus = whyrec.read_corpus(folder / "reviews.parquet", items=items, graph=graph, keep=[column])
    corpus = replace(corpus, graph=corpus.graph.filter(~pl.col("relation").is_in(SALES_LINKS)))
    return whyrec.split(corpus, f"column:{column}", mentions=mentions), "new"


def ablations(train):
    groups = TrainingSet(train, BlendSettings(), 0).has
    groups |= {"text"} if "titles" in groups else set()
    return [
        Entrant("blend", {"without": group}, f"without {group}")
        for group in get_args(Group)
        if group in groups
    ]


def measure_split(case, arguments):
    made, task = split_of(arguments.data, case)
    holdout = Holdout.of(made, task)
    entrants = ["blend", *(ablations(holdout.train) if arguments.ablate else [])]
    if arguments.peers:
        entrants += OWN_PEERS[task]
        entrants += [accuracy_peers.als(holdout)] if task == "new" else []
    if arguments.sasrec and case == "steam-time":
        entrants.append(accuracy_peers.sasrec(holdout, arguments.sasrec))
    for entrant in entrants:
        [result] = evaluate_on(holdout, entrant, k=20, seed=arguments.seed).results
        show(case, result.label, "ndcg@20", result.metrics["ndcg@20"])


def measure_sequences(case, arguments):
    """Each user's last item is the test. The one before it is posted after the fit."""
    stem = arguments.data / "sequences" / SEQUENCES[case]
    rows = []
    for line in Path(f"{stem}.txt").read_text(encoding="utf-8").splitlines():
        user, *items = line.split()
        for steps, item in enumerate(reversed(items)):
            before = timedelta(steps, 0 if arguments.tied else int(user) % 3600)
            rows.append((user, item, datetime(2020, 1, 1) - before, steps))
    rows = pl.DataFrame(rows, ["user", "item", "time", "steps"], orient="row")
    train = rows.filter(pl.col("steps") > 1).drop("steps")
    tags = json.loads(Path(f"{stem}_item2attributes.json").read_text(encoding="utf-8"))
    items = pl.DataFrame({"item": [*tags], "tags": [[f"a{n}" for n in t] for t in tags.values()]})
    variants = {"blend": items} | ({"without attributes": None} if arguments.ablate else {})
    for label, catalogue in variants.items():
        model = whyrec.fit(train, items=catalogue, seed=arguments.seed)
        model.add_reviews(rows.filter(steps=1).drop("steps"))
        test = rows.filter(steps=0)
        ranks = model.recommend_all(10).join(test, ["user", "item"])["rank"].to_numpy()
        show(case, label, "ndcg@10", (1 / np.log2(ranks + 1)).sum() / len(test))


def show(case, label, metric, value):
    print(f"{case:20}{label:20}{metric} {100 * value:.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=CASES, choices=CASES, metavar="CASE")
    parser.add_argument("--peers", action="store_true", help="Tune and measure the peers too.")
    parser.add_argument("--sasrec", metavar="PYTHON", help="An interpreter that has RecTools.")
    parser.add_argument("--ablate", action="store_true", help="Leave out each group of signals.")
    parser.add_argument("--tied", action="store_true", help="End all sequences at the same time.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for case in arguments.only:
        (measure_sequences if case in SEQUENCES else measure_split)(case, arguments)


if __name__ == "__main__":
    main()
