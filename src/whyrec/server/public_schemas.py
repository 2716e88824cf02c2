"""What a shopper's browser may send, and every field that it may be sent.

An answer is built by copying the fields named here from the library's result. A field that the
library gains does not reach a shopper until it is added here.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from whyrec.live.rows import IdText, Label
from whyrec.server.schemas import DEFAULT_K, Asked, Language, ListId, Sentiment, Words

MAX_PUBLIC_K = 50
MAX_PUBLIC_OFFSET = 1_000
MAX_PUBLIC_EVENTS = 20

_Count = Annotated[int, Field(ge=1, le=MAX_PUBLIC_K)]
_Offset = Annotated[int, Field(ge=0, le=MAX_PUBLIC_OFFSET)]
_Items = Annotated[list[IdText], Field(max_length=MAX_PUBLIC_K)]


class WithKey(Asked):
    key: str
    """The server's public key."""


class PublicListRequest(WithKey):
    slot: Literal["home", "similar", "cart", "again"] = "home"
    item: _Items = Field([])
    """One for `similar`, or the cart's for `cart`."""
    k: _Count = DEFAULT_K
    offset: _Offset = 0
    where: list[Label] = Field([], max_length=10)
    """Tests of public attributes, such as `brand=Boss` or `price<=20`."""
    exclude: _Items = Field([])
    need: Words | None = None
    """What the shopper wants, in their own words. Only `home` takes it."""
    language: Language | None = None


class PublicItemRequest(WithKey):
    item: IdText
    language: Language | None = None


class PublicQuotesRequest(PublicItemRequest):
    aspect: Label | None = None
    point: Label | None = None
    """The `key` of one of the item's points."""
    sentiment: Sentiment | None = None
    k: _Count = 20
    offset: int = Field(0, ge=0, le=2**31)


class PublicQuestion(WithKey):
    item: IdText
    question: Words
    k: int = Field(5, ge=1, le=20)


class Impression(Asked):
    event: Literal["impression"]
    list_id: ListId


class Click(Asked):
    event: Literal["click"]
    list_id: ListId
    item: IdText


class View(Asked):
    """A product's page was opened. It is kept only for a customer with a token."""

    event: Literal["view"]
    item: IdText


PublicEvent = Annotated[Impression | Click | View, Field(discriminator="event")]


class Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class PublicQuote(Shown):
    text: str
    aspect: str
    sentiment: int
    start: int | None
    end: int | None
    language: str | None


class PublicPoint(Shown):
    key: str
    label: str
    praise: int
    complaints: int
    main_fault: bool
    quotes: list[PublicQuote]


class PublicProduct(Shown):
    item: str
    title: str | None
    url: str | None
    image: str | None
    price: float | None


class PublicCard(PublicProduct):
    headline: str | None
    points: list[PublicPoint]
    quotes: list[PublicQuote]


class PublicList(Shown):
    list_id: str
    slot: str
    personalised: bool
    recommendations: list[PublicCard]
    unmatched: list[str]


class PublicProfile(PublicProduct):
    reviews: int
    rating: float | None
    summary: list[str]
    points: list[PublicPoint]


class PublicQuotes(Shown):
    total: int
    reviews: int
    quotes: list[PublicQuote]


class PublicAnswer(Shown):
    answered: bool
    reviews: int
    praise: int
    complaints: int
    quotes: list[PublicQuote]
