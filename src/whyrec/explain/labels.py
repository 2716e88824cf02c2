"""A point's label: the few words of one reviewer that the others on that side bear out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from whyrec.explain.verdicts import Verdict
from whyrec.explain.vocabulary import Vocabulary, vocabulary

LONGEST_LABEL = 6
# More words than this, with no noun to anchor them, are one reviewer's story.
LONGEST_WITHOUT_NOUN = 4
# A label may go on to the end of its clause, if that is no further than this many words.
TAIL = 2
# The share of a side's reviews that must use a word before the label says it for all of them.
SUPPORT = 0.3

_TOKEN = re.compile(r"[^\W_]+(?:['’/.-][^\W_]+)*|\S")


def label_of(
    verdicts: Sequence[Verdict],
    noun: str | None,
    is_allowed: Callable[[Verdict], bool],
    *,
    is_whole: bool,
    is_lone: bool,
) -> str | None:
    """`verdicts` are one side of a topic, in one language. The label must hold the topic's `noun`.

    Only a label on the product as a whole may be as vague as "Highly recommended".
    `is_lone` says that the side has one review. None if no phrase speaks for enough of them.
    """
    words = vocabulary(verdicts[0].language)
    subject = set(words.stems(noun or ""))
    reviews: dict[str | None, set[str]] = {}
    for verdict in verdicts:
        reviews.setdefault(verdict.review_id, set()).update(words.stems(verdict.quote or ""))
    uses = Counter(stem for stems in reviews.values() for stem in stems)
    needed = 1 if is_lone else max(2, SUPPORT * len(reviews))

    ranked = []
    for verdict in verdicts:
        for phrase in phrases_of(verdict):
            stems = set(words.stems(phrase))
            # A word with no detail, such as "great", is true of the whole side.
            particular = stems - subject - words.general - words.wholes
            length = len(phrase.split())
            if (
                subject < stems
                and (particular or (length > 1 and (noun or is_whole)))
                and phrase.lower() not in words.verbs
                and not _is_dangling(phrase, noun)
                and (noun or is_lone or length <= LONGEST_WITHOUT_NOUN)
                and all(uses[stem] >= needed for stem in particular)
            ):
                usage = sum(uses[stem] for stem in stems - subject) / len(reviews)
                says_what = bool(particular) + (bool(noun) or not stems.isdisjoint(words.wholes))
                merit = says_what + usage + verdict.certainty - 0.1 * (2 * length - len(stems))
                ranked.append((merit, phrase, verdict))
    ranked.sort(key=lambda candidate: -candidate[0])
    best = next((phrase for _, phrase, verdict in ranked if is_allowed(verdict)), None)
    return best and capitalised(_without_emphasis(best, words))


def phrases_of(verdict: Verdict) -> list[str]:
    """The stretch from the term to the opinion, and the same up to the end of its clause.

    There is none where that would be long, or would change its meaning out of context.
    """
    text, words = verdict.quote or "", vocabulary(verdict.language)
    ends = (verdict.start, verdict.end, verdict.opinion_start, verdict.opinion_end)
    known = [end for end in ends if end is not None] or [0, len(text)]
    start, end = min(known), max(known)
    spaces = text.count(" ") if verdict.opinion_start is None else text.count(" ", start, end)
    if spaces > LONGEST_LABEL:
        return []
    tokens = list(_TOKEN.finditer(text))
    marked = [
        i for i, t in enumerate(tokens) if t.end() > start and t.start() < end and t[0][0].isalnum()
    ]
    if not marked:
        return []
    plain = [token[0].lower().replace("’", "'") for token in tokens]
    first, last = marked[0], marked[-1]
    opens, closes = _clause(plain, first, last, words)
    if verdict.opinion_start is None:
        # With no opinion marked, only a whole short sentence is sure to hold it.
        if opens > 0 or closes < len(plain) - 2:
            return []
        first, last = opens, closes
    # "Not" and "wish" belong to the opinion, wherever in the clause they stand.
    turning = words.negations | words.hedges
    first = next((i for i in range(opens, first) if plain[i] in turning), first)
    last = next((i for i in range(closes, last, -1) if plain[i] in words.negations), last)
    if first > opens and plain[first - 1] in words.excess:
        first -= 1
    meaningless = words.function - turning - words.excess
    while first < last and plain[first] in meaningless:
        first += 1
    if (
        plain[first] == "not"
        and first > opens
        and plain[first - 1] in ("do", "does", "did", "will")
    ):
        first -= 1
    if not all(_is_in_clause(word, words) for word in plain[first : last + 1]):
        return []
    said = plain[first : last + 1]
    # "Built like a tank" is about the product, and "really like the tank" is about the reviewer.
    opening = said[: 1 + said[0].endswith("ly")]
    if not words.dependent.isdisjoint([*opening, *(word for word in said if word != "like")]):
        return []
    # These are scraps of longer clauses, such as "how good it sounds" and "make changing strings".
    if (
        len(set(said)) < len(said)
        or "it" in said[:-1]
        or (verdict.end == end and len(said) > 2 and said[0] in words.verbs)
    ):
        return []
    if verdict.sentiment < 0 and turning.isdisjoint(said) and not words.better.isdisjoint(said):
        return []
    # With no term to end it, an opinion that stops short of its clause's end may be a fragment.
    is_complete = verdict.term is not None or closes - last != 1
    is_complete &= plain[last] not in words.unfinished
    # "The wheel is a great" lacks its last noun.
    is_complete &= {"a", "an"}.isdisjoint(said[-3:]) or verdict.end == end
    lasts = [last] if last == closes or (plain[last] not in words.function and is_complete) else []
    if last < closes <= last + TAIL and (verdict.end != end or not lasts):
        lasts.append(closes)
    stops = [tokens[last].end() for last in lasts if last - first < LONGEST_LABEL]
    return [" ".join(text[tokens[first].start() : stop].split()) for stop in stops]


def capitalised(phrase: str) -> str:
    """A name such as "iPod" stays as it is."""
    return phrase if phrase[1:2].isupper() else phrase[:1].upper() + phrase[1:]


def _is_dangling(phrase: str, noun: str | None) -> bool:
    """As "characters well" and "puzzles have the perfect" are, without the word that followed."""
    pattern = rf"{re.escape(noun or '')}s? (well|\w+ly|.* the \w+)"
    return noun is not None and bool(re.fullmatch(pattern, phrase, re.IGNORECASE))


def _clause(plain: list[str], first: int, last: int, words: Vocabulary) -> tuple[int, int]:
    """The first and last token of the clause that holds these."""
    while first > 0 and _is_in_clause(plain[first - 1], words):
        first -= 1
    while last + 1 < len(plain) and _is_in_clause(plain[last + 1], words):
        last += 1
    return first, last


def _is_in_clause(token: str, words: Vocabulary) -> bool:
    return token[0].isalnum() and token not in words.conjunctions


def _without_emphasis(phrase: str, words: Vocabulary) -> str:
    """A headline's capitals and a shouted word are put in lower case. An acronym is not."""
    if words.language != "de" and phrase.istitle():
        return phrase.lower()
    shouted = (
        w.lower() if w.isupper() and words.is_common(w.lower()) and len(w) > 3 else w
        for w in phrase.split()
    )
    return phrase.lower() if phrase.isupper() else " ".join(shouted)
