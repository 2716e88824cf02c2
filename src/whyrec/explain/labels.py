"""A point's label: the few words of one reviewer that most others on that side bear out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from whyrec.explain.topics import stems_of
from whyrec.explain.verdicts import Verdict
from whyrec.explain.vocabulary import Vocabulary, vocabulary

LONGEST_LABEL = 7
# A label may go on to the end of its clause, if that is no further than this many words.
TAIL = 2
# The share of a side's reviews that must use a word before the label says it for all of them.
SUPPORT = 0.25

_TOKEN = re.compile(r"[^\W_]+(?:['’/.-][^\W_]+)*|\S")


def label_of(verdicts: Sequence[Verdict], is_allowed: Callable[[Verdict], bool]) -> str | None:
    """`verdicts` are on one side of one topic. None if no phrase speaks for enough of them."""
    phrases = [(verdict, phrase) for verdict in verdicts for phrase in phrases_of(verdict)]
    said = [
        set(stems_of(phrase, v.language)) - set(stems_of(v.term or "", v.language))
        for v, phrase in phrases
    ]
    uses = Counter(
        stem
        for stem, _ in {
            (s, v.review_id) for (v, _), own in zip(phrases, said, strict=True) for s in own
        }
    )
    reviews = len({verdict.review_id for verdict in verdicts})
    needed = 1 if reviews <= 2 else max(2, SUPPORT * reviews)
    same_words = Counter(phrase.lower() for _, phrase in phrases)

    def merit(place: int) -> float:
        verdict, phrase = phrases[place]
        support = sum(uses[stem] for stem in said[place]) / reviews
        length = len(phrase.split())
        return support + same_words[phrase.lower()] / reviews + verdict.certainty - 0.2 * length

    # A phrase with no particular word, such as "great sound", is true of the whole side.
    borne_out = [i for i, own in enumerate(said) if all(uses[stem] >= needed for stem in own)]
    for place in sorted(borne_out, key=lambda i: (not said[i], -merit(i))):
        if is_allowed(phrases[place][0]):
            return sentence_case(phrases[place][1], phrases[place][0].language)
    return None


def phrases_of(verdict: Verdict) -> list[str]:
    """The stretch from the term to the opinion, and the same up to the end of its clause.

    There is none where that would be long, or would change its meaning out of context.
    """
    text, words = verdict.quote or "", vocabulary(verdict.language)
    spans = (verdict.start, verdict.end), (verdict.opinion_start, verdict.opinion_end)
    marked = [(start, end) for start, end in spans if start is not None and end is not None]
    start, end = (
        min((s for s, _ in marked), default=0),
        max((e for _, e in marked), default=len(text)),
    )
    tokens = list(_TOKEN.finditer(text))
    plain = [token[0].lower().replace("’", "'") for token in tokens]
    inside = [
        i for i, t in enumerate(tokens) if t.end() > start and t.start() < end and t[0][0].isalnum()
    ]
    if not inside:
        return []
    first, last = inside[0], inside[-1]
    opens, closes = _clause(plain, first, last, words)
    if verdict.opinion_start is None:
        # With no opinion marked, only a whole short sentence is sure to hold it.
        if closes < len(plain) - 2 or opens > 0:
            return []
        first, last = opens, closes
    # "Not" and "wish" belong to the opinion, wherever in the clause they stand.
    first = next(
        (i for i in range(opens, first) if plain[i] in words.negations | words.hedges), first
    )
    last = next((i for i in range(closes, last, -1) if plain[i] in words.negations), last)
    if first > opens and plain[first - 1] in words.excess:
        first -= 1
    while first < inside[0] and plain[first] in words.articles:
        first += 1
    if any(not word[0].isalnum() or word in words.conjunctions for word in plain[first : last + 1]):
        return []
    ends = [last] if plain[last] not in words.function or last == closes else []
    if last < closes <= last + TAIL:
        ends.append(closes)
    return [
        text[tokens[first].start() : tokens[stop].end()]
        for stop in ends
        if stop - first < LONGEST_LABEL and (stop > first or verdict.term is None)
    ]


def sentence_case(phrase: str, language: str | None = None) -> str:
    if language != "de" and (phrase.istitle() or (phrase.isupper() and len(phrase) > 4)):
        phrase = phrase.lower()
    return phrase if phrase[1:2].isupper() else phrase[:1].upper() + phrase[1:]


def _clause(plain: list[str], first: int, last: int, words: Vocabulary) -> tuple[int, int]:
    """The first and last token of the clause that holds these."""

    def continues(place: int) -> bool:
        inside = 0 <= place < len(plain)
        return inside and plain[place][0].isalnum() and plain[place] not in words.conjunctions

    while continues(first - 1):
        first -= 1
    while continues(last + 1):
        last += 1
    return first, last
