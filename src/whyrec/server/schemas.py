"""What the shop's own requests may hold, and the answers that are not the library's."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from whyrec.live.rows import IdText, Label, as_id
from whyrec.search.limits import MAX_QUERY_CHARACTERS

MAX_K = 200
MAX_OFFSET = 10_000
MAX_ROWS = 1_000
MAX_BODY_BYTES = 4 * 2**20
MAX_NAMES = 50
DEFAULT_K = 10

Count = Annotated[int, Field(ge=1, le=MAX_K, description="How many to give, at most.")]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="How many to skip, for paging.")]
Names = Annotated[list[Label], Field(max_length=MAX_NAMES)]
Words = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]
Language = Annotated[
    str, Field(max_length=35, description="The reader's language, such as `de` or `de-AT`.")
]
Sentiment = Annotated[int, Field(ge=-1, le=1, description="1 for praise, -1 for complaints.")]
ListId = Annotated[str, Field(pattern="^[0-7][0-9a-f]{15}$")]
# A template that has no customer to name leaves the parameter empty.
User = Annotated[Label | None, BeforeValidator(lambda user: as_id(user) if user != "" else None)]
_Values = Label | bool | float | list[Label | float]
_Wanted = _Values | dict[Label, _Values | None]


class Asked(BaseModel):
    # A misspelt filter must not pass for no filter.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    def arguments(self, *without: str) -> dict[str, Any]:
        """The fields that were given. The library's defaults stand for the others."""
        return {name: getattr(self, name) for name in self.model_fields_set.difference(without)}


class AnyList(Asked):
    user: User = None
    """Without one, the list is a visitor's."""
    where: Names = []
    """Tests of attributes, such as `brand=Boss`, `brand!=Boss`, `price<=20` or `price>5`."""
    only: list[IdText] | None = None
    """Choose among these items."""
    exclude: list[IdText] = []
    language: Language | None = None
    preview: bool = False
    """True for a list that no shopper will see. It comes from the main model, with no list id."""


class WhereInBody(Asked):
    where: Names | Annotated[dict[Label, _Wanted], Field(max_length=MAX_NAMES)] = []
    """As in a query, or as in Python: `{"brand": ["Boss"], "price": {"max": 20}}`."""


class Paged(Asked):
    k: Count = DEFAULT_K
    offset: Offset = 0


class Likes(Asked):
    liked: list[IdText] = Field([], max_length=MAX_ROWS)
    """These add to the user's history, or are all of a visitor's."""
    disliked: list[IdText] = Field([], max_length=MAX_K)


class OneItem(Asked):
    item: IdText


class Dated(Asked):
    since: date | None = None
    until: date | None = None
    """Both days are included. With either, undated reviews are left out."""


class ListRequest(Likes, Paged, AnyList):
    repeats: Literal["exclude", "include", "only"] = "exclude"
    """What to do with the items that the user has bought. `only` is a list to buy again."""
    need: Words | None = None
    """What the shopper wants, in their own words."""
    cares_about: Names = []
    """Aspects, values of attributes or any words, to favour."""
    avoids: Names = []
    diversity: float = Field(0, ge=0, le=1)


class ListBody(WhereInBody, ListRequest):  # type: ignore[misc]
    pass


class SimilarRequest(Paged, AnyList, OneItem):
    user: User = None
    """It chooses the arm, and ties clicks and orders to the list. The model does not read it."""


class TogetherRequest(Paged, AnyList):
    items: list[IdText] = Field(max_length=MAX_K)
    """The cart. Unknown ids are passed over."""


class TogetherBody(WhereInBody, TogetherRequest):  # type: ignore[misc]
    pass


class RerankRequest(AnyList):
    items: list[IdText] = Field(max_length=MAX_ROWS)
    """Each comes back, bought and unknown ones too."""


class RerankBody(WhereInBody, RerankRequest):  # type: ignore[misc]
    pass


class ExplanationRequest(Likes, OneItem):
    user: User = None
    language: Language | None = None


class ProfileRequest(Dated, OneItem):
    sentences: int = Field(3, ge=0, le=20)
    """The length of the summary."""
    language: Language | None = None


class QuotesRequest(Dated, Paged):
    item: IdText | None = None
    """Without one, the quotes are the whole shop's, and need an `aspect`."""
    aspect: Label | None = None
    point: Label | None = None
    """The `key` of one of the item's points."""
    sentiment: Sentiment | None = None
    language: Language | None = None
    k: Count = 20


class SearchRequest(Paged):
    q: Words = ""
    """Words of a title or an id."""
    offset: int = Field(0, ge=0, le=2**31)


class OneUser(Asked):
    user: IdText


class OneReview(Asked):
    user: IdText | None = None
    item: IdText | None = None
    review_id: IdText | None = None
    """A quote's `review_id`, in place of `user` and `item`. It can name an anonymous review."""
    review: int | None = Field(None, json_schema_extra={"deprecated": True})
    """It is refused, since a row's number can mean another review after a new export."""


class HiddenQuote(Asked):
    review_id: IdText
    text: str = Field(min_length=1, max_length=10_000)
    """The quote's `text`, exactly."""
    hidden: bool = True
    """False shows it again."""


class BlockedWords(Asked):
    words: list[IdText] = Field(max_length=MAX_ROWS)
    blocked: bool = True
    """False allows them again."""


class ListAction(Asked):
    event: Literal["impression", "click"]
    list_id: ListId
    """From the list's `Whyrec-List-Id` header."""
    user: User = None
    """The one that the list was asked for."""
    item: IdText | None = None
    """What was clicked."""

    @model_validator(mode="after")
    def _click_has_item(self) -> Self:
        if (self.event == "click") != (self.item is not None):
            raise ValueError("a click needs an item, and an impression takes none")
        return self


class ReportRequest(Asked):
    experiment: Label | None = None
    """One of a report's `experiments`. Without it, the latest."""


class CustomerToken(BaseModel):
    token: str
    expires: int
    """Seconds since 1970."""


class Stored(BaseModel):
    stored: int
    new_items: list[str]
    """Ids that the catalogue did not have until now. A mistyped id shows here."""
    ignored_fields: list[str] = []


class Deleted(BaseModel):
    deleted: int


class Done(BaseModel):
    pass


class Health(BaseModel):
    status: str
