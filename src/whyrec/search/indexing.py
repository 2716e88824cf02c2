"""Read reviews and their mentions into a segment of the index."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec import progress
from whyrec.data.corpus import positions
from whyrec.explain.judging import COUNTED, is_counted
from whyrec.search import words
from whyrec.search.item_vectors import item_vectors
from whyrec.search.postings import invert, is_negated, sentiment_of, use_of
from whyrec.search.segment import Segment, Sentences
from whyrec.search.words import LANGUAGES, Role
from whyrec.text.language import languages_of
from whyrec.text.sentences import plain_text, sentence_places

CHARACTERS_AT_ONCE = 1_000_000
# The mood of a sentence with no verdict, for each star that its review is short of four.
STAR_MOOD = 0.2
# How much a use with neither a verdict nor few stars dilutes a word's tone.
UNJUDGED_WEIGHT = 0.3


class _Spellings:
    """Numbers each distinct token of each language."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, str]] = []
        self.roles = bytearray()
        self._numbers: dict[str, dict[str, int]] = {language: {} for language in LANGUAGES}

    def numbers(self, tokens: list[str], language: str) -> list[int]:
        known = self._numbers[language]
        for token in tokens:
            if token not in known:
                known[token] = len(self.rows)
                self.rows.append((token, language))
                self.roles.append(words.role_of(token, language))
        return [known[token] for token in tokens]


class _Batch(NamedTuple):
    """Some reviews' sentences, and their terms end to end."""

    reviews: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    lengths: NDArray[np.int32]
    spellings: NDArray[np.int32]
    uses: NDArray[np.uint8]
    complaints: NDArray[np.int64]
    """The sentence of each complaint, counted from the first batch's start."""
    aspects: NDArray[np.object_]


def index_reviews(
    reviews: pl.DataFrame, mentions: pl.DataFrame, *, with_item_vectors: bool = True
) -> Segment:
    """Index each review's `title` and `text`. A mention's `row` is its place in `reviews`."""
    spellings = _Spellings()
    batches: list[_Batch] = []
    sentence_count = 0
    with progress.task("Indexing reviews", len(reviews)) as advance:
        for first, some, their_mentions in _in_batches(reviews, mentions):
            batches.append(_read(first, sentence_count, some, their_mentions, spellings))
            sentence_count += len(batches[-1].reviews)
            advance(len(some))
    whole = _Batch(*map(np.concatenate, zip(*batches, strict=True)))
    del batches
    terms, term_of = _terms(spellings, np.bincount(whole.spellings, minlength=len(spellings.rows)))
    used = term_of[whole.spellings]
    postings = invert(used, whole.uses, whole.lengths, len(terms))
    # Where the tagger finds no verdict, few stars still hint that a word names a fault.
    stars = (reviews["rating"].fill_null(4).to_numpy().clip(max=4) - 4) * np.float32(STAR_MOOD)
    sentiment, plain = sentiment_of(whole.uses), ~is_negated(whole.uses)
    moods = np.where(sentiment != 0, sentiment, stars[whole.reviews].repeat(whole.lengths))
    heard = np.maximum(np.abs(moods), UNJUDGED_WEIGHT)
    terms = terms.with_columns(
        mood=np.bincount(used[plain], moods[plain], len(terms)).astype(np.float32),
        heard=np.bincount(used[plain], heard[plain], len(terms)).astype(np.float32),
    )
    aspects = pl.Series(whole.aspects.tolist(), dtype=pl.String)
    complaints = pl.DataFrame({"sentence": whole.complaints.astype(np.int32), "aspect": aspects})
    item_ids = reviews["item"].unique().sort()
    items = positions(reviews["item"], item_ids)[whole.reviews]
    vectors = item_vectors(postings, items, len(item_ids) if with_item_vectors else 0)
    sentences = Sentences(whole.reviews, whole.starts, whole.ends)
    return Segment(terms, sentences, postings, complaints, vectors)


def _in_batches(
    reviews: pl.DataFrame, mentions: pl.DataFrame
) -> Iterator[tuple[int, pl.DataFrame, pl.DataFrame]]:
    """There is always one batch, if only an empty one."""
    size = pl.sum_horizontal(pl.col("title", "text").str.len_bytes().cast(pl.Int64))
    counts = reviews.select((size.cum_sum() // CHARACTERS_AT_ONCE).unique_counts()).to_series()
    mentions = mentions.sort("row", maintain_order=True)
    first = 0
    for count in counts.to_list() or [0]:
        low, high = mentions["row"].search_sorted(pl.Series([first, first + count]), "left")
        yield first, reviews.slice(first, count), mentions[low:high]
        first += count


def _read(
    first: int,
    first_sentence: int,
    reviews: pl.DataFrame,
    mentions: pl.DataFrame,
    spellings: _Spellings,
) -> _Batch:
    texts = [plain_text(*review) for review in reviews.select("title", "text").iter_rows()]
    mentions = mentions.with_columns(pl.col("row").cast(pl.Int64) - first)
    mentions = mentions.with_columns(rating=reviews["rating"].gather(mentions["row"]))
    places, numbers = [], list[int]()
    for row, (text, language) in enumerate(zip(texts, _languages(texts, mentions), strict=True)):
        for start, end in sentence_places(text):
            tokens = words.tokens_of(text[start:end])
            places.append((row, start, end, len(tokens)))
            numbers += spellings.numbers(tokens, language)
    rows, starts, ends, counts = np.array(places, np.int32).reshape(-1, 4).T
    spelt = np.array(numbers, np.int32)
    roles = np.array(spellings.roles, np.int8)[spelt]
    sentences = np.repeat(np.arange(len(rows)), counts)
    clauses = words.clauses_of(roles, sentences)
    verdicts, signs, aspects, is_complaint = _verdict_tokens(
        mentions, texts, Sentences(rows, starts, ends), counts
    )
    sentiment = _nearest_verdict(verdicts, signs, sentences, clauses)
    is_term = roles <= Role.FREE
    uses = use_of(sentiment, words.negated_tokens(roles, clauses))
    lengths = np.bincount(sentences[is_term], minlength=len(rows)).astype(np.int32)
    complaints = sentences[verdicts[is_complaint]] + first_sentence, aspects[is_complaint]
    return _Batch(rows + first, starts, ends, lengths, spelt[is_term], uses[is_term], *complaints)


def _languages(texts: list[str], mentions: pl.DataFrame) -> list[str]:
    """The tagger has told most reviews' language. An unknown one is indexed as English is."""
    told: dict[int, str | None] = dict(mentions.select("row", "language").drop_nulls().iter_rows())
    untold = [row for row, text in enumerate(texts) if text and row not in told]
    told |= zip(untold, languages_of([texts[row] for row in untold]), strict=True)
    languages = (told.get(row) or "" for row in range(len(texts)))
    return [language if language in LANGUAGES else "en" for language in languages]


def _verdict_tokens(
    mentions: pl.DataFrame, texts: list[str], sentences: Sentences, counts: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int8], NDArray[np.object_], NDArray[np.bool_]]:
    """The tokens at which verdicts stand, in order; their signs, aspects and which are complaints.

    A complaint is one that item pages count. They doubt a verdict that goes against its review's
    stars, but it still gives its words their sign: a new fault often shows first in such reviews.
    """
    is_likely = pl.col("relevance").is_not_null() & (pl.col("confidence") >= COUNTED)
    is_verdict = is_counted() | is_likely & (pl.col("sentiment") != 0)
    verdicts = mentions.filter(is_verdict, pl.col("quote").is_not_null())
    within = pl.coalesce("start", "opinion_start", 0).clip(0)
    edges = np.searchsorted(sentences.reviews, np.arange(len(texts) + 1)).tolist()
    starts, firsts = sentences.starts.tolist(), (np.cumsum(counts) - counts).tolist()
    tokens = np.full(len(verdicts), -1)
    for number, (row, quote, offset) in enumerate(verdicts.select("row", "quote", within).rows()):
        # A caller's own quote need not be a whole sentence, or be in the review at all.
        if (place := texts[row].find(quote)) < 0:
            continue
        owner = bisect_right(starts, place + offset, edges[row], edges[row + 1]) - 1
        if owner >= edges[row] and counts[owner]:
            before = len(words.tokens_of(texts[row][starts[owner] : place + offset]))
            tokens[number] = firsts[owner] + min(before, counts[owner] - 1)
    order = np.argsort(tokens, kind="stable")[np.count_nonzero(tokens < 0) :]
    signs, aspects, is_complaint = verdicts[order].select(
        pl.col("sentiment").cast(pl.Int8),
        pl.col("aspect").cast(pl.String),
        is_complaint=is_counted() & (pl.col("sentiment") < 0),
    )
    return tokens[order], signs.to_numpy(), aspects.to_numpy(), is_complaint.to_numpy()


def _nearest_verdict(
    verdicts: NDArray[np.int64],
    signs: NDArray[np.int8],
    sentences: NDArray[np.int64],
    clauses: NDArray[np.int64],
) -> NDArray[np.int8]:
    """Each token's sentiment: that of the nearest verdict in its sentence, by clauses first."""
    if not len(verdicts):
        return np.zeros(len(sentences), np.int8)
    tokens = np.arange(len(sentences))
    following = np.searchsorted(verdicts, tokens)
    sides = np.clip([following - 1, following], 0, len(verdicts) - 1)
    places = verdicts[sides]
    distances = np.abs(clauses[places] - clauses) * 1000.0 + np.abs(places - tokens)
    distances[sentences[places] != sentences] = np.inf
    nearest = sides[distances.argmin(axis=0), tokens]
    return np.where(np.isfinite(distances.min(axis=0)), signs[nearest], 0).astype(np.int8)


def _terms(
    spellings: _Spellings, counts: NDArray[np.int64]
) -> tuple[pl.DataFrame, NDArray[np.int32]]:
    """The terms, the most used first, each with its usual `word`; and each spelling's term."""
    used = np.flatnonzero(counts)
    rows = [spellings.rows[number] for number in used.tolist()]
    table = pl.DataFrame(
        [(words.stem_of(*row), *row) for row in rows],
        dict.fromkeys(["stem", "word", "language"], pl.String),
        orient="row",
    ).with_columns(count=counts[used])
    # A bare word, such as "jacket", has a better vector than "jackets".
    is_bare = (pl.col("word") == pl.col("stem")) & (
        pl.col("count") >= pl.col("count").max().over("stem") / 10
    )
    terms = (
        table.sort(is_bare, "count", "word", descending=[True, True, False])
        .group_by("stem", maintain_order=True)
        .agg(pl.col("word", "language").first(), pl.col("count").sum())
        .sort("count", "stem", descending=[True, False])
    )
    term_of = np.zeros(len(counts), np.int32)
    term_of[used] = table["stem"].cast(pl.Enum(terms["stem"])).to_physical().to_numpy()
    return terms.drop("count"), term_of
