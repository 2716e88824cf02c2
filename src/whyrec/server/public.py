"""The routes for shoppers' browsers. To them, a product that is not on sale does not exist."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from pydantic import BaseModel

from whyrec.errors import WhyrecError
from whyrec.experiments.calls import ListCall
from whyrec.query.filters import conditions_in
from whyrec.recommender.core import Recommender
from whyrec.server import public_schemas as schemas
from whyrec.server.errors import status_of
from whyrec.server.queries import QueryReader
from whyrec.server.schemas import Done
from whyrec.server.service import Service

_LIST_QUERY = QueryReader(schemas.PublicListRequest)
_UNKNOWN = "There is no such product on sale."
_PROBLEMS = {404: _UNKNOWN, 422: "The request cannot be met as it is.", 503: "Try again later."}


def public_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Shoppers"])

    @router.get("/list", response_model=schemas.PublicList, openapi_extra=_LIST_QUERY.openapi)
    async def shoppers_list(request: Request) -> Response:
        """A list for the customer whose token is given, or for a visitor."""
        asked = _LIST_QUERY.read(request)
        with _discreet(service) as model:
            found, list_id, _ = await service.serve(_list_call(model, request.user, asked))
        fields = {
            "list_id": list_id,
            "slot": asked.slot,
            "personalised": found.personalised,
            "recommendations": found.recommendations,
            "unmatched": found.unmatched,
        }
        return _shown(schemas.PublicList, fields)

    @router.get("/item", response_model=schemas.PublicProfile)
    def shoppers_item(asked: Annotated[schemas.PublicItemRequest, Query()]) -> Response:
        """What reviewers say of a product."""
        with _discreet(service) as model:
            found = model.item(_product(model, asked.item), **asked.arguments("key", "item"))
        return _shown(schemas.PublicProfile, found)

    @router.get("/quotes", response_model=schemas.PublicQuotes)
    def shoppers_quotes(asked: Annotated[schemas.PublicQuotesRequest, Query()]) -> Response:
        """The sentences behind one of a product's counts."""
        with _discreet(service) as model:
            found = model.quotes(_product(model, asked.item), **asked.arguments("key", "item"))
        return _shown(schemas.PublicQuotes, found)

    @router.get("/ask", response_model=schemas.PublicAnswer)
    def shoppers_question(asked: Annotated[schemas.PublicQuestion, Query()]) -> Response:
        """The sentences of a product's reviews that answer a question."""
        with _discreet(service) as model:
            found = model.ask(asked.question, item=_product(model, asked.item), k=asked.k)
        return _shown(schemas.PublicAnswer, found)

    @router.post("/events", status_code=202)
    def shoppers_events(
        request: Request,
        _: Annotated[schemas.WithKey, Query()],
        events: Annotated[list[schemas.PublicEvent], Body(max_length=schemas.MAX_PUBLIC_EVENTS)],
    ) -> Done:
        """A shopper's own impressions, clicks and views. Send the token that the list was got with.

        The answer does not say which were kept.
        """
        with _discreet(service) as model:
            for event in events:
                if isinstance(event, schemas.Impression):
                    service.recorder.acted(request.user, event.list_id)
                elif (item := model.on_sale(event.item)) is None:
                    continue
                elif isinstance(event, schemas.Click):
                    service.recorder.acted(request.user, event.list_id, item)
                elif request.user is not None:
                    service.recorder.viewed(request.user, item)
        return Done()

    return router


@contextmanager
def _discreet(service: Service) -> Iterator[Recommender]:
    """The library's messages are for the shop, and may name a folder or a hidden attribute."""
    try:
        yield service.model
    except WhyrecError as error:
        raise HTTPException(status := status_of(error), _PROBLEMS[status]) from None


def _list_call(model: Recommender, user: str | None, asked: schemas.PublicListRequest) -> ListCall:
    # Even a filter that names no value would tell a shopper something of a hidden attribute.
    if any(each.attribute not in model.public_attributes for each in conditions_in(asked.where)):
        raise HTTPException(422, f"where: this takes only {list(model.public_attributes)}.")
    if asked.need is not None and asked.slot != "home":
        raise HTTPException(422, "need: only the slot home takes this.")
    arguments = asked.arguments("key", "slot", "item") | {"k": asked.k}
    if asked.slot == "cart":
        on_sale = [item for item in map(model.on_sale, asked.item) if item is not None]
        return ListCall("together", user, arguments | {"items": on_sale})
    if len(asked.item) != (asked.slot == "similar"):
        raise HTTPException(422, "item: similar takes one, and home and again take none.")
    if asked.slot == "similar":
        return ListCall("similar", user, arguments | {"item": _product(model, asked.item[0])})
    repeats = "only" if asked.slot == "again" else "exclude"
    return ListCall("recommend", user, arguments | {"repeats": repeats})


def _product(model: Recommender, item: str) -> str:
    if (product := model.on_sale(item)) is None:
        raise HTTPException(404, _UNKNOWN)
    return product


def _shown(fields: type[BaseModel], found: object) -> Response:
    return Response(fields.model_validate(found).model_dump_json(), media_type="application/json")
