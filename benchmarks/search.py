"""Measure needs, questions and trends: ``python -m benchmarks.search DATA [TASK ...]``.

The tasks are questions, quality, needs, trends and speed. The last three use `steam`, fitted with
no items file: give `--steam FOLDER` to use a saved model of it, or to save one for the next run.
"""

import argparse
import time
import tomllib
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path

import bm25s
import numpy as np
import polars as pl
from Stemmer import Stemmer

import whyrec
from benchmarks import search_data
from whyrec.explain.moderation import Moderator
from whyrec.search.index import ReviewIndex
from whyrec.search.indexing import index_reviews
from whyrec.search.quoting import Quoter
from whyrec.search.trends import find_trends
from whyrec.text.aspects import Aspect
from whyrec.text.features import to_mentions
from whyrec.text.spans import tag_reviews

SINCE = datetime(2017, 7, 1)
FAULTS = [
    "The game crashes every time I save.",
    "Sadly the latest patch is terrible, it crashes when saving.",
    "Constant crashes ruined it for me.",
]
PARAPHRASES = tomllib.loads(Path(__file__).with_name("search_paraphrases.toml").read_text("utf-8"))
QUESTIONS = ["how long is it?", "is the story good?", "does it work with a controller?"]


def questions(data: Path, part: str) -> None:
    for name, table in [
        (f.__name__, f(data, part)) for f in (search_data.epqa, search_data.subjqa)
    ]:
        # ePQA lists each question's sentences in a ranker's order, which must not break ties.
        table = table.sample(fraction=1, shuffle=True, seed=0)
        titles = table.select("item", title="product").unique()
        reviews = search_data.as_reviews(table)
        model = whyrec.fit(reviews, items=titles, model="popular")
        right, answered = [], {0: [], 2: []}
        asked = table.group_by("item", "question").agg(best=pl.max("label"), worst=pl.min("label"))
        for item, question, best, worst in asked.iter_rows():
            answer = model.ask(question, item=item, k=1)
            if best == 2 and worst < 2:
                right.append(bool(answer.quotes) and table["label"][answer.quotes[0].review] == 2)
            answered.get(best, []).append(answer.answered)
        balanced = (np.mean(answered[2]) + 1 - np.mean(answered[0])) / 2
        print(
            f"{name}: first sentence right {np.mean(right):.1%} of {len(right)}; `answered` "
            f"{balanced:.1%} balanced ({np.mean(answered[2]):.0%} of {len(answered[2])} with an "
            f"answer, {np.mean(answered[0]):.0%} of {len(answered[0])} with none)"
        )


def quality(data: Path, part: str) -> None:
    reviews, merits = search_data.laptop_shop(data, part)
    model = whyrec.fit(reviews, model="popular")
    percentiles = []
    for need, merit in merits.items():
        top = [int(card.item) for card in model.recommend(need=need)]
        percentiles.append(np.mean([(merit < merit[item]).mean() for item in top] or [0.5]))
    print(
        f"quality: the top ten are at percentile {100 * np.mean(percentiles):.0f} (synthetic shop)"
    )


def needs(model: whyrec.Recommender, data: Path, part: str) -> None:
    tags, games = search_data.steam_tags(data, part)
    reworded = {PARAPHRASES[tag]: hits for tag, hits in tags.items() if tag in PARAPHRASES}
    rankers = {
        "whyrec": lambda need: [card.item for card in model.recommend(need=need, only=games)],
        "BM25": _pooled_bm25(model, games),
    }
    discounts = 1 / np.log2(np.arange(2, 12))
    for kind, asked in [("tags", tags), ("model-written paraphrases", reworded)]:
        for name, ranker in rankers.items():
            found = [[item in hits for item in ranker(need)] for need, hits in asked.items()]
            ndcg = np.mean([discounts[: len(each)] @ each for each in found]) / discounts.sum()
            print(f"needs: {name}'s NDCG@10 is {100 * ndcg:.1f} over {len(asked)} {kind}")


def _pooled_bm25(model: whyrec.Recommender, items: list[str]) -> Callable[[str], list[str]]:
    """The ten best items for a query, where all of an item's reviews are one document."""
    reviews = model.snapshot.scan_reviews().filter(pl.col("item").is_in(items))
    pooled = reviews.group_by("item").agg(pl.col("text").str.join(" ")).sort("item").collect()
    tokenize = partial(bm25s.tokenize, stemmer=Stemmer("english"), show_progress=False)
    index = bm25s.BM25(corpus=pooled["item"].to_list())
    index.index(tokenize(pooled["text"].to_list()), show_progress=False)
    return lambda query: list(index.retrieve(tokenize(query), show_progress=False).documents[0])


def trends(model: whyrec.Recommender) -> None:
    print(f"trends: {len(model.trends(SINCE, k=1000))} with the real dates")
    reviews = model.snapshot.scan_reviews().collect()
    [segment] = model._asking.reviews.segments

    def found(index: ReviewIndex) -> list:
        quoter, every = (
            Quoter(index, Moderator(), lambda _: None),
            np.ones(len(index.item_ids), bool),
        )
        return find_trends(index, SINCE, None, every, 1000, quoter).changes

    shuffles = [reviews.with_columns(pl.col("time").shuffle(s).over("item")) for s in range(10)]
    print("  with shuffled dates:", [len(found(ReviewIndex.of(r, segment))) for r in shuffles])
    shuffled, index = shuffles[0], ReviewIndex.of(shuffles[0], segment)
    sizes = shuffled.group_by("item").agg(recent=(pl.col("time") >= SINCE).sum(), total=pl.len())
    sizes = sizes.filter(pl.col("total") >= 2 * pl.col("recent")).sort("item")
    for low, high in [(15, 30), (30, 45), (45, 200)]:
        items = sizes.filter(pl.col("recent").is_between(low, high, "left"))["item"].head(8)
        caught = 0
        for item in items:
            changes = found(_with_fault(index, item, model.snapshot.read_aspects()))
            caught += any(c.item == item and c.direction == "worse" for c in changes)
        print(f"  planted among {low} to {high} recent reviews: {caught} of {len(items)} found")


def _with_fault(index: ReviewIndex, item: str, aspects: list[Aspect]) -> ReviewIndex:
    """A fifth of the item's recent reviews gain a sentence about crashes."""
    reviews = index.reviews.filter(item=item)
    rows = (reviews["time"] >= SINCE).arg_true().gather_every(5)
    texts = [f"{reviews['text'][row]}\n{FAULTS[n % len(FAULTS)]}" for n, row in enumerate(rows)]
    reviews = reviews.with_columns(reviews["text"].clone().scatter(rows, texts))
    changed = reviews[rows]
    mentions = to_mentions(tag_reviews(changed), changed, aspects)
    mentions = mentions.with_columns(changed["review_id"].gather(mentions["row"]))
    return index.updated([item], reviews, mentions)


def speed(model: whyrec.Recommender, data: Path) -> None:
    model.warm()
    users = model.users[::40]
    tags = [tag for part in search_data.PARTS for tag in search_data.steam_tags(data, part)[0]]
    items = model.catalogue.ids[::10]

    def median(call: Callable, arguments: Iterable) -> float:
        seconds = []
        for argument in arguments:
            start = time.process_time()
            call(argument)
            seconds.append(time.process_time() - start)
        return 1000 * float(np.median(seconds))

    plain = median(model.recommend, users)
    tag, wordy = (
        median(lambda pair: model.recommend(pair[0], need=pair[1]), zip(users, texts, strict=False))
        for texts in (tags, PARAPHRASES.values())
    )
    ask = median(lambda n: model.ask(QUESTIONS[n % 3], item=items[n]), range(len(items)))
    print(f"speed, in CPU time: a plain list {plain:.2f} ms")
    for name, taken in [("a tag as a need", tag), ("a paraphrase", wordy), ("a question", ask)]:
        print(f"  {name} {taken:.1f} ms, {taken / plain:.0f} times as long")
    tables = model.snapshot.scan_reviews().collect(), model.snapshot.scan_mentions().collect()
    print(f"  indexing {median(lambda _: index_reviews(*tables), [0]) / 1000:.1f} s")


def steam_model(data: Path, folder: Path | None) -> whyrec.Recommender:
    if folder is not None and folder.exists():
        return whyrec.load(folder)
    start = time.process_time()
    model = whyrec.fit(data / "steam" / "reviews.parquet", out=folder)
    print(f"fitting steam took {time.process_time() - start:.0f} s of CPU time")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "tasks", nargs="*", default=["questions", "quality", "needs", "trends", "speed"]
    )
    parser.add_argument("--part", choices=search_data.PARTS, default="test")
    parser.add_argument("--steam", type=Path)
    given = parser.parse_args()
    if "questions" in given.tasks:
        questions(given.data, given.part)
    if "quality" in given.tasks:
        quality(given.data, given.part)
    if {"needs", "trends", "speed"} & set(given.tasks):
        model = steam_model(given.data, given.steam)
        if "needs" in given.tasks:
            needs(model, given.data, given.part)
        if "trends" in given.tasks:
            trends(model)
        if "speed" in given.tasks:
            speed(model, given.data)


if __name__ == "__main__":
    main()
