"""Which sentences have a phrase's words, or words that mean much the same in any language."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyrec.search.index import Floats, Ints, Mask, ReviewIndex
from whyrec.search.matches import Matches
from whyrec.search.phrases import Phrase
from whyrec.search.postings import NEUTRAL_USE
from whyrec.search.segment import Segment
from whyrec.search.synonyms import synonyms_of, vectors_of
from whyrec.text.vectors import embed

# A sentence paraphrases a phrase from this cosine. So many are compared, and so much of each.
PARAPHRASE, PARAPHRASES_READ, CHARACTERS_READ = 0.5, 60, 400


class _Hits(NamedTuple):
    """The postings of one word's synonyms, the weakest synonym first."""

    sentences: Ints
    likeness: Floats
    percents: NDArray[np.uint8]
    uses: NDArray[np.uint8]
    tones: Floats


def match(
    index: ReviewIndex, phrase: Phrase, item: int | None = None, also: Ints | None = None
) -> Matches:
    """The current sentences, of one item or of all, that have any of a phrase's words.

    `also` has sentences to include even if they have none. The phrase must have a word.
    """
    vectors, count = vectors_of(phrase, index), len(phrase.words)
    found: list[list[_Hits]] = [[] for _ in vectors]
    for first, segment in index.numbered_segments():
        for parts, (terms, alike) in zip(found, synonyms_of(phrase, vectors, segment), strict=True):
            parts.append(_postings(first, segment, terms, alike, index.tones_of(segment, terms)))
    hits = [_Hits(*map(np.concatenate, zip(*parts, strict=True))) for parts in found]
    weights = _weights(hits[:count], phrase, len(index.review_of))
    tone = _tone(hits[:count], phrase, weights)
    wanted = index.is_current if item is None else index.is_current & (index.item_of == item)
    hits = [_among(each, wanted[index.review_of[each.sentences]]) for each in hits]
    sentences = _distinct([*(each.sentences for each in hits), *([] if also is None else [also])])
    columns = np.empty(len(index.review_of), np.int32)
    columns[sentences] = np.arange(len(sentences))
    likeness, percents, tones = np.zeros((3, len(hits), len(sentences)), np.float32)
    uses = np.full(likeness.shape, NEUTRAL_USE, np.uint8)
    for row, each in enumerate(hits):
        # Where a sentence has two synonyms, the stronger comes later, and so is the one kept.
        places = columns[each.sentences]
        likeness[row, places], percents[row, places] = each.likeness, each.percents
        uses[row, places], tones[row, places] = each.uses, each.tones
    return Matches(phrase, sentences, weights, likeness, percents, uses, tones, tone)


def with_paraphrases(index: ReviewIndex, matches: Matches) -> Matches:
    """Where few sentences have a phrase's words, compare the nearest with it as wholes."""
    # A sum of word vectors has no negation, so "good picks" would pass for "picks do not slip".
    if matches.phrase.negated or np.count_nonzero(matches.is_on_topic) >= PARAPHRASES_READ // 2:
        return matches
    columns = np.argsort(-matches.coverage, kind="stable")[:PARAPHRASES_READ]
    texts = [text[:CHARACTERS_READ] for text in index.texts_of(matches.sentences[columns])]
    vectors = embed([" ".join(word.text for word in matches.phrase.words), *texts])
    cosines = vectors[1:] @ vectors[0]
    paraphrase = np.zeros(len(matches.sentences), np.float32)
    paraphrase[columns] = np.interp(cosines, (PARAPHRASE, 1), (matches.least_coverage, 0.95), 0)
    return replace(matches, paraphrase=paraphrase)


def _postings(first: int, segment: Segment, terms: Ints, likeness: Floats, tones: Floats) -> _Hits:
    postings = segment.postings
    starts, stops = postings.starts[terms], postings.starts[terms + 1]
    runs = [slice(0), *map(slice, starts.tolist(), stops.tolist())]
    sentences, percents, uses = (
        np.concatenate([postings.sentences[run] for run in runs]),
        np.concatenate([postings.percents[run] for run in runs]),
        np.concatenate([postings.uses[run] for run in runs]),
    )
    counts = stops - starts
    return _Hits(sentences + first, likeness.repeat(counts), percents, uses, tones.repeat(counts))


def _weights(hits: list[_Hits], phrase: Phrase, sentence_count: int) -> Floats:
    """Inverse document frequency. What a phrase denies is its point, and so counts double."""
    counts = np.array([each.likeness @ each.likeness for each in hits])
    # The added sentences keep a small shop's few counts from deciding which word matters.
    rarity = np.log1p((sentence_count + 200) / (counts + 2 + sentence_count / 5000))
    rarity *= [1 + word.negated for word in phrase.words]
    return np.asarray(rarity / rarity.sum(), np.float32)


def _tone(hits: list[_Hits], phrase: Phrase, weights: Floats) -> float:
    """The mean tone of the words that decide a phrase's sense: the denied ones, if it has any."""
    total = weight = 0.0
    for each, word, share in zip(hits, phrase.words, weights.tolist(), strict=True):
        if len(each.tones) and word.negated == phrase.negated:
            best = each.likeness.argmax()
            # A synonym may be an opposite, so a denied word that no review has counts as a fault.
            if each.likeness[best] == 1 or not word.negated:
                total += share * each.likeness[best] * each.tones[best]
                weight += share
    return float(total / weight) if weight else -1.0 if phrase.negated else 0.0


def _among(hits: _Hits, kept: Mask) -> _Hits:
    return hits if kept.all() else _Hits._make(column[kept] for column in hits)


def _distinct(parts: list[Ints]) -> Ints:
    # This is several times as quick as `np.unique`, which hashes.
    ordered = np.sort(np.concatenate(parts))
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])
