"""Text from the review corpora, which has stars and no other labels."""

import random
from functools import cache
from pathlib import Path

import polars as pl

from whyrec.text.sentences import split_sentences, strip_markup

RAW_FILES = ("All_Beauty_5.json.gz", "Magazine_Subscriptions_5.json.gz")


@cache
def corpora(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `text` and `rating` of Amazon's reviews, and of Steam's."""
    # No test row of either split may reach a model, the tagger included.
    instruments, steam = (
        pl.read_parquet(data / name / "reviews.parquet")
        .filter(random_split="train", time_split="train")
        .select("text", pl.col("rating").cast(pl.Float64))
        for name in ("instruments", "steam")
    )
    schema = {"reviewText": pl.String, "summary": pl.String, "overall": pl.Float64}
    raw = pl.concat(pl.read_ndjson(data / "raw" / name, schema=schema) for name in RAW_FILES)
    parts = [raw.select(text=column, rating="overall") for column in ("reviewText", "summary")]
    amazon = pl.concat([instruments, *parts])
    return tuple(t.drop_nulls().unique("text", maintain_order=True) for t in (amazon, steam))


def rated_reviews(data: Path) -> list[list[tuple[str, int]]]:
    """For each corpus, five-star reviews as for, and those of three stars or fewer as against."""
    return [
        [(text, 1 if stars == 5 else -1) for text, stars in table.iter_rows() if stars != 4]
        for table in corpora(data)
    ]


def short_verdicts(data: Path) -> list[tuple[str, int]]:
    """Reviews of one short sentence, whose stars give its side. Each side has as many."""
    found = []
    for table in corpora(data):
        short = [
            (text.strip(), 1 if stars == 5 else -1)
            for text, stars in table.filter(~pl.col("rating").is_in([3.0, 4.0])).iter_rows()
            if 12 < len(text) < 110 and text.isascii() and len(split_sentences(text)) == 1
        ]
        against, in_favour = ([row for row in short if row[1] == side] for side in (-1, 1))
        found += against + random.Random(0).sample(in_favour, min(len(against), len(in_favour)))
    return found


def corpus_sentences(data: Path, count: int) -> list[str]:
    """About `count` sentences of each corpus."""
    sentences = []
    for table in corpora(data):
        found: dict[str, None] = {}
        for text in table["text"].shuffle(seed=0):
            # A few from each review, so that long reviews do not crowd out the rest.
            usable = [s for s in split_sentences(strip_markup(text)) if 8 <= len(s) <= 240]
            found |= dict.fromkeys(usable[:12])
            if len(found) >= count:
                break
        sentences += found
    return sentences
