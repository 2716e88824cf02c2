"""What cards cost, and whether their headlines are true, for a saved model.

    python benchmarks/cards.py FOLDER

It works on a copy of the folder. Times are the CPU's, so they are for one core.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import process_time

import polars as pl

import whyrec
from whyrec.explain.judging import is_counted

USERS, BULK_USERS, SENTENCES = 300, 3_000, 5_000


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = process_time()
    work(*arguments, **options)
    return process_time() - start


def report_speed(model: whyrec.Recommender, users: list[str]) -> None:
    print(f"Warming: {seconds(model.warm):.1f} s")
    times = [seconds(model.recommend, user) for user in users[:USERS]]
    print(f"An explained list of ten: median {median(times) * 1e3:.2f} ms")
    bulk = users[:BULK_USERS]
    rate = len(bulk) / seconds(model.recommend_all, users=bulk, explain=True)
    print(f"Lists with headlines and quotes: {rate:,.0f} users a second")
    posts, nexts = [], []
    for number, user in enumerate(users[:20]):
        item = model.recommend(user)[0].item
        review = {"user": f"poster {number}", "item": item, "text": "The sound is poor."}
        posts.append(seconds(model.add_reviews, review))
        nexts.append(seconds(model.recommend, user))
    print(f"Posting a review: median {median(posts) * 1e3:.0f} ms")
    print(f"The next list with that item: median {median(nexts) * 1e3:.2f} ms")


def report_headlines(model: whyrec.Recommender, users: list[str]) -> None:
    """Each user's history is given as a visitor's, so that one item can be taken out of it."""
    falls = []
    for user in users[:60]:
        liked = [each.item for each in model.history(user) if (each.rating or 5) >= 4]
        for card in model.recommend(liked=liked) if len(liked) > 1 else ():
            if card.headline_item is not None:
                rest = [item for item in liked if item != card.headline_item]
                falls.append(model.explain(None, card.item, liked=rest).score < card.score)
    print(f"The score falls without the credited item: {sum(falls)} of {len(falls)} headlines")


def show_cards(model: whyrec.Recommender, count: int, seed: int) -> None:
    """For reading. Each is drawn from a random user's first twenty, and no product comes twice."""
    chance, cards = random.Random(seed), {}
    for user in chance.sample(model.users, len(model.users)):
        card = chance.choice(list(model.recommend(user, 20)))
        if len(cards) == count:
            break
        cards.setdefault(card.item, card)
    for number, card in enumerate(cards.values(), 1):
        print(f"{number}. {card.title or card.item}: {card.headline}")
        labels = {p.key: f"{p.label} +{p.praise} -{p.complaints}" for p in card.points}
        for quote in card.quotes:
            label, side = labels.get(quote.point or "", ""), "+" if quote.sentiment > 0 else "-"
            print(f"  {label} ({quote.aspect}) {side} {quote.text}")


def report_moderation(model: whyrec.Recommender) -> None:
    mentions = model.live.mentions_of(model.catalogue.ids).filter(is_counted(), sentiment=-1)
    sentences = mentions.unique(["review_id", "quote"], maintain_order=True).drop_nulls("quote")
    sample = sentences.sample(min(SENTENCES, len(sentences)), seed=0)
    titles = pl.Series([model.catalogue.title_of(item) for item in sample["item"]], dtype=pl.String)
    withheld = (~model.opinions.moderator.allows(sample.with_columns(item_title=titles))).sum()
    print(f"Complaints that are withheld: {withheld:,} of {len(sample):,} sentences")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-timing", action="store_true", help="for a busy machine")
    parser.add_argument("--read", type=int, metavar="N", help="only print N random cards")
    parser.add_argument("--seed", type=int, default=0, help="of those cards")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = whyrec.load(shutil.copytree(arguments.folder, Path(scratch) / "model"))
        if arguments.read:
            show_cards(model, arguments.read, arguments.seed)
            return
        users = model.users
        random.Random(0).shuffle(users)
        if not arguments.no_timing:
            report_speed(model, users)
        report_headlines(model, users)
        report_moderation(model)


if __name__ == "__main__":
    main()
