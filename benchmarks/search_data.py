"""The labelled questions and needs that search is measured on, each in two fixed parts.

Settings and weights are chosen on "validation". "test" is only reported.
"""

import ast
import json
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.text.sentences import sentence_places

PARTS = ("validation", "test")
SHOP_SIZE = 100
LAPTOP_NEEDS = {
    "BATTERY": ["long battery life", "a good battery"],
    "DISPLAY": ["a great screen", "beautiful display"],
    "KEYBOARD": ["comfortable keyboard", "nice to type on"],
    "LAPTOP#PRICE": ["good value for money", "not expensive"],
    "LAPTOP#OPERATION_PERFORMANCE": ["fast", "not slow"],
}


def part_of(name: str) -> str:
    return PARTS[zlib.crc32(name.encode()) % 2]


def epqa(data: Path, part: str) -> pl.DataFrame:
    """`item`, `question`, `product`, `text` and `label`. A product's questions share a part."""
    table = pl.read_parquet(data / "questions" / "epqa.parquet")
    return table.filter(pl.Series([part_of(product) == part for product in table["product"]]))


def subjqa(data: Path, part: str) -> pl.DataFrame:
    """As `epqa`: each question with one review's sentences, marked 2 where an answer starts."""
    rows = []
    for path in sorted(
        (data / "questions").glob(f"subjqa-*-{'test' if part == 'test' else 'dev'}*")
    ):
        table = pl.read_csv(path, infer_schema=False)
        pairs = table.group_by("q_review_id", maintain_order=True).agg(
            pl.col("question", "review").first(), "human_ans_indices"
        )
        for item, question, review, answers in pairs.iter_rows():
            text = review.removesuffix(" ANSWERNOTFOUND")
            spans = [ast.literal_eval(answer) for answer in answers]
            for start, end in sentence_places(text):
                label = 2 * any(start <= first < end for first, _ in spans)
                rows.append((item, question, None, text[start:end], label))
    names = {"item": pl.String, "question": pl.String, "product": pl.String, "text": pl.String}
    return pl.DataFrame(rows, names | {"label": pl.Int64}, orient="row")


def steam_tags(data: Path, part: str) -> tuple[dict[str, set[str]], list[str]]:
    """The games of each tag that has 12 to 250 of them, and all the games that have tags."""
    items = pl.read_ndjson(data / "steam" / "items.jsonl.gz", infer_schema_length=None)
    tags = items.select("item", "tags").explode("tags").drop_nulls().group_by("tags").agg("item")
    chosen = {
        tag: set(games)
        for tag, games in tags.sort("tags").iter_rows()
        if 12 <= len(games) <= 250 and part_of(tag) == part
    }
    return chosen, items["item"].to_list()


def as_reviews(table: pl.DataFrame) -> pl.DataFrame:
    """Each question is an item, and each of its sentences is a review by a user of its own."""
    return table.select("item", "text", user=pl.format("reviewer-{}", pl.int_range(pl.len())))


def laptop_shop(data: Path, part: str) -> tuple[pl.DataFrame, dict[str, np.ndarray]]:
    """A synthetic shop of real sentences and no stars, and each product's true merit by need.

    A product's merit on a subject is the chance that a sentence on it is one that MEMD's
    annotators marked as praise.
    """
    pools: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in sorted((data / "absa" / "memd" / "Laptop").glob("*.json")):
        for row in json.loads(path.read_bytes()):
            marks = {(_subject(q["category"]), q["sentiment"]) for q in row["quadruples"]}
            if len(marks) == 1 and part_of(row["raw_words"]) == part:
                pools[marks.pop()].append(row["raw_words"])
    random = np.random.default_rng(0)
    merits = {subject: random.beta(3, 2, SHOP_SIZE) for subject in LAPTOP_NEEDS}
    rows = []
    for item in range(SHOP_SIZE):
        for user in range(random.integers(10, 50)):
            subjects = random.choice(list(LAPTOP_NEEDS), 2, replace=False)
            sides = ["POS" if random.random() < merits[s][item] else "NEG" for s in subjects]
            lines = [random.choice(pools[key]) for key in zip(subjects, sides, strict=True)]
            rows.append((f"reviewer-{user}", str(item), "\n".join(lines)))
    by_need = {need: merits[subject] for subject, needs in LAPTOP_NEEDS.items() for need in needs}
    return pl.DataFrame(rows, ["user", "item", "text"], orient="row"), by_need


def _subject(category: str) -> str:
    return category if category.startswith("LAPTOP") else category.partition("#")[0]
