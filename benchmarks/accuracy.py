"""NDCG@20 on the research corpora's fixed splits, and what each group of signals adds to it.

python -m benchmarks.accuracy DATA [--models blend,ease] [--ablate] [--seed N] [--only PAIR ...]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

import whyrec
from whyrec.evaluation import Entrant
from whyrec.models.blend.settings import BlendSettings, Group

PAIRS = [
    *("instruments-random", "instruments-time", "steam-random", "steam-time", "office-random"),
    *("toys-random", "toys-time", "beauty-random", "beauty_plain-random"),
]
SHOWN = {"ndcg@20": 100, "liked_ndcg@20": 100, "mean_rating@20": 1}
# These come from the shop's own sales, which include the test purchases.
SALES_LINKS = ["also_bought", "also_viewed", "bought_together"]
# Held still, so that an ablation shows the signal's worth and not a change of goal.
HELD = {"next_share": 0.45}


def read(data, name, split):
    folder = data / name.removesuffix("_plain")
    found = {
        role: path
        for role, file in [
            ("items", "items.jsonl.gz"),
            ("graph", "graph.parquet"),
            ("mentions", "mentions.parquet"),
        ]
        if (path := folder / file).exists()
    }
    mentions = found.pop("mentions", None)
    corpus = whyrec.read_corpus(folder / "reviews.parquet", keep=[f"{split}_split"], **found)
    if name.endswith("_plain"):
        corpus = replace(corpus, graph=corpus.graph.filter(~pl.col("relation").is_in(SALES_LINKS)))
    return corpus, mentions


def ablations(corpus, mentions):
    present = {
        name: corpus.reviews[name].is_not_null().any() for name in ("text", "time", "rating")
    }
    written = present["text"] or mentions is not None
    has = {
        "text": written,
        "attributes": len(corpus.graph),
        "time": present["time"],
        "ratings": present["rating"],
        "factors": True,
    }
    entrants = [
        Entrant("blend", HELD | {"without": group}, f"without {group}")
        for group in get_args(Group)
        if has[group]
    ]
    if written:
        entrants.append(Entrant("blend", HELD | {"aspect_signals": True}, "with aspects"))
    if len(corpus.item_ids) > BlendSettings().dense_items:
        exact = {"dense_items": len(corpus.item_ids), "neighbours": 200}
        entrants.append(Entrant("blend", HELD | exact, "exact EASE"))
    if present["time"]:
        entrants += [
            Entrant("blend", {"next_share": share}, f"next_share={share}")
            for share in (0, HELD["next_share"], 1)
        ]
    return entrants


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", default="blend")
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--only", nargs="+", default=PAIRS, choices=PAIRS, metavar="CORPUS-SPLIT")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for pair in arguments.only:
        name, split = pair.split("-")
        corpus, mentions = read(arguments.data, name, split)
        entrants = [Entrant(model) for model in arguments.models.split(",") if model]
        entrants += ablations(corpus, mentions) if arguments.ablate else []
        evaluation = whyrec.evaluate(
            corpus,
            entrants,
            split=f"column:{split}_split",
            k=20,
            mentions=mentions,
            seed=arguments.seed,
        )
        for entrant in entrants:
            metrics = evaluation[entrant.label].metrics
            shown = [
                f"{n} {metrics[n] * factor:.2f}" for n, factor in SHOWN.items() if n in metrics
            ]
            print(f"{pair:20}{entrant.label:20}", *shown, sep="  ", flush=True)


if __name__ == "__main__":
    main()
