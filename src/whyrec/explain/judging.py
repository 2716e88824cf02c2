"""Which mentions count as a verdict on their item, and which sentences are worth quoting.

These are expressions over a mentions table that also has each review's `rating`.
"""

from functools import cache

import polars as pl

from whyrec.explain import english_checks as english
from whyrec.explain.moderation import LONGEST_QUOTE

# How sure the tagger must be to count a verdict, and to count one against its review's stars.
COUNTED, COUNTED_AGAINST_STARS = 0.5, 0.8
# The `certainty` that quoted praise needs.
SURE_PRAISE = 0.72
# A product's quoted complaints need that of its sixth surest, within these bounds. So one with few
# complaints still shows some, and one with many shows only the surest.
SURE_COMPLAINTS, SURE_COMPLAINT_BOUNDS = 6, (0.66, 0.78)
# The main fault makes do with less, since it is what a shopper most needs to read.
LIKELY_FAULT = 0.6
# A sentence of more characters than this often turns to something else.
RAMBLING = 220
# A sentence of at most this many characters is a terse list, if it has several verdicts.
TERSE = 45

_text = pl.col("quote")
_confidence = pl.col("confidence").fill_null(1)
_is_complaint = pl.col("sentiment") < 0
# From -2, for a verdict that its review's stars deny outright, to 2. It is 0 without stars.
_agreement = ((pl.col("rating") - 3) * pl.col("sentiment")).fill_null(0)

# What makes a sentence read badly by itself, and how much that costs it.
_FLAWS = {
    r"^[^\p{Lu}¿¡]": 0.15,
    r"[^.!]$": 0.15,
    r"(\?|:|,|\.\.\.?|…)$": 0.5,
    r"\p{Lu}{4,} \p{Lu}{3,}|!!|\.\.|[*_=|#\[\]]|  |[a-z][.,][A-Za-z]{2}| i ": 0.15,
    # These lean on the sentence before.
    r"^(And|But|Or|So|Also|Then|However|Though|That|Which|Because|Plus|Otherwise|Again|Still|Yet"
    r"|Even|Both|He|She|Those|Besides|Instead|Except|Und|Aber|Auch|Y|Pero|Et|Mais|Maar|Ook|Mas)"
    r"[ ,]": 0.3,
}


@cache
def is_counted() -> pl.Expr:
    """Whether a mention is praise or a complaint of this item. Every count goes by this."""
    contented = _is_complaint & (_agreement <= -1)
    # Mentions from an LLM, a shop's own table or a format-1 folder have no `relevance`.
    unjudged = pl.col("relevance").is_null() & (contented | (_agreement <= -2))
    doubted = pl.when(unjudged).then(_text).str.to_lowercase()
    elsewhere = (english.compares(doubted) | english.supposes(doubted)).fill_null(False)
    needed = pl.when(_agreement <= -2).then(COUNTED_AGAINST_STARS).otherwise(COUNTED)
    return (pl.col("sentiment") != 0) & (_confidence >= needed) & ~elsewhere


@cache
def _context_columns() -> dict[str, pl.Expr]:
    """What the rest of a review says. It is over all of its mentions, counted or not."""
    review, sentence, sign = ("item", "row"), ("item", "row", "quote"), pl.col("sentiment")
    signs = sign.cast(pl.Int32).sum()
    others = pl.len().over(review) - pl.len().over(sentence)
    return {
        "tone": (signs.over(review) - signs.over(sentence)) * sign / (others + 2),
        "is_mixed": (sign.min() * sign.max()).over(sentence) < 0,
    }


@cache
def certainty() -> pl.Expr:
    """The tagger's confidence, moved by what else bears a verdict out or casts doubt on it."""
    # Most reviews have four or five stars, so four are neutral for praise, but doubt a complaint.
    neutral = pl.when(_is_complaint).then(3).otherwise(4)
    stars = ((pl.col("rating") - neutral) * pl.col("sentiment")).clip(-2, 2)
    # Verdicts of both signs are easily confused, unless the sentence is a terse list of them.
    is_mixed, is_tagged = pl.col("is_mixed"), pl.col("relevance").is_not_null()
    is_tangled = is_mixed & (_text.str.len_chars() > TERSE)
    text = pl.col("english")
    finds_fault, denies = english.finds_fault(text), english.denies(text)
    approves = english.approves(text)
    is_unsupported = _is_complaint & ~finds_fault & ~denies
    # "The waterproof lining leaks" has a word of praise, which can mislead the tagger.
    is_belied = ~_is_complaint & finds_fault & ~denies & ~is_mixed
    return pl.sum_horizontal(
        _confidence,
        pl.coalesce(pl.min_horizontal(0.05 * stars, 0.1 * stars), 0.35 * pl.col("tone")),
        -0.2 * is_tangled,
        -0.05 * is_mixed,
        -0.1 * (_text.str.len_chars() > RAMBLING),
        -0.25 * (is_tagged & pl.col("opinion_start").is_null()),
        pl.when(approves).then(-0.45).otherwise(-0.25) * is_unsupported,
        -0.1 * (~_is_complaint & ~approves),
        # Some shops make up a title such as "One Star".
        -0.4 * text.str.contains("^[a-z]+ stars?$"),
        -0.3 * is_belied,
        -0.15 * english.denies_fault(pl.when(_is_complaint).then(text)),
        -0.15 * english.compares(text),
        # Praise is plentiful, so more of it can be passed over.
        pl.when(_is_complaint).then(-0.1).otherwise(-0.35) * english.supposes(text),
        -0.25 * _text.str.ends_with("?"),
    )


@cache
def is_plain() -> pl.Expr:
    """Whether the words from the term to the opinion give the verdict outright, as a card needs.

    "The clip is sturdy" does, and "heavy enough to keep the mic from tipping" does not. It is true
    of all but the tagger's English verdicts, since nothing else is known of the others.
    """
    first = pl.min_horizontal("start", "opinion_start")
    stop = pl.max_horizontal("end", "opinion_end")
    # A denial often stands just before the words that the tagger marks.
    first = pl.when(_is_complaint).then((first - 12).clip(0)).otherwise(first)
    sentence = pl.col("english")
    said = sentence.str.slice(first, (stop - first).clip(0))
    # A complaint of nothing in particular, amid praise or good stars, is often misread.
    is_contented = (english.approves(sentence) & ~english.denies(sentence)) | (_agreement < 0)
    is_torn = (pl.col("term").is_null() & is_contented) | english.compares(sentence)
    complains = (english.finds_fault(said) | english.denies(said)) & ~is_torn
    plain = pl.when(_is_complaint).then(complains).otherwise(english.approves(said))
    plain &= _text.str.len_chars() <= RAMBLING
    return pl.col("relevance").is_null() | sentence.is_null() | plain.fill_null(False)


@cache
def readability() -> pl.Expr:
    """0 for a whole, tidy sentence of a middling length, and less for others."""
    length = _text.str.len_chars().cast(pl.Float64)
    unbalanced = (_text.str.count_matches(r"[()]") | _text.str.count_matches('"')) % 2 == 1
    return pl.sum_horizontal(
        ((length - 35) / 80).clip(upper_bound=0),
        ((110 - length) / 200).clip(upper_bound=0),
        -0.3 * unbalanced,
        *(-cost * _text.str.contains(pattern) for pattern, cost in _FLAWS.items()),
    )


def judge(mentions: pl.DataFrame, *, by_item: bool = True) -> pl.DataFrame:
    """The counted mentions, the best to quote first, with their `certainty`."""
    unjudged = pl.when(_is_complaint & pl.col("relevance").is_null()).then(_text)
    is_outspoken = pl.col("opinion_start").is_not_null() | english.finds_fault(
        unjudged.str.to_lowercase()
    )
    merit = (
        3 * pl.col("certainty")
        + pl.col("readability")
        + 0.1 * pl.col("term").is_not_null()
        + 0.25 * is_outspoken.fill_null(False)
    )
    return (
        mentions.lazy()
        # A longer sentence is never shown, and would be searched again for each of its mentions.
        .with_columns(
            pl.when(_text.str.len_chars() <= LONGEST_QUOTE).then(_text), is_counted=is_counted()
        )
        .with_columns(**_context_columns())
        .filter("is_counted")
        .with_columns(english=pl.when(pl.col("language") == "en").then(_text).str.to_lowercase())
        .with_columns(
            certainty=certainty(), is_plain=is_plain(), readability=readability().fill_null(0)
        )
        # A fragment is more often misread than a whole sentence.
        .with_columns(pl.col("certainty") + 0.08 * pl.col("readability").clip(-1))
        .sort(
            *["item"][:by_item], -merit, "quote", "review_id", nulls_last=True, maintain_order=True
        )
        .collect()
    )


def tally(mentions: pl.LazyFrame, *by: str) -> pl.LazyFrame:
    """How many reviews give `praise` and `complaints`, for each aspect and value of `by`.

    `praise_weight` and `complaint_weight` count each review by the confidence of its verdict.
    """
    sides = pl.col("sentiment") > 0, pl.col("sentiment") < 0
    return (
        mentions.filter(pl.col("aspect").is_not_null(), is_counted())
        .group_by(*by, "aspect", "sentiment", "row")
        # In double precision, so that the order in which threads add them up does not show.
        .agg(_confidence.max().cast(pl.Float64))
        .group_by(*by, "aspect")
        .agg(
            praise=sides[0].sum(),
            complaints=sides[1].sum(),
            praise_weight=(_confidence * sides[0]).sum(),
            complaint_weight=(_confidence * sides[1]).sum(),
        )
    )
