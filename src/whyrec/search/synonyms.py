"""The terms that mean much the same as a word of a query. A translation is a synonym too."""

import numpy as np

from whyrec.explain.vocabulary import vocabulary
from whyrec.search.index import Floats, Ints, ReviewIndex
from whyrec.search.phrases import Phrase
from whyrec.search.segment import Segment
from whyrec.text.language import LANGUAGES
from whyrec.text.vectors import embed

# A word's likeness to another rises from 0 at the first cosine to nearly 1 at the second.
RELATED, SYNONYMOUS = 0.33, 0.9
NEIGHBOURS = 16
# A synonym this alike is as good as the word itself, as its translation is.
TRANSLATION = 0.9
# A synonym counts for less if it is used more than this many times as often as the word.
BROADER = 3


def vectors_of(phrase: Phrase, index: ReviewIndex) -> Floats:
    """A row for each word, and one more for the whole of a phrase that has several."""
    texts = [word.text for word in phrase.words]
    vectors = embed([*texts, " ".join(texts)] if len(texts) > 1 else texts)
    # Letters typed at random still have a vector, which is near words that are spelt alike.
    are_words = [_is_word(text, phrase.language, index) for text in texts]
    vectors *= np.array([*are_words, all(are_words)])[: len(vectors), None]
    return vectors


def synonyms_of(phrase: Phrase, vectors: Floats, segment: Segment) -> list[tuple[Ints, Floats]]:
    """For each of `vectors`, a segment's terms and their likeness to it, the weakest first."""
    found = []
    cosines = vectors @ segment.vectors.T
    for word, own_cosines in zip(phrase.words, cosines, strict=False):
        if phrase.language == "en":
            own_cosines = _without_lookalikes(own_cosines, word.text, segment)
        own = _own_term(word.text, phrase.language, own_cosines, segment)
        nearest = _nearest(own_cosines, own)
        found.append(nearest if own is None else _discount_broader(*nearest, segment))
    if len(vectors) > len(phrase.words):
        found.append(_of_whole_phrase(*_nearest(cosines[-1], None), segment, vectors))
    return found


def _own_term(word: str, language: str, cosines: Floats, segment: Segment) -> int | None:
    """Stems collide across languages: that of the Spanish "batería" is the English "bat"."""
    term = segment.term_of(word, language)
    if term is None or term >= len(cosines) or segment.terms["language"][term] == language:
        return term
    return term if cosines[term] >= SYNONYMOUS else None


def _likeness_of(cosines: Floats) -> Floats:
    """Always below 1, which is kept for the word itself."""
    return np.clip((cosines - RELATED) / (SYNONYMOUS - RELATED), 0, 0.99)


def _is_word(text: str, language: str, index: ReviewIndex) -> bool:
    if any(segment.term_of(text, language) is not None for segment in index.segments):
        return True
    return any(vocabulary(each).known([text]) for each in (language, *LANGUAGES))


def _without_lookalikes(cosines: Floats, word: str, segment: Segment) -> Floats:
    """A vector is a sum of word pieces, which puts "blue" near "bluetooth" by spelling alone."""
    endings = {*vocabulary("en").endings, "th"}
    for term in np.flatnonzero((cosines > RELATED) & (cosines < SYNONYMOUS)).tolist():
        shorter, longer = sorted((word, segment.words[term]), key=len)
        # A last consonant may double before an ending, as in "moddable". "Warmth" is kept too.
        rest = longer.removeprefix(shorter)
        if rest != longer and not {rest, rest.removeprefix(shorter[-1])}.intersection(endings):
            cosines[term] = 0
    return cosines


def _nearest(cosines: Floats, own: int | None) -> tuple[Ints, Floats]:
    """A word's nearest terms, the weakest first, and then its own."""
    near = np.flatnonzero(cosines > RELATED)
    near = near[near != own]
    near = near[np.argsort(cosines[near], kind="stable")[-NEIGHBOURS:]]
    likeness = _likeness_of(cosines[near])
    return (near, likeness) if own is None else (np.r_[near, own], np.r_[likeness, np.float32(1)])


def _discount_broader(terms: Ints, likeness: Floats, segment: Segment) -> tuple[Ints, Floats]:
    """A far commoner word is seldom a synonym: "go" is near "gory" only because of its spelling.

    The last of `terms` is the word itself. Its translations keep their likeness.
    """
    counts = segment.postings.starts[terms + 1] - segment.postings.starts[terms]
    discount = np.minimum(BROADER * max(counts[-1], 10) / counts, 1) ** 0.5
    likeness = np.where(likeness < TRANSLATION, likeness * discount, likeness).astype(np.float32)
    order = np.argsort(likeness, kind="stable")
    return terms[order], likeness[order]


def _of_whole_phrase(
    terms: Ints, likeness: Floats, segment: Segment, vectors: Floats
) -> tuple[Ints, Floats]:
    """The terms that are nearer to the whole phrase than to any one word of it."""
    is_nearest = (segment.vectors[terms] @ vectors.T).argmax(axis=1) == len(vectors) - 1
    return terms[is_nearest], likeness[is_nearest]
