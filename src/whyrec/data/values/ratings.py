"""Ratings in any common spelling and scale, as 1 to 5 stars."""

import math
import re
import unicodedata

import polars as pl

from whyrec.data.table import RawTable, warn_of_unread
from whyrec.data.values.cells import as_text, is_given, map_distinct, only
from whyrec.data.values.numbers import finite
from whyrec.errors import InputError

Scale = tuple[float, float]
FIVE_STARS: Scale = (1.0, 5.0)

_UP = "true|t|yes|y|up|thumbs?[ _-]?up|liked?|positive|recommended|👍.?"
_DOWN = "false|f|no|n|down|thumbs?[ _-]?down|disliked?|negative|not[ _]recommended|👎.?"
_WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_NUMBER = r"\d{1,9}(?:[.,]\d{1,20})?"
_SPELT = re.compile(
    rf"(?:rated )?(-?{_NUMBER})(?:[ -]?stars?)?"
    rf"(?: ?(?:/|out of|of) ?({_NUMBER})| ?(%))?(?: ?(?:stars?|points?|[★⭐*]))?"
)
# A few typing slips must not change the scale of a whole file.
_SHARE_ON_SCALE = 0.8
# With no more ratings than this, their spread says nothing about their scale.
_FEW = 10


def to_five_stars(ratings: pl.Series, scale: Scale) -> pl.Series:
    """Ratings given on `scale`, on 1 to 5. One that is off the scale becomes null."""
    low, high = scale
    values = finite(ratings)
    if 0 <= low <= 1 and high >= 5:
        # People read 8 out of 10 as four stars, and half a star as the worst there is.
        return only(
            (values * 5 / high).clip(1, 5), (values > 0) & (values <= high) | (values == low)
        )
    return only(1 + 4 * (values - low) / (high - low), values.is_between(low, high))


def read_ratings(
    table: RawTable, scale: Scale | None, *, has_text: bool
) -> tuple[pl.Series, Scale]:
    """The `rating` column on 1 to 5, and the scale that it was given on."""
    if scale is not None and not (len(scale) == 2 and -math.inf < scale[0] < scale[1] < math.inf):
        raise InputError("--rating-scale takes the lowest rating and then the highest.")
    cells = table.frame["rating"]
    cells = cells if cells.dtype.is_numeric() else as_text(cells)
    plain = finite(cells)
    rest = as_text(only(cells, plain.is_null()))
    spelt = map_distinct(rest, _spelt, pl.Struct({"value": pl.Float64, "out_of": pl.Float64}))
    values, out_of = plain.fill_null(spelt.struct["value"]), spelt.struct["out_of"]
    bare = only(values, out_of.is_null())

    if scale is None and bare.count():
        scale = _scale_of(table, bare, has_text)
    elif scale is None:
        scale = _up_to(out_of.drop_nulls().mode().sort()[-1]) if out_of.count() else FIVE_STARS
    stars = to_five_stars(bare, scale)
    stars = stars.fill_null(only((5 * values / out_of).clip(1, 5), values.is_between(0, out_of)))

    unread = stars.is_null() & is_given(cells)
    if values.count() == 0 and unread.any():
        raise InputError(
            f"{table.place(unread, 'rating')}: nothing in this column reads as a rating. "
            "Name another with --column rating=NAME, or none with --column rating=."
        )
    # Sites write 0 for a review that came without stars.
    fault = f"is not a rating from {scale[0]:g} to {scale[1]:g} (see --rating-scale)"
    warn_of_unread(table, "rating", unread & bare.ne_missing(0), fault)
    return stars.cast(pl.Float32).alias("rating"), (float(scale[0]), float(scale[1]))


def _up_to(high: float) -> Scale:
    return (0.0, 1.0) if high <= 1 else (1.0, high)


def _spelt(cell: str) -> dict[str, float | None] | None:
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().replace("\ufe0f", "").split())
    text = re.sub(r"\b(one|two|three|four|five)\b", lambda word: _WORDS[word[0]], text)
    if re.fullmatch(f"{_UP}|{_DOWN}", text):
        return {"value": 1.0 if re.fullmatch(_UP, text) else 0.0, "out_of": 1.0}
    if re.fullmatch("[★⭐*]{1,5}☆{0,4}", text):
        return {"value": float(len(text.rstrip("☆"))), "out_of": 5.0}
    if not (match := _SPELT.fullmatch(text)):
        return None
    out_of = 100.0 if match[3] else float(match[2].replace(",", ".")) if match[2] else None
    return None if out_of == 0 else {"value": float(match[1].replace(",", ".")), "out_of": out_of}


def _scale_of(table: RawTable, bare: pl.Series, has_text: bool) -> Scale:
    values = bare.drop_nulls()
    low, high = values.sort()[[0, -1]]
    if low == -1 and high <= 1:
        return (-1.0, 1.0)
    # A long column of ones marks purchases or likes, not a shop that everybody hates.
    if low >= 0 and 0 < high <= 1 and (low < 1 or (len(values) > _FEW and not has_text)):
        return (0.0, 1.0)
    rated = values.filter(values != 0)
    ones, twos, fives = (int((rated == value).sum()) for value in (1, 2, 5))
    # Even a hated product gets more five-star ratings than two-star ones.
    if not has_text and len(rated) > _FEW and 2 * ones > len(rated) and twos > fives:
        raise InputError(
            f"{table.place(bare.eq_missing(1), 'rating')}: most values are 1, so they look like "
            "counts of purchases. If they are, leave them out with --column rating=. "
            "If they are ratings, give their scale, as in --rating-scale 1 5."
        )
    for top in (5.0, 10.0, 100.0):
        on_scale = rated.filter(rated.is_between(0, top))
        if len(on_scale) >= _SHARE_ON_SCALE * len(rated):
            # Ratings that stop at 7 or at 20 may well be out of 7 or 20.
            if top == 5 and not (len(rated) > _FEW and high <= 3 and rated.n_unique() > 1):
                return FIVE_STARS
            if (on_scale >= 0.8 * top).any():
                return (_lowest(table, bare, top), top)
            break
    raise InputError(
        f"{table.place(bare.eq_missing(high), 'rating')}: ratings run from {low:g} to {high:g}, "
        "which fits no usual scale. Give its ends with --rating-scale."
    )


def _lowest(table: RawTable, bare: pl.Series, top: float) -> float:
    """The scale's lowest rating. A few zeros are real ratings, but many may mean "not rated"."""
    zeros = bare.eq_missing(0)
    if 4 * int(zeros.sum()) > bare.count():
        raise InputError(
            f"{table.place(zeros, 'rating')}: 0 could be the worst rating, or no rating. "
            f"Say which with --rating-scale 0 {top:g} or --rating-scale 1 {top:g}."
        )
    return 0.0 if zeros.any() else 1.0
