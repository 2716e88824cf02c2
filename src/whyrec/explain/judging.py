"""Which mentions count as a verdict on their item, and which sentences are worth quoting.

These are expressions over a mentions table that also has each review's `rating`.
"""

import polars as pl

# How sure the tagger must be of a verdict, and of one that goes against its review's stars.
SURE, SURE_AGAINST_STARS = 0.6, 0.85

_text = pl.col("quote")
_is_complaint = pl.col("sentiment") < 0
# Sentences that could identify their author, or that send the reader elsewhere, are never quoted.
_PERSONAL = r"(?i)\S@\w+\.\w|https?://|www\.|\bmy name is\b|\b\d{3}[-. ]\d{3}[-. ]\d{4}\b"
# Often about another product, or about something that did not happen.
_ELSEWHERE = (
    r"(?i)\b(than|unlike|compared|previous|other|others|another|old|older|used to|if|unless|would"
    r"|might|hope|hopefully|expect|expected|expecting|wanted|needed|looking for|reviews?|reviewers?"
    r"|some people|most|usually|without|worried|afraid|thought|tired of|before|instead of)\b"
)
# Where a contented reviewer writes these, the fault is nearly always a rival's, or their own.
_NOT_ITS_FAULT = (
    r"(?i)\b((more|less|most) (expensive|costly)|(higher|high)[- ](priced|end)|pricier"
    r"|(expensive|cheap|cheaper|pricey) (ones?|brands?|models?|versions?|sets?|alternatives?)"
    r"|previous(ly)?|in the past|(my|the) (old|last|original|stock|other)|other brands?"
    r"|replace[ds]?|replacing|as a replacement|tired of|my (own )?(fault|mistake))\b"
)
# Words that find fault in any trade. They are a second opinion on the tagger's complaints.
_FAULT = (
    r"(?i)n['’]t\b|\b(not|no|never|dont|doesnt|didnt|isnt|cannot|too|only|barely|hardly|a bit"
    r"|a little|a tad|somewhat|slightly|wish|could (be|have|use)|bad(ly)?|poor(ly)?|wors[et]"
    r"|terribl[ey]|horribl[ey]|awful|weak|cheap(ly)?|flimsy|bor(ing|ed)|dull|bland|ugly|slow|hard"
    r"|difficult|useless|mediocre|meh|wrong|broken?|cons?|over-?priced|pricey|expensive"
    r"|(lack|annoy|disappoint|frustrat|problem|issue|complain|gripe|downside|drawback|fail|suck"
    r"|unfortunate|defect|flaw|hate|dislike|confus|awkward|clunk|tedious|repetit|inferior)\w*)\b"
)
# Leans on the sentence before it.
_LEANING = (
    r"(?i)^(and|but|or|so|also|then|however|though|that|which|because|plus|otherwise|again|still"
    r"|yet|even|both|either|he|she|those|not to mention|besides|instead|except|additionally"
    r"|aside from|other than that|edit|update)\b"
)
_NOT_CAPITALISED, _STARTS_WITH_SYMBOL = r"^[^\p{Lu}]", r"^[^\p{L}\p{N}]"
_NO_FULL_STOP, _TRAILS_OFF = r"[^.!]$", r"(\?|:|,|\.\.\.?|…)$"
_MIXED = r"(?i)\b(but|although|though|however|despite|while)\b"
_UNTIDY = r"\p{Lu}{4,} \p{Lu}{3,}|!!|\.\.|[*_=|#\[\]☐☑♥]|  |[a-z][.,][A-Za-z]{2}|\bi\b"
_COARSE = r"(?i)\b(fuck\w*|(bull)?shit\w*|crap\w*|bitch\w*|ass|piss\w*|damn\w*)\b"
_FLAW_COSTS = {
    _NOT_CAPITALISED: 0.15,
    _STARTS_WITH_SYMBOL: 0.25,
    _NO_FULL_STOP: 0.2,
    _TRAILS_OFF: 0.5,
    _LEANING: 0.3,
    _ELSEWHERE: 0.3,
    _MIXED: 0.1,
    _UNTIDY: 0.15,
    _COARSE: 0.6,
}


def is_quotable() -> pl.Expr:
    author = pl.col("user").str.to_lowercase()
    # An id such as "7" is also a number, and does not identify anyone in a sentence.
    names_author = (author.str.len_chars() > 3) & _text.str.to_lowercase().str.contains(
        author, literal=True
    )
    return _text.is_not_null() & ~_text.str.contains(_PERSONAL) & ~names_author.fill_null(False)


def is_credible() -> pl.Expr:
    """Whether a mention counts as praise or a complaint of this item.

    A complaint in a contented review is often about something else that its author once owned.
    """
    confidence = pl.col("confidence").fill_null(1)
    against_stars = (pl.col("rating") - 3) * pl.col("sentiment") <= -2
    contented_complaint = _is_complaint & (pl.col("rating") >= 4)
    doubts = [
        against_stars & (confidence < SURE_AGAINST_STARS),
        _holds(_ELSEWHERE, among=against_stars),
        _holds(_NOT_ITS_FAULT, among=contented_complaint),
    ]
    doubted = pl.any_horizontal(doubts).fill_null(False)
    return (pl.col("sentiment") != 0) & (confidence >= SURE) & ~doubted


def quotability() -> pl.Expr:
    """Higher for a sentence that is surely about this item, and reads well by itself."""
    length = _text.str.len_chars().cast(pl.Float64)
    unbalanced = (_text.str.count_matches(r"[()]") | _text.str.count_matches('"')) % 2 == 1
    traits = [
        *((_text.str.contains(pattern), -cost) for pattern, cost in _FLAW_COSTS.items()),
        (unbalanced, -0.3),
        (pl.col("term").is_not_null(), 0.05),
        (_text.str.to_lowercase().str.contains(pl.col("aspect"), literal=True), 0.12),
        (_holds(_FAULT, among=_is_complaint), 0.25),
        (_holds(_NOT_ITS_FAULT, among=_is_complaint), -0.3),
    ]
    # A verdict that goes against its own review's stars is more often misread.
    agreement = ((pl.col("rating") - 4) * pl.col("sentiment")).clip(-1, 1)
    return pl.sum_horizontal(
        1.5 * pl.col("confidence").fill_null(0.9),
        0.12 * agreement,
        ((length - 45) / 60).clip(upper_bound=0),
        ((130 - length) / 200).clip(upper_bound=0),
        *(trait.cast(pl.Float64) * worth for trait, worth in traits),
    )


def _holds(pattern: str, *, among: pl.Expr) -> pl.Expr:
    """Whether the sentence matches. Null for other rows, which are not searched."""
    return pl.when(among).then(_text).str.contains(pattern)


is_counted = is_credible
