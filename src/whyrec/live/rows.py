"""What callers post: reviews, events and changes to items, checked."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from numbers import Integral
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    ValidationError,
)

from whyrec.data import limits
from whyrec.data.table import header_key
from whyrec.data.values.cells import cell_text, without_surrogates
from whyrec.data.values.names import NAME_COLUMNS
from whyrec.data.values.statuses import STATUS_COLUMNS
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
Link = Annotated[str, Field(max_length=2_000, pattern=r"^(https?://|/)[^\s/\\]\S*$")]
Time = Annotated[datetime, AfterValidator(_as_utc)]
OptionalId = Annotated[IdText | None, BeforeValidator(_as_text)]


class Row(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class PostedReview(Row):
    """It replaces an earlier review of this product by this customer.

    A row with neither stars nor words is a purchase.
    """

    model_config = ConfigDict(extra="allow")

    user: IdText
    item: IdText
    rating: StrictBool | float | None = None
    """On the scale of the reviews that the model was fitted on. True and false are thumbs."""
    time: Time | None = None
    """Without one, it counts as later than the reviews that came before it."""
    title: Text = None
    text: Text = None
    status: Label | StrictBool | None = None
    """Such as published, pending or spam. With a status, only a published review is shown."""


class PostedEvent(Row):
    """Something that a customer did. Give an `order`, `id` or `time`, to tell repeats apart."""

    model_config = ConfigDict(extra="allow")

    user: OptionalId = None
    """Leave it out for a guest, whose `order` still counts as a basket."""
    item: IdText
    event: Label = "purchase"
    """purchase, cart, view or click. A refund or cancellation takes a purchase back."""
    time: Time | None = None
    order: OptionalId = None
    quantity: Annotated[float, Field(ge=-1e9, le=1e9)] | None = None
    id: OptionalId = None
    """Your own id for the event."""


class ItemChange(Row):
    """A new product, or the changed fields of a product or variant. Null clears a field."""

    model_config = ConfigDict(extra="forbid")

    item: IdText
    title: Text = None
    description: Text = None
    url: Link | None = None
    image: Link | None = None
    attributes: dict[Label, StrictFloat | Label | list[Label] | bool | None] = {}
    available: bool | None = None
    """False keeps the item out of every list until it is true again. This is for stock."""
    published: bool | None = None
    """The same, for a draft or a discontinued product. Having stock does not publish it."""


RowT = TypeVar("RowT", bound=Row)
PostedRow = TypeVar("PostedRow", PostedReview, PostedEvent)
Rows = Mapping[str, Any] | Iterable[Mapping[str, Any] | RowT]


def validate_rows(rows: Rows[RowT], kind: type[RowT]) -> list[RowT]:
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


def ignored_fields(rows: Iterable[PostedReview | PostedEvent]) -> list[str]:
    names = {name for row in rows for name in row.model_extra or ()}
    return sorted(name for name in names if not is_read(name))


def is_read(field: str) -> bool:
    """Whether a field that the row's class does not declare is used, as it would be in a file."""
    name = header_key(field)
    return name in STATUS_COLUMNS or name in NAME_COLUMNS or name == "order"
