"""Unlabelled sentences from the review corpora, for the teacher to label."""

import random
from pathlib import Path

import polars as pl

from training import labelled
from whyrec.text.sentences import split_sentences, strip_markup

# How many sentences each source gives at most.
BENCHMARK_CORPORA = {"instruments": 26_000, "steam": 26_000}
RAW_FILES = {
    "yelp2022_review.json": ("text", 8_000),
    "All_Beauty_5.json.gz": ("reviewText", 5_000),
    "Magazine_Subscriptions_5.json.gz": ("reviewText", 4_000),
}

# Synthetic sentences, for turns of phrase that are too rare in the corpora to be learnt there.
FEATURES = (
    "battery", "battery life", "screen", "strap", "zipper", "fabric", "sound", "service", "food",
    "handle", "lid", "motor", "software", "story", "packaging", "delivery", "price", "size",
    "smell", "setup", "hinge", "remote", "camera", "finish", "keyboard", "warranty",
    "instructions", "seat", "cable", "flavor", "app", "blade", "stitching", "power supply",
    "wifi", "staff", "memory", "lens",
)  # fmt: skip
ADJECTIVES = (
    "good", "great", "excellent", "sturdy", "reliable", "impressive", "comfortable", "accurate",
    "responsive", "pleasant", "fast", "bad", "terrible", "awful", "flimsy", "disappointing",
    "noisy", "annoying", "weak", "slow", "useless", "poor", "unreliable",
)  # fmt: skip
TEMPLATES = (
    "The {a} is not {x}.",
    "The {a} isn't {x} at all.",
    "The {a} is {x} but the {b} is {y}.",
    "{x} {a}, {y} {b}.",
    "The {a} is far from {x}.",
    "I wouldn't call the {a} {x}.",
    "I expected a {x} {a}, but it was {y}.",
    "The {a} was never {x}, although the {b} is {y}.",
    "I wish the {a} was {x}.",
    "No problems with the {a}, and the {b} is {x}.",
    "The {a} could be better, but I can't complain about the {b}.",
    "It comes with a {a} and a {b}.",
    "I checked the {a} before I looked at the {b}.",
    "The {a} broke in a week, and the {b} is {x}.",
    "{a} {x}",
)


def sample_sentences(texts: pl.Series, count: int) -> list[str]:
    found: dict[str, None] = {}
    for text in texts.drop_nulls().shuffle(seed=0):
        # A few from each review, so that long reviews do not crowd out the rest.
        sentences = [s for s in split_sentences(strip_markup(text)) if 8 <= len(s) <= 240]
        found |= dict.fromkeys(sentences[:12])
        if len(found) >= count:
            break
    return list(found)


def corpus_sentences(data: Path) -> list[str]:
    oats = labelled.read_oats(data, "train")[labelled.OATS_LABELLED :]
    sentences = [sentence.text for sentence in oats]
    for name, count in BENCHMARK_CORPORA.items():
        reviews = pl.read_parquet(data / name / "reviews.parquet")
        # No test row of either split may reach a model, the tagger included.
        sentences += sample_sentences(
            reviews.filter(random_split="train", time_split="train")["text"], count
        )
    for name, (column, count) in RAW_FILES.items():
        texts = pl.read_ndjson(data / "raw" / name, schema={column: pl.String})[column]
        sentences += sample_sentences(texts, count)
    return sentences


def synthetic_sentences(count: int = 3000) -> list[str]:
    rng = random.Random(0)
    return [
        rng.choice(TEMPLATES).format(
            **dict(zip("abxy", rng.sample(FEATURES, 2) + rng.sample(ADJECTIVES, 2), strict=True))
        )
        for _ in range(count)
    ]
