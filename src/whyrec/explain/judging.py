"""Which mentions count as a verdict on their item, and which sentences are worth quoting.

These are expressions over a mentions table that also has each review's `rating`.
"""

import polars as pl

from whyrec.explain.moderation import LONGEST_QUOTE

# How sure the tagger must be to count a verdict, and to count one against its review's stars.
COUNTED, COUNTED_AGAINST_STARS = 0.5, 0.8
# The `certainty` that a quote needs. The tagger is wrong about complaints more often.
SURE_PRAISE, SURE_COMPLAINT = 0.72, 0.74
# The main fault makes do with less, since it is what a shopper most needs to read.
LIKELY_FAULT = 0.55
# A sentence of at most this many characters is a terse list, if it has several verdicts.
TERSE = 45

_text = pl.col("quote")
_confidence = pl.col("confidence").fill_null(1)
_is_complaint = pl.col("sentiment") < 0
# From -2, for a verdict that its review's stars deny outright, to 2. It is 0 without stars.
_agreement = ((pl.col("rating") - 3) * pl.col("sentiment")).fill_null(0)

# Mentions from an LLM, a shop's own table or a format-1 folder have no `relevance`. Where one goes
# against its stars, these English words stand in: they mostly speak of another product.
_ELSEWHERE = (
    r"(?i)\b(than|unlike|compared|previous(ly)?|others?|another|old|older|used to|if|unless|would"
    r"|might|expect\w*|wanted|looking for|reviews?|worried|afraid|thought|tired of|instead of"
    r"|(more|less|most) (expensive|costly)|(expensive|cheap|cheaper) (ones?|brands?|models?)"
    r"|replac\w+)\b"
)
# A second opinion on an English complaint, where the stars or the tagger give none.
_FINDS_FAULT = (
    r"(?i)n['’]t\b|\b(not|no|never|too|barely|hardly|a bit|a little|wish|bad|poor|weak|cheap|slow"
    r"|terribl|awful|flimsy|boring|broke|lack|annoy|disappoint|frustrat|problem|fail|difficult"
    r"|hard|useless|worst|horribl|wrong|expensive|pricey|issue|hate|confus|clunk|repetit|stop)"
)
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


def is_counted() -> pl.Expr:
    """Whether a mention is praise or a complaint of this item. Every count goes by this."""
    contented = _is_complaint & (_agreement <= -1)
    unjudged = pl.col("relevance").is_null() & (contented | (_agreement <= -2))
    elsewhere = pl.when(unjudged).then(_text).str.contains(_ELSEWHERE).fill_null(False)
    needed = pl.when(_agreement <= -2).then(COUNTED_AGAINST_STARS).otherwise(COUNTED)
    return (pl.col("sentiment") != 0) & (_confidence >= needed) & ~elsewhere


def certainty() -> pl.Expr:
    """The tagger's confidence, moved by what else bears a verdict out or casts doubt on it.

    It is over all of a review's mentions, counted or not.
    """
    review, sentence, sign = ("item", "row"), ("item", "row", "quote"), pl.col("sentiment")
    # Most reviews have four or five stars, so four are neutral for praise, but doubt a complaint.
    stars = ((pl.col("rating") - pl.when(_is_complaint).then(3).otherwise(4)) * sign).clip(-1, 2)
    rest = sign.cast(pl.Int32).sum().over(review) - sign.cast(pl.Int32).sum().over(sentence)
    tone = rest * sign / (pl.len().over(review) - pl.len().over(sentence) + 2)
    # Verdicts of both signs are easily confused, unless the sentence is a terse list of them.
    is_mixed = (sign.min().over(sentence) < 0) & (sign.max().over(sentence) > 0)
    is_tangled = is_mixed & (_text.str.len_chars() > TERSE)
    is_unvoiced = pl.col("relevance").is_not_null() & pl.col("opinion_start").is_null()
    is_unstarred = _is_complaint & (_agreement <= 0) & (pl.col("language") == "en")
    is_unsupported = ~pl.when(is_unstarred).then(_text).str.contains(_FINDS_FAULT)
    return pl.sum_horizontal(
        _confidence,
        pl.coalesce(pl.min_horizontal(0.05 * stars, 0.12 * stars), 0.25 * tone),
        -0.2 * is_tangled,
        -0.05 * is_mixed,
        -0.1 * is_unvoiced,
        -0.12 * is_unsupported,
    )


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
    is_outspoken = pl.col("opinion_start").is_not_null() | unjudged.str.contains(_FINDS_FAULT)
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
        .with_columns(certainty=certainty())
        .filter("is_counted")
        .with_columns(readability=readability().fill_null(0))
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
