"""How text becomes search terms: tokens, stop words, stems and negation, in six languages."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from bm25s import stopwords
from numpy.typing import NDArray

from whyrec.explain.vocabulary import vocabulary

_STOP_WORDS = {
    "en": (*stopwords.STOPWORDS_EN_PLUS, "not only"),
    "de": stopwords.STOPWORDS_GERMAN,
    "es": stopwords.STOPWORDS_SPANISH,
    "fr": stopwords.STOPWORDS_FRENCH,
    "nl": stopwords.STOPWORDS_DUTCH,
    "pt": stopwords.STOPWORDS_PORTUGUESE,
}
LANGUAGES = tuple(_STOP_WORDS)
# A negator turns round this many of the terms after it.
NEGATOR_REACH = 3
LONGEST_WORD = 40
_CLAUSE_MARKS = ",;:()!?.–—"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|not only\b|[^\W_]+(?:'t\b)?|[{_CLAUSE_MARKS}]")


class Role(IntEnum):
    """What a token does in its sentence. `TERM` and `FREE` are searched for."""

    TERM = 0
    FREE = 1
    """A term that turns round the one before it, as in "gluten free"."""
    STOP_WORD = 2
    NEGATOR = 3
    CLAUSE_NEGATOR = 4
    """German and Dutch negators often follow the verb, so they reach the whole clause."""
    CLAUSE_END = 5


@dataclass(frozen=True)
class Grammar:
    """One language's lists, which `words.toml` describes."""

    stop_words: frozenset[str]
    which: frozenset[str]
    negators: frozenset[str]
    joiners: frozenset[str]
    alternatives: frozenset[str]
    conjunctions: frozenset[str]
    exclusions: tuple[str, ...]
    prepositions: frozenset[str]
    relatives: frozenset[str]
    blame: frozenset[str]
    failures: frozenset[str]
    praise: frozenset[str]
    fillers: frozenset[str]
    amounts: re.Pattern[str]


@cache
def grammar(language: str) -> Grammar:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[language]
    amounts, exclusions = (
        tuple(phrase.strip() for phrase in lists.pop(name).split(","))
        for name in ("amounts", "exclusions")
    )
    sets = {name: frozenset(words.split()) for name, words in lists.items()}
    sets["negators"] |= vocabulary(language).negations
    return Grammar(
        stop_words=frozenset(_STOP_WORDS[language]),
        conjunctions=(vocabulary(language).conjunctions | sets["joiners"]) - sets["alternatives"],
        amounts=re.compile(rf"\b(?:{'|'.join(amounts)})\b", re.IGNORECASE),
        exclusions=exclusions,
        **sets,
    )


def tokens_of(text: str) -> list[str]:
    """The words, in lower case, and the marks that end a clause."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return _TOKEN.findall(text.lower())


def role_of(token: str, language: str) -> Role:
    lists = grammar(language)
    if token in lists.negators or token.endswith("n't"):
        return Role.CLAUSE_NEGATOR if token in ("nicht", "nie", "niet", "nooit") else Role.NEGATOR
    if token in _CLAUSE_MARKS or token in lists.conjunctions:
        return Role.CLAUSE_END
    if token in lists.stop_words or len(token) > LONGEST_WORD:
        return Role.STOP_WORD
    return Role.FREE if token == "free" else Role.TERM


def stem_of(word: str, language: str) -> str:
    """The Snowball stem without accents, which people often leave out when they type."""
    stem = vocabulary(language).stem(word)
    if stem.isascii():
        return stem
    return "".join(c for c in unicodedata.normalize("NFD", stem) if not unicodedata.combining(c))


def clauses_of(roles: NDArray[np.int8], sentences: NDArray[np.integer]) -> NDArray[np.int64]:
    """A rising number for each token's clause. `sentences` has each token's sentence."""
    return np.cumsum((roles == Role.CLAUSE_END) | (np.diff(sentences, prepend=-1) != 0))


def negated_tokens(roles: NDArray[np.int8], clauses: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which tokens a negator turns round."""
    is_negator = (roles == Role.NEGATOR) | (roles == Role.CLAUSE_NEGATOR)
    last_negator = np.maximum.accumulate(np.where(is_negator, np.arange(len(roles)), -1))
    terms_so_far = np.cumsum(roles <= Role.FREE)
    negated = (
        (last_negator >= 0)
        & (clauses[last_negator] == clauses)
        & (terms_so_far - terms_so_far[last_negator] <= NEGATOR_REACH)
    )
    negated[:-1] |= (roles[1:] == Role.FREE) & (clauses[1:] == clauses[:-1])
    return np.asarray(negated | np.isin(clauses, clauses[roles == Role.CLAUSE_NEGATOR]))
