"""What callers post: reviews and changes to items, checked."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from numbers import Integral
from typing import Annotated, Any, TypeVar

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    ValidationError,
)

from whyrec.data import latest_wins, limits, to_five_stars
from whyrec.data.corpus import REVIEW_SCHEMA
from whyrec.data.values.cells import cell_text, without_surrogates
from whyrec.data.values.ids import ANONYMOUS
from whyrec.data.values.ratings import Scale
from whyrec.errors import InputError

_PLAINER = {
    "extra_forbidden": "there is no such field or parameter",
    "model_type": "give each row as a dict",
    "missing": "this is required",
    "datetime_from_date_parsing": "give a time such as 2024-01-31 or 2024-01-31T09:30:00Z",
}


def as_id(value: object) -> object:
    """A whole number as its digits. A frame's column of ids is often floats."""
    is_exact = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    return cell_text(value) if is_exact or is_integer else value


def _as_text(value: object) -> object:
    if isinstance(value, str):
        return without_surrogates(value) if value.strip() else None
    return value


def _as_utc(time: datetime) -> datetime:
    if not 1900 <= time.year < 2200:
        raise ValueError("the year must be from 1900 to 2199")
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


IdText = Annotated[
    str,
    Field(max_length=limits.ID_CHARACTERS, pattern=r"\S"),
    BeforeValidator(as_id),
]
Text = Annotated[
    Annotated[str, Field(max_length=limits.REVIEW_CHARACTERS)] | None, BeforeValidator(_as_text)
]
Label = Annotated[str, Field(max_length=limits.ID_CHARACTERS)]


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class PostedReview(Row):
    """It replaces any earlier review of this item by this user."""

    model_config = ConfigDict(extra="allow")

    user: IdText
    item: IdText
    rating: float | None = None
    """On the scale of the reviews that the model was fitted on."""
    time: Annotated[datetime, AfterValidator(_as_utc)] | None = None
    """Without one, it counts as new as the newest fitted review."""
    title: Text = None
    text: Text = None


class ItemChange(Row):
    """A new item, or the fields of an item that have changed. Null clears a field."""

    model_config = ConfigDict(extra="forbid")

    item: IdText
    title: Text = None
    description: Text = None
    attributes: dict[Label, StrictFloat | Label | list[Label] | bool | None] = {}
    available: bool | None = None
    """False keeps the item out of every list until it is true again."""


RowT = TypeVar("RowT", bound=Row)
Rows = Mapping[str, Any] | Iterable[Mapping[str, Any] | RowT]


def checked(rows: Rows[RowT], kind: type[RowT]) -> list[RowT]:
    parsed = []
    for number, row in enumerate([rows] if isinstance(rows, Mapping) else rows, 1):
        try:
            parsed.append(kind.model_validate(row))
        except ValidationError as error:
            problem = error.errors()[0]
            place = "".join(f", {name}" for name in problem["loc"][:1])
            raise InputError(f"Row {number}{place}: {in_words(problem)}.") from None
    return parsed


def in_words(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, for someone who has never heard of pydantic."""
    return _PLAINER.get(problem["type"]) or str(problem["msg"])


def ignored_fields(reviews: Iterable[PostedReview]) -> list[str]:
    return sorted({name for review in reviews for name in review.model_extra or ()})


def table_of(reviews: Sequence[PostedReview], scale: Scale) -> pl.DataFrame:
    """`REVIEW_SCHEMA`, with ratings from 1 to 5."""
    rows = [review.model_dump(include=set(PostedReview.model_fields)) for review in reviews]
    table = pl.DataFrame(rows, {**REVIEW_SCHEMA, "rating": pl.Float64()})
    stars = to_five_stars(table["rating"], scale).cast(pl.Float32).alias("rating")
    # Sites write 0 for a review that came without stars.
    if (wrong := (stars.is_null() & (table["rating"] != 0)).fill_null(False)).any():
        raise InputError(
            f"Row {wrong.arg_true()[0] + 1}, rating: this model's ratings go "
            f"from {scale[0]:g} to {scale[1]:g}."
        )
    return table.with_columns(stars)


def one_for_each_pair(table: pl.DataFrame) -> pl.DataFrame:
    if (nameless := table["user"].str.contains(ANONYMOUS).fill_null(True)).any():
        raise InputError(
            f"Row {nameless.arg_true()[0] + 1}, user: a posted review needs an id of its own, "
            "or one guest's would replace another's."
        )
    return latest_wins(table).with_columns(review=pl.lit(None, pl.Int64))
