"""What requests may hold, and the service's own answers. Other answers are the library's."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from whyrec.live.rows import IdText, Label, as_id

MAX_K = 200
MAX_ROWS = 1_000
MAX_BODY_BYTES = 4 * 2**20
MAX_NAMES = 50
DEFAULT_K = 10

Count = Annotated[int, Field(ge=1, le=MAX_K, description="How many items to give, at most.")]
Names = Annotated[list[Label], Field(max_length=MAX_NAMES)]
_Values = Label | bool | float | list[Label | float]
_Wanted = _Values | dict[Label, _Values | None]


class Asked(BaseModel):
    # A misspelt filter must not pass for no filter.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Filters(Asked):
    k: Count = DEFAULT_K
    where: Names = []
    """Tests of attributes, such as `brand=Boss`, `brand!=Boss`, `price<=20` or `price>5`."""
    only: list[IdText] | None = None
    """Choose among these items."""
    exclude: list[IdText] = []
    preview: bool = False
    """True for a list that no shopper will see. It takes no part in the report."""

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "preview"}


class Shopper(Asked):
    user: Annotated[Label, BeforeValidator(as_id)] | None = None
    """Without one, or with one who has no history, the likes and dislikes are all there is."""
    liked: list[IdText] = Field([], max_length=MAX_ROWS)
    disliked: list[IdText] = Field([], max_length=MAX_K)


class ListRequest(Filters, Shopper):
    cares_about: Names = []
    """Aspects, or values of attributes, to favour."""
    avoids: Names = []
    diversity: float = Field(0, ge=0, le=1)


class ListBody(ListRequest):
    where: Names | Annotated[dict[Label, _Wanted], Field(max_length=MAX_NAMES)] = []  # type: ignore[assignment]
    """As in a query, or as in Python: `{"brand": ["Boss"], "price": {"max": 20}}`."""


class OneItem(Asked):
    item: IdText


class SimilarRequest(Filters, OneItem):
    pass


class ExplanationRequest(Shopper, OneItem):
    pass


class ProfileRequest(OneItem):
    sentences: int = Field(3, ge=0, le=20)
    """The length of the summary."""


class SearchRequest(Asked):
    q: str = Field("", max_length=200)
    """Words of a title or an id."""
    k: Count = DEFAULT_K


class OneUser(Asked):
    user: IdText


class OneReview(Asked):
    user: IdText | None = None
    item: IdText | None = None
    review: int | None = Field(None, ge=0, le=2**53)
    """A quote's `review`, in place of `user` and `item`. It can name an anonymous review."""


class Stored(BaseModel):
    stored: int
    new_items: list[str]
    """Ids that the catalogue did not have until now. A mistyped id shows here."""
    ignored_fields: list[str] = []


class Deleted(BaseModel):
    deleted: int


class Health(BaseModel):
    status: str


class Problem(BaseModel):
    detail: str
