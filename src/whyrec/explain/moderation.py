"""Which of the reviewers' sentences a shopper may see. One that is withheld still counts."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

import polars as pl

from whyrec.data.identity import digest
from whyrec.explain.people import is_civil, names_someone
from whyrec.explain.phrases import unsafe_phrases
from whyrec.explain.safe_words import NOT_WORDS, WORD, are_known, hides_offence
from whyrec.explain.shapes import has_safe_shape, tokens_of
from whyrec.explain.vocabulary import language_of, vocabulary

LONGEST_QUOTE = 1_000
REMEMBERED_SENTENCES = 50_000
# An id such as "7" is also a number, and identifies nobody in a sentence.
SHORTEST_IDENTIFYING_ID = 4
_APOSTROPHES = str.maketrans("’‘´", "'''")
COLUMNS = ("quote", "review_id", "user", "name_words", "language", "item_title")


class Moderator:
    """`hidden_quotes` has a review's id and the `digest` of a sentence, for each hidden one."""

    def __init__(
        self, blocked_words: Iterable[str] = (), hidden_quotes: Collection[tuple[str, int]] = ()
    ) -> None:
        phrases = [r"\W+".join(map(re.escape, _folded(each).split())) for each in blocked_words]
        pattern = "|".join(filter(None, phrases))
        self._blocked = re.compile(rf"(?<!\w)(?:{pattern})(?:e?s)?(?!\w)") if pattern else None
        self._hidden = frozenset(hidden_quotes)

    def allows(self, sentences: pl.DataFrame) -> pl.Series:
        """A verdict for each row. Of `COLUMNS`, only `quote` is required."""
        columns = (pl.col(c) if c in sentences else pl.lit(None).alias(c) for c in COLUMNS)
        rows = sentences.select(columns).iter_rows()
        return pl.Series("allowed", [self.allows_sentence(*row) for row in rows], pl.Boolean)

    def allows_sentence(
        self,
        text: str | None,
        review_id: str | None = None,
        user: str | None = None,
        name_words: Iterable[str] | None = None,
        language: str | None = None,
        item_title: str | None = None,
    ) -> bool:
        if not text or len(text) > LONGEST_QUOTE:
            return False
        if self._hidden and (review_id, digest(text)) in self._hidden:
            return False
        if self._blocked and self._blocked.search(_folded(text)):
            return False
        return not _names_author(text, user, name_words or ()) and is_safe(
            text, language, item_title
        )


@lru_cache(REMEMBERED_SENTENCES)
def is_safe(sentence: str, language: str | None = None, item_title: str | None = None) -> bool:
    """Whether every token, number and word is of a kind that is known to be safe."""
    sentence = unicodedata.normalize("NFC", sentence).translate(_APOSTROPHES)
    tokens = tokens_of(sentence)
    if not has_safe_shape(sentence, tokens):
        return False
    titled = frozenset(re.findall(r"\w+", (item_title or "").lower()))
    words = vocabulary(language_of(WORD.findall(sentence.lower()), language))
    sentence = words.harmless.sub(" ", sentence)
    lowered, written = sentence.lower(), WORD.findall(NOT_WORDS.sub("", sentence))
    return (
        are_known(written, words, titled)
        and not hides_offence(tokens, words, titled)
        and not unsafe_phrases(words.language).search(lowered)
        and not names_someone(sentence, written, words, titled)
        and is_civil(lowered, words, titled)
    )


def _names_author(text: str, user: str | None, name_words: Iterable[str]) -> bool:
    if user and len(user) >= SHORTEST_IDENTIFYING_ID and user.lower() in text.lower():
        return True
    if user and "@" in user:
        # An e-mail address often spells its owner's name.
        name_words = [*name_words, *map(str.title, re.findall(r"[a-z]{3,}", user.split("@")[0]))]
    return any(
        re.search(rf"(?<![^\W\d_]){re.escape(name)}(?![^\W\d_])", text) for name in name_words
    )


def _folded(text: str) -> str:
    """Without case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
