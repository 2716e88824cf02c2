"""The inverted index: for each term, the sentences that have it, and how it is used there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import bm25s
import numpy as np
from numpy.typing import NDArray

# A use of a term has one of three sentiments, and is negated or not.
USES = 6
NEUTRAL_USE = 2
# BM25's usual k1. Sentences differ less in length than documents do, so length counts for less.
K1, B = 1.2, 0.4


def use_of(sentiment: NDArray[np.int8], negated: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.asarray((sentiment + 1) * 2 + negated, np.uint8)


def sentiment_of(uses: NDArray[np.uint8]) -> NDArray[np.int8]:
    return np.asarray((uses >> 1).astype(np.int8) - 1)


def is_negated(uses: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return (uses & 1).astype(bool)


@dataclass(frozen=True)
class Postings:
    """The postings of term `t` are those from `starts[t]` up to `starts[t + 1]`."""

    starts: NDArray[np.int64]
    sentences: NDArray[np.int32]
    uses: NDArray[np.uint8]
    percents: NDArray[np.uint8]
    """BM25's weight without its IDF: 100 for one use in a sentence of average length."""

    def sentences_of(self, term: int) -> NDArray[np.int32]:
        return self.sentences[self.starts[term] : self.starts[term + 1]]


def invert(
    terms: NDArray[np.int32], uses: NDArray[np.uint8], lengths: NDArray[np.int32], term_count: int
) -> Postings:
    """Index the terms of many sentences, given end to end with each sentence's length."""
    if not len(terms):
        return Postings(np.zeros(term_count + 1, np.int64), terms, uses, uses)
    # To bm25s, each use of a term is a word of its own, so "leaks" and "never leaks" stay apart.
    keys = terms * np.int32(USES) + uses
    occurs = np.zeros(term_count * USES, bool)
    occurs[keys] = True
    present = np.flatnonzero(occurs)
    word_ids = (np.cumsum(occurs, dtype=np.int32) - 1)[keys]
    matrix = bm25s.BM25(k1=K1, b=B, method="lucene", csc_backend="scipy").build_index_from_ids(
        list(range(len(present))), _Sentences(word_ids, lengths), show_progress=False
    )
    # Rarity is weighed at query time, from all of a term's uses in every segment of the index.
    counts = np.diff(matrix["indptr"])
    idf = np.log1p((len(lengths) - counts + 0.5) / (counts + 0.5))
    percents = matrix["data"] * np.repeat((100 * (K1 + 1) / idf).astype(np.float32), counts)
    return Postings(
        matrix["indptr"][np.searchsorted(present, np.arange(term_count + 1) * USES)].astype(
            np.int64
        ),
        matrix["indices"].astype(np.int32, copy=False),
        np.repeat((present % USES).astype(np.uint8), counts),
        percents.round().astype(np.uint8),
    )


class _Sentences:
    """The lists of ids that bm25s reads, made one at a time so that they never fill memory."""

    def __init__(self, ids: NDArray[np.int32], lengths: NDArray[np.int32]) -> None:
        self._ids = ids.data
        self._edges = np.r_[0, np.cumsum(lengths)].data

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __iter__(self) -> Iterator[Sequence[int]]:
        return (self._ids[first:stop] for first, stop in pairwise(self._edges))
