"""The routes that look at items, customers and the whole catalogue."""

from typing import Annotated

from fastapi import APIRouter, Query

from whyrec.explain.results import ItemProfile, QuotePage, Recommendation
from whyrec.query.browsing import Customer, Listing, Rated
from whyrec.query.overview import Overview
from whyrec.server import schemas
from whyrec.server.service import Service


def reading_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Read"])

    @router.get("/explanation")
    def explanation(asked: Annotated[schemas.ExplanationRequest, Query()]) -> Recommendation:
        """Why any item scores as it does for any user."""
        return service.model.explain(asked.user, **asked.arguments("user"))

    @router.get("/item")
    def item(asked: Annotated[schemas.ProfileRequest, Query()]) -> ItemProfile:
        """An item's attributes, points, pros and cons."""
        return service.model.item(**asked.arguments())

    @router.get("/quotes")
    def quotes(asked: Annotated[schemas.QuotesRequest, Query()]) -> QuotePage:
        """Every sentence behind a count, a page at a time."""
        return service.model.quotes(asked.item, **asked.arguments("item"))

    @router.get("/items")
    def search(asked: Annotated[schemas.SearchRequest, Query()]) -> list[Listing]:
        """Find items by their titles and ids."""
        return service.model.search(asked.q, asked.k, offset=asked.offset)

    @router.get("/customers")
    def customers(asked: Annotated[schemas.SearchRequest, Query()]) -> list[Customer]:
        """Find customers by their ids, the most active first."""
        return service.model.customers(asked.q, asked.k, offset=asked.offset)

    @router.get("/history")
    def history(asked: Annotated[schemas.OneUser, Query()]) -> list[Rated]:
        """What a user has reviewed or ordered."""
        return service.model.history(asked.user)

    @router.get("/catalogue")
    def catalogue() -> Overview:
        """What customers praise and complain of most, and the attributes to filter by."""
        return service.model.overview()

    @router.get("/blocked-words")
    def blocked_words() -> list[str]:
        """The words that this shop has added to those that no quote may hold."""
        service.model.catch_up()
        return sorted(service.model.live.blocked_words)

    return router
