"""Which complaints about which products have risen or fallen since a date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from whyrec.explain.results import Quote
from whyrec.search import words
from whyrec.search.index import Mask, ReviewIndex
from whyrec.search.matches import FAULT_TONE
from whyrec.search.postings import NEUTRAL_USE, sentiment_of
from whyrec.search.quoting import Quoter
from whyrec.search.results import PlotPoint, Share, Trend, Trends
from whyrec.search.significance import FEWEST_COMPLAINTS, Tables, significant

FEWEST_REVIEWS = 3
LONGEST_DEFAULT = timedelta(days=90)
PERIODS, QUOTES, LABEL_WORDS = 12, 3, 5
# A complaint is tested under each word of it, under its aspect, and as a complaint of any kind.
WORD, ASPECT, ANY = 0, 1, 2
# Most words in complaints, such as "really", name no fault, and need this much stronger evidence.
PLAIN_WORD_HANDICAP = 10
MOSTLY = 0.6
_TOPIC = ["item", "kind", "name"]


@dataclass
class _Topic:
    """One significant test, and the words that stand in much the same reviews."""

    row: dict[str, Any]
    reviews: set[int]
    stems: list[str]


def find_trends(
    index: ReviewIndex,
    since: datetime | None,
    until: datetime | None,
    items: Mask,
    k: int,
    quoter: Quoter,
) -> Trends:
    """Compare the reviews from `since` to `until`, both included, with the earlier ones."""
    dated = pl.DataFrame({"item": index.item_of, "time": index.reviews["time"]})
    dated = dated.with_row_index("review").filter(index.written & items[index.item_of]).drop_nulls()
    first, last = dated.select(first=pl.min("time"), last=pl.max("time")).row(0)
    if since is None and last is not None:
        end = min(last, until or last)
        start = end - min(LONGEST_DEFAULT, max(end - first, timedelta()) / 4)
        since = datetime.combine(start, datetime.min.time())
    days = _day(since), _day(until), _day(first), _day(last)
    if since is None or last is None:
        return Trends(*days, 0, [])
    reviews = dated.filter(pl.col("time") <= (until or last)).with_columns(
        recent=pl.col("time") >= since
    )
    sizes = reviews.group_by("item").agg(reviews=pl.len(), recent_reviews=pl.sum("recent"))
    sizes = sizes.filter(
        pl.col("recent_reviews").is_between(FEWEST_REVIEWS, pl.col("reviews") - FEWEST_REVIEWS)
    )
    reviews = reviews.join(sizes, "item", "semi")
    complaints = _complaints(index).join(reviews, "review")
    tests = _significant_tests(complaints, sizes)
    complaints = complaints.join(tests, _TOPIC, "semi")
    topics = [
        t for of_item in tests.partition_by("item", "worse") for t in _merged(of_item, complaints)
    ]
    topics.sort(key=lambda topic: topic.row["p_value"])
    changes = (_described(topic, complaints, reviews, since, quoter) for topic in topics)
    return Trends(*days, len(sizes), list(islice(changes, k)))


def _day(time: datetime | None) -> str | None:
    return None if time is None else time.date().isoformat()


def _complaints(index: ReviewIndex) -> pl.DataFrame:
    """A row for each complaining `sentence` and each topic in it, with its `review`."""
    parts = []
    for first, segment in index.numbered_segments():
        postings, verdicts = segment.postings, segment.complaints
        # The name of a fault, such as "crashes", is a complaint even where the tagger missed it.
        is_fault = index.tones_of(segment, np.arange(len(segment.terms))) < FAULT_TONE
        unjudged = (postings.uses == NEUTRAL_USE) & is_fault.repeat(np.diff(postings.starts))
        places = np.flatnonzero((sentiment_of(postings.uses) < 0) | unjudged)
        terms = np.searchsorted(postings.starts, places, "right") - 1
        by_word = pl.DataFrame(
            {
                "sentence": postings.sentences[places],
                "name": segment.terms["stem"].gather(terms),
                "is_fault": is_fault[terms],
            }
        )
        for kind, table in [
            (WORD, by_word),
            (ASPECT, verdicts.select("sentence", name="aspect", is_fault=True).drop_nulls()),
            (ANY, verdicts.select("sentence", name=pl.lit(""), is_fault=True)),
        ]:
            parts.append(table.with_columns(pl.col("sentence") + first, kind=pl.lit(kind)))
    table = pl.concat(parts)
    return table.with_columns(
        review=index.review_of[table["sentence"].to_numpy()].astype(np.uint32)
    )


def _significant_tests(complaints: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    tests = (
        complaints.unique(["review", "kind", "name"])
        .group_by(_TOPIC)
        .agg(complaints=pl.len(), recent_complaints=pl.sum("recent"), is_fault=pl.any("is_fault"))
        .filter(pl.col("complaints") >= FEWEST_COMPLAINTS)
        .join(sizes, "item")
    )
    tables = Tables(*(tests[name].cast(pl.Int64).to_numpy() for name in Tables._fields))
    handicaps = np.where(tests["is_fault"], 1, PLAIN_WORD_HANDICAP)
    p_values, found = significant(tables, tests["item"].to_numpy(), handicaps)
    expected = tables.complaints * tables.recent_reviews / tables.reviews
    excess = tables.recent_complaints - expected
    tests = tests.with_columns(p_value=p_values, worse=excess > 0, excess=np.abs(excess))
    return tests.filter(found).sort(pl.col("kind") == ANY, "p_value", *_TOPIC)


def _merged(tests: pl.DataFrame, complaints: pl.DataFrame) -> Iterator[_Topic]:
    """One topic for each fault, from one product's tests that moved the same way."""
    item, worse = tests.select("item", "worse").row(0)
    telling = complaints.filter(item=item, recent=worse)
    topics: list[_Topic] = []
    for row in tests.iter_rows(named=True):
        reviews = set(telling.filter(kind=row["kind"], name=row["name"])["review"])
        stems = [row["name"]] if row["kind"] == WORD else []
        if row["kind"] == ANY:
            # The general change is news only where no one fault accounts for half of it.
            if all(topic.row["excess"] < row["excess"] / 2 for topic in topics):
                topics.append(_Topic(row, reviews, stems))
        elif same := next((t for t in topics if _overlap(t.reviews, reviews) > MOSTLY), None):
            # Only the words that most of its reviews use may name it.
            if len(reviews & same.reviews) > MOSTLY * len(same.reviews):
                same.stems += stems
        else:
            topics.append(_Topic(row, reviews, stems))
    yield from topics


def _overlap(these: set[int], those: set[int]) -> float:
    return len(these & those) / min(len(these), len(those))


def _described(
    topic: _Topic, complaints: pl.DataFrame, reviews: pl.DataFrame, since: datetime, quoter: Quoter
) -> Trend:
    row, index = topic.row, quoter.index
    own = complaints.filter(**{name: row[name] for name in _TOPIC})
    reviews = reviews.filter(item=row["item"]).with_columns(
        complains=pl.col("review").is_in(own["review"].implode())
    )
    # The sentences that have most of the fault's words come first, and then the short ones.
    shared = complaints.filter(pl.col("name").is_in(topic.stems), item=row["item"], kind=WORD)
    ranked = (
        own.filter(recent=row["worse"])
        .join(shared.group_by("sentence").len(), "sentence", "left")
        .sort("sentence")
    )
    sentences = ranked["sentence"].to_numpy()
    starts, ends = index.places_of(sentences)
    merit = ranked["len"].fill_null(0).to_numpy() - np.abs(ends - starts - 60) / 80
    sentences = sentences[np.argsort(-merit, kind="stable")]
    quotes = list(islice(quoter.quotes(sentences, np.full(len(sentences), -1)), QUOTES))
    point = _label(topic.stems, quotes) if row["kind"] == WORD else row["name"] or None
    for quote in quotes:
        quote.aspect = point or ""
    item, after = (
        index.item_ids[row["item"]],
        Share(row["recent_reviews"], row["recent_complaints"]),
    )
    return Trend(
        item,
        quoter.title_of(item),
        point,
        "worse" if row["worse"] else "better",
        Share(row["reviews"] - after.reviews, row["complaints"] - after.complaints),
        after,
        row["p_value"],
        _series(reviews, since),
        quotes,
    )


def _label(stems: list[str], quotes: list[Quote]) -> str:
    """A few words of a quote around the surest stem, so that they too have passed moderation."""
    for quote in quotes:
        written = quote.text.split()
        found = [
            {words.stem_of(t, lang) for t in words.tokens_of(word) for lang in words.LANGUAGES}
            for word in written
        ]
        places = [place for place, own in enumerate(found) if own.intersection(stems)]
        if anchors := [place for place in places if stems[0] in found[place]]:
            spans = [
                (sum(start <= place <= end for place in places), start - end, start, end)
                for start in places
                for end in places
                if start <= anchors[0] <= end < start + LABEL_WORDS
            ]
            *_, start, end = max(spans)
            return " ".join(written[start : end + 1]).strip(".,;:!?()\"'").lower()
    return "a complaint that cannot be quoted"


def _series(reviews: pl.DataFrame, since: datetime) -> list[PlotPoint]:
    """Periods of equal length, one of which starts at `since`."""
    days = ((reviews["time"] - since).dt.total_seconds() // 86_400).to_numpy()
    width = int(days.max() - days.min()) // (PERIODS - 1) + 1
    periods = days // width
    first = int(periods.min())
    counts = np.bincount(periods - first)
    complaints = np.bincount(periods - first, reviews["complains"].to_numpy())
    starts = (since + timedelta(days=(first + n) * width) for n in range(len(counts)))
    return [
        PlotPoint(int(count), int(complaining), start.date().isoformat())
        for count, complaining, start in zip(counts, complaints, starts, strict=True)
    ]
