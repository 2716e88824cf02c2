"""What a shopper typed, as words to look for. A query is plain text, and has no syntax."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import dropwhile
from typing import NamedTuple, Self

import numpy as np

from whyrec.search import words
from whyrec.search.index import ReviewIndex
from whyrec.search.words import LANGUAGES, Role, grammar
from whyrec.text.language import languages_of

# Two words are one name if they share this many sentences, and this share of the rarer one's.
FEWEST_TOGETHER, SHARE_TOGETHER = 20, 0.3
DETECTOR_VOTES = 2.5
NOUN_FIRST = ("es", "fr", "pt")


class Word(NamedTuple):
    text: str
    negated: bool


@dataclass(frozen=True)
class Phrase:
    """One wish, or one question."""

    text: str
    language: str
    words: tuple[Word, ...]
    asks_for_quality: bool
    """Whether it has a word such as "good", which is then not looked for."""
    is_wish: bool = False
    asks_for_complaints: bool = False
    """Whether it had a word such as "bad", which is then not looked for."""

    @property
    def negated(self) -> bool:
        return any(word.negated for word in self.words)

    @property
    def stems(self) -> frozenset[str]:
        return frozenset(words.stem_of(word.text, self.language) for word in self.words)

    def denied(self) -> Self:
        """The opposite wish: to avoid "leaks" is to want "no leaks"."""
        negated = not self.negated
        opposite = tuple(Word(word.text, negated) for word in self.words)
        return replace(self, text=f"avoiding {self.text}", words=opposite)


def language_of(text: str, index: ReviewIndex) -> str:
    """The language whose grammar, or whose reviews in this shop, have most of the words.

    A language detector is unsure of a few words, so it has only some votes, and none on one or two.
    """
    tokens, fitted = words.tokens_of(text), index.segments[0]
    [detected] = languages_of([text]) if len(text.split()) > 2 else [None]

    def votes(language: str) -> float:
        lists = grammar(language)
        return DETECTOR_VOTES * (language == detected) + sum(
            words.role_of(token, language) != Role.TERM
            or token in lists.praise
            or token in lists.fillers
            or fitted.has_word(token, language)
            for token in tokens
        )

    return max(dict.fromkeys([*fitted.languages, *LANGUAGES]), key=votes)


def phrase_of(text: str, language: str, *, is_wish: bool = False) -> Phrase:
    tokens, lists = words.tokens_of(text), grammar(language)
    roles = np.array([words.role_of(token, language) for token in tokens], np.int8)
    negated = words.negated_tokens(roles, words.clauses_of(roles, np.zeros_like(roles)))
    terms = {
        words.stem_of(token, language): Word(token, is_negated)
        for token, role, is_negated in zip(tokens, roles.tolist(), negated.tolist(), strict=True)
        if role <= Role.FREE
    }.values()
    meant = [word for word in terms if word.text not in lists.fillers] or terms
    subject = [word for word in meant if word.text not in lists.praise]
    return Phrase(text, language, tuple(subject or meant), len(subject) < len(meant), is_wish)


def opens_with_which(question: Phrase) -> bool:
    """Whether its first word to look for follows "which", as in "which tents leak?"."""
    opening, *rest = words.tokens_of(question.text)
    return opening in grammar(question.language).which and rest[:1] == [question.words[0].text]


def as_complaints(question: Phrase, blaming: frozenset[str]) -> Phrase:
    """With "bad" among `blaming`, "bad controls" asks for any complaint about controls."""
    subject = tuple(word for word in question.words if word.text not in blaming)
    if question.negated or len(subject) in (0, len(question.words)):
        return question
    return replace(question, words=subject, asks_for_complaints=True)


def head_of(text: str, language: str) -> str:
    """The word that is likeliest to be the main noun: "strap" in "a wide strap for guitars"."""
    written = text.split()
    place = _head_place(written, language)
    return "" if place is None else _last_word(written[place])


def split_at_head(wish: Phrase, index: ReviewIndex) -> tuple[Phrase, list[Phrase]] | None:
    """A wish's main noun, and the wishes that stand before and after it."""
    written, language = wish.text.split(), wish.language
    if (head := _head_place(written, language)) is None:
        return None
    lists = grammar(language)
    # In "fits guitars", the first word is a verb, and the product is no guitar.
    if language == "en" and any(re.search("[^su]s$", word) for word in written[:head]):
        return None
    first = head - (head > 0 and _go_together(written[head - 1], written[head], language, index))
    articles = lists.stop_words - lists.negators
    before = dropwhile(lambda word: word.lower() in articles, written[:first])
    after = dropwhile(lambda word: word.lower() in lists.relatives, written[head + 1 :])
    kind, *rest = (
        phrase_of(" ".join(part), language, is_wish=True)
        for part in (written[first : head + 1], before, after)
    )
    if not kind.words or kind.negated:
        return None
    empty = lists.praise | lists.fillers
    return kind, [part for part in rest if any(word.text not in empty for word in part.words)]


def _head_place(written: list[str], language: str) -> int | None:
    """The last of the first run of content words, or the first where adjectives follow nouns."""
    lists, run = grammar(language), list[int]()
    for place, word in enumerate(written):
        token = _last_word(word)
        role = words.role_of(token, language) if token else Role.CLAUSE_END
        is_skipped = role == Role.STOP_WORD or token in lists.praise
        if token in lists.prepositions or role > Role.STOP_WORD or (run and role == Role.STOP_WORD):
            break
        if not is_skipped:
            run.append(place)
        if word.endswith((",", ":")):
            break
    return None if not run else run[0] if language in NOUN_FIRST else run[-1]


def _last_word(written: str) -> str:
    return next((t for t in reversed(words.tokens_of(written)) if t[0].isalnum()), "")


def wishes_in(need: str, index: ReviewIndex) -> list[Phrase]:
    """The wishes in a need: "light, and not noisy" is "light" and "not noisy".

    If no part of it has a word to look for, the whole is one wish that nothing will match.
    """
    language = language_of(need, index)
    parts: list[str] = []
    for clause in _boundaries(language)[0].split(need):
        pieces = _boundaries(language)[1].split(f" {clause} ")
        parts.append(pieces[0])
        for joiner, piece in zip(pieces[1::2], pieces[2::2], strict=True):
            if _go_together(parts[-1], piece, language, index):
                parts[-1] += f" {joiner} {piece}"
            else:
                parts.append(piece)
    texts = dict.fromkeys(_without_framing(part.strip(" .!?"), language) for part in parts)
    wishes = [wish for text in texts if (wish := phrase_of(text, language, is_wish=True)).words]
    return wishes or [phrase_of(need, language, is_wish=True)]


def _without_framing(wish: str, language: str) -> str:
    """Of "I want something light", only the last word is the wish."""
    lists, written, start = grammar(language), wish.split(), 0
    for place, word in enumerate(written):
        tokens = set(words.tokens_of(word))
        if tokens & lists.negators or not tokens <= lists.fillers | lists.stop_words:
            break
        if tokens & lists.fillers:
            start = place + 1
    return " ".join(written[start:])


def _go_together(left: str, right: str, language: str, index: ReviewIndex) -> bool:
    """Whether reviewers use two joined words as one name, as with "hack and slash"."""
    before, after = words.tokens_of(left)[-1:], words.tokens_of(right)[:1]
    fitted = index.segments[0]
    terms = [fitted.term_of(token, language) for token in before + after]
    runs = [fitted.postings.sentences_of(term) for term in terms if term is not None]
    if len(runs) < 2:
        return False
    shared = np.isin(runs[0], runs[1], kind="table").sum()
    return bool(shared >= max(FEWEST_TOGETHER, SHARE_TOGETHER * min(map(len, runs))))


@cache
def _boundaries(language: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What always parts two wishes, and the joining words that usually do."""
    lists = grammar(language)
    joiners, exclusions = "|".join(lists.joiners), "|".join(lists.exclusions)
    return (
        re.compile(rf"[,;](?!\d)|[.!?] | (?=(?:{exclusions}) )", re.IGNORECASE),
        re.compile(rf" ({joiners}) ", re.IGNORECASE),
    )
