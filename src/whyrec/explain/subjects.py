"""What a verdict's term is: a noun or a verb, a name, or a word for the product itself."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import takewhile

import polars as pl

from whyrec.explain.vocabulary import REMEMBERED_WORDS, stems_of, vocabulary
from whyrec.text.language import LANGUAGES

# A noun names the product once it has followed "this" so many times.
NAMING_USES = 3
_LEADING_AWAY = "with|on|to|into|at|from|by|through|than|about|except|besides|unlike"
_NOUN_MARKERS = ["the", "its", "their", "a", "an", "this", "these", "my", "your", "of"]


def term_columns() -> dict[str, pl.Expr]:
    """How each mention's term is used in its sentence."""
    text, term, language = pl.col("quote"), pl.col("term"), pl.col("language").fill_null("en")
    start = pl.col("start").clip(0)
    before = text.str.slice((start - 12).clip(0), start.clip(0, 12))
    after = text.str.slice(pl.col("end"), 6)
    # "Great recipes" has a noun, and "well made" and "great sounding" have none.
    is_described = (pl.col("opinion_end") + 1 == start) & ~(
        before.str.contains(r"(?i)(ly|well) $") | term.str.contains(r"(ed|ing)$")
    )
    is_subject = after.str.contains(r"^ (is|are|was|were)( |$)")
    is_marked = before.str.contains(rf"(?i)(^| )({'|'.join(_NOUN_MARKERS)}) $")
    is_noun = is_marked | is_subject | is_described
    is_capitalised = term.str.contains(r"^\p{Ll}?\p{Lu}") & (language != "de")
    # These rules know English, and need the places that the tagger gives.
    is_unread = (language != "en") | pl.col("relevance").is_null()
    return {
        "is_part": before.str.contains(r"(?i)(^| )(the|its) $") | is_subject | is_unread,
        "is_direct": _is_beside_opinion() | is_unread,
        # The tagger takes verbs for terms in English, where "works" and "looks" can be either.
        "is_noun": (is_noun | (language != "en") | start.is_null()).fill_null(False),
        # It is null where every word would have a capital, as at the start of a sentence.
        "is_name": pl.when(
            before.str.contains(r"(^| )\p{Ll}+ $") | term.str.contains(r" \p{Lu}")
        ).then(is_capitalised),
    }


def _is_beside_opinion() -> pl.Expr:
    """The term is what is judged in "a sturdy clip", and not in "works well with my mic"."""
    text, start, end = pl.col("quote"), pl.col("start"), pl.col("end")
    first, stop = pl.col("opinion_start"), pl.col("opinion_end")
    to_opinion = text.str.slice(end, (first - end).clip(0))
    before = text.str.slice((start - 24).clip(0), start.clip(0, 24)).str.to_lowercase()
    is_object = before.str.contains(
        rf"(^| )(({_LEADING_AWAY})( the)?|in|as|for( an?)?)( [a-z]+)? $"
    ) & ~before.str.contains(r"(^| )for the $")
    is_near = text.str.slice(stop, (start - stop).clip(0)).str.contains(r"^ ?([\w'’-]+ ){0,3}$")
    is_owned = before.str.contains(r"(^| )(my|your)( [a-z]+)? $")
    is_followed = to_opinion.str.contains(r"^([ '’][\w-]+){0,4}:? ?$")
    is_beside = pl.when(first >= start).then(is_followed).otherwise(is_near & ~is_owned)
    # "At a great price" has its own opinion, whatever comes before that.
    is_described = (stop + 1 == start) & ~before.str.contains(rf"(^| )({_LEADING_AWAY}|in|for) $")
    # "Entertainment Weekly" is a name, and no verdict on entertainment.
    is_in_name = text.str.slice(start, end - start + 3).str.contains(
        r"^\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}$"
    )
    is_object |= is_in_name & ~to_opinion.str.contains("^ ?$")
    return (is_described | (is_beside & ~is_object)).fill_null(False)


@cache
def pointing_phrases() -> pl.Expr:
    """For each `quote`, its phrases such as "this guitar strap" and "my guitar"."""
    every = (vocabulary(language) for language in LANGUAGES)
    words = sorted({word for each in every for word in each.demonstratives | each.possessives})
    pointers = "|".join([*words, *map(str.title, words)])
    return pl.col("quote").str.extract_all(rf"\b(?:{pointers})(?: \w+){{1,2}}")


class PointedAt:
    """People write "this strap" of the product, "my guitar" of their own, and "the clip" of a part.

    The counts are by stem, over one product's sentences.
    """

    def __init__(self, phrases: Iterable[tuple[str, str | None]] = ()) -> None:
        self.as_product: Counter[str] = Counter()
        self.as_own: Counter[str] = Counter()
        nouns: Counter[tuple[str | None, str]] = Counter()
        for (phrase, language), count in Counter(phrases).items():
            if (found := _pointed_noun(phrase, language)) is not None:
                is_product, stem, noun = found
                (self.as_product if is_product else self.as_own)[stem] += count
                nouns[language, noun] += count * is_product
        self.nouns: dict[str | None, str] = {}
        """What reviewers call the product in each language, the most used language first."""
        for (language, noun), count in nouns.most_common():
            if count >= NAMING_USES:
                self.nouns.setdefault(language, noun)


@lru_cache(REMEMBERED_WORDS)
def _pointed_noun(phrase: str, language: str | None) -> tuple[bool, str, str] | None:
    """Whether the phrase points at the product, its head's stem, and its noun."""
    words = vocabulary(language)
    pointer, *rest = phrase.split()
    said = list(takewhile(lambda word: words.may_be_noun(word.lower()), rest))
    # In German a noun has a capital, and elsewhere its place shows which word is the head.
    said = [word for word in said if word.istitle()][:1] if language == "de" else said
    said = said[: 1 + words.is_head_last]
    stems = stems_of(said[-1].lower(), language) if said else ()
    return (pointer.lower() in words.demonstratives, stems[0], " ".join(said)) if stems else None
