"""The API. Ids travel in the query or the body, never the path, so that any id works."""

from collections.abc import Sequence
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Query, Response
from pydantic import TypeAdapter

from whyrec.explain.results import ItemProfile, Recommendation, Recommendations
from whyrec.live.rows import ItemChange, PostedReview, ignored_fields
from whyrec.query.browsing import Listing, Rated
from whyrec.query.overview import Overview
from whyrec.server import schemas
from whyrec.server.metrics import Metrics
from whyrec.server.schemas import MAX_ROWS, Deleted, Stored
from whyrec.server.service import Service

_to_json = TypeAdapter(Recommendations).serializer.to_json


def _listing(found: Recommendations) -> Response:
    """Given the list itself, FastAPI would check it again in a second thread."""
    return Response(_to_json(found), media_type="application/json")


def reading_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Read"])

    @router.get("/recommendations", response_model=Recommendations)
    def recommendations(asked: Annotated[schemas.ListRequest, Query()]) -> Response:
        """The best items for a user or a visitor, each with reasons and quotes."""
        return _listing(service.model.recommend(**asked.arguments()))

    @router.post("/recommendations", response_model=Recommendations)
    def recommendations_by_body(asked: schemas.ListBody) -> Response:
        """The same, for long lists of items, or to keep user ids out of a proxy's log."""
        return _listing(service.model.recommend(**asked.arguments()))

    @router.get("/similar", response_model=Recommendations)
    def similar(asked: Annotated[schemas.SimilarRequest, Query()]) -> Response:
        """The items that are most like one item."""
        return _listing(service.model.similar(**asked.arguments()))

    @router.get("/explanation")
    def explanation(asked: Annotated[schemas.ExplanationRequest, Query()]) -> Recommendation:
        """Why any item scores as it does for any user."""
        return service.model.explain(**dict(asked))

    @router.get("/item")
    def item(asked: Annotated[schemas.ProfileRequest, Query()]) -> ItemProfile:
        """An item's attributes, aspects, pros and cons."""
        return service.model.item(**dict(asked))

    @router.get("/items")
    def search(asked: Annotated[schemas.SearchRequest, Query()]) -> list[Listing]:
        """Find items by their titles and ids."""
        return service.model.search(asked.q, asked.k)

    @router.get("/history")
    def history(asked: Annotated[schemas.OneUser, Query()]) -> list[Rated]:
        """What a user has reviewed or ordered."""
        return service.model.history(asked.user)

    @router.get("/catalogue")
    def catalogue() -> Overview:
        """What customers praise and complain of most, and the attributes to filter by."""
        return service.model.overview()

    return router


def writing_routes(service: Service, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Write"])
    # Tagging takes turns, which leaves the other threads and cores to readers.
    taggers = CapacityLimiter(2)

    def done(kind: str, count: int) -> int:
        metrics.changes.labels(kind).inc(count)
        return count

    def unknown_items(rows: Sequence[PostedReview | ItemChange]) -> list[str]:
        return service.model.catalogue.unknown(dict.fromkeys(row.item for row in rows))

    @router.post("/reviews")
    async def post_reviews(
        rows: Annotated[list[PostedReview], Body(max_length=MAX_ROWS)],
    ) -> Stored:
        """Store reviews, all or none. They are on disk before the answer. It is safe to retry."""
        new_items = unknown_items(rows)
        count = await to_thread.run_sync(
            lambda: done("review", service.model.add_reviews(rows)), limiter=taggers
        )
        return Stored(stored=count, new_items=new_items, ignored_fields=ignored_fields(rows))

    @router.delete("/reviews")
    def delete_review(asked: Annotated[schemas.OneReview, Query()]) -> Deleted:
        """It stops being quoted at once, and leaves the model folder at the next refit."""
        return Deleted(deleted=done("deletion", service.model.delete_review(**dict(asked))))

    @router.delete("/users")
    def delete_user(asked: Annotated[schemas.OneUser, Query()]) -> Deleted:
        """Delete all of a user's reviews and orders."""
        return Deleted(deleted=done("deletion", service.model.delete_user(asked.user)))

    @router.post("/items")
    def post_items(rows: Annotated[list[ItemChange], Body(max_length=MAX_ROWS)]) -> Stored:
        """Add items, change their fields, or mark them unavailable."""
        new_items = unknown_items(rows)
        return Stored(stored=done("item", service.model.update_items(rows)), new_items=new_items)

    return router
