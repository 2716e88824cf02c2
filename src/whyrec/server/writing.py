"""The routes that change a model's folder. A change is on disk before it is answered."""

from collections.abc import Sequence
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Query

from whyrec.live.rows import ItemChange, PostedEvent, PostedReview, ignored_fields
from whyrec.server import schemas
from whyrec.server.metrics import Metrics
from whyrec.server.schemas import MAX_ROWS, Deleted, Done, Stored
from whyrec.server.service import Service


def writing_routes(service: Service, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Write"])
    # Tagging takes turns, which leaves the other threads and cores to readers.
    taggers = CapacityLimiter(2)

    def done(kind: str, count: int) -> int:
        metrics.changes.labels(kind).inc(count)
        if kind == "deletion":
            service.copy_deletions()
        return count

    def unknown_items(rows: Sequence[PostedReview | PostedEvent | ItemChange]) -> list[str]:
        return service.model.unknown_items(dict.fromkeys(row.item for row in rows))

    @router.post("/reviews")
    async def post_reviews(
        rows: Annotated[list[PostedReview], Body(max_length=MAX_ROWS)],
    ) -> Stored:
        """Store reviews, all or none. A row with no stars or words is a purchase."""

        def store() -> Stored:
            new_items, count = unknown_items(rows), done("review", service.model.add_reviews(rows))
            return Stored(stored=count, new_items=new_items, ignored_fields=ignored_fields(rows))

        return await to_thread.run_sync(store, limiter=taggers)

    @router.post("/events")
    def post_events(rows: Annotated[list[PostedEvent], Body(max_length=MAX_ROWS)]) -> Stored:
        """Store purchases, carts, views and clicks, all or none. A retry counts once."""
        new_items, count = unknown_items(rows), done("event", service.model.add_events(rows))
        return Stored(stored=count, new_items=new_items, ignored_fields=ignored_fields(rows))

    @router.post("/items")
    def post_items(rows: Annotated[list[ItemChange], Body(max_length=MAX_ROWS)]) -> Stored:
        """Add items, change their fields, or mark them unavailable."""
        new_items = unknown_items(rows)
        return Stored(stored=done("item", service.model.update_items(rows)), new_items=new_items)

    @router.delete("/reviews")
    def delete_review(asked: Annotated[schemas.OneReview, Query()]) -> Deleted:
        """It stops being quoted at once, and leaves the model folder at the next refit."""
        return Deleted(deleted=done("deletion", service.model.delete_review(**asked.arguments())))

    @router.delete("/users")
    def delete_user(asked: Annotated[schemas.OneUser, Query()]) -> Deleted:
        """Erase a customer: their reviews, events, served lists and clicks."""
        return Deleted(deleted=done("deletion", service.model.delete_user(asked.user)))

    @router.post("/hidden-quotes")
    def hide_quote(asked: schemas.HiddenQuote) -> Done:
        """Do not show this sentence. Its review stays, and still counts."""
        service.model.hide_quote(asked.review_id, asked.text, hidden=asked.hidden)
        done("moderation", 1)
        return Done()

    @router.post("/blocked-words")
    def block_words(asked: schemas.BlockedWords) -> Done:
        """Show no sentence that holds one of these words."""
        service.model.block_words(asked.words, blocked=asked.blocked)
        done("moderation", len(asked.words))
        return Done()

    return router
