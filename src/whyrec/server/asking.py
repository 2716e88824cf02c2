"""The routes that ask the reviews: questions and trends."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from whyrec.live.rows import IdText
from whyrec.search.limits import MAX_QUERY_CHARACTERS
from whyrec.search.results import Answer, Trends
from whyrec.server.schemas import Asked, Count
from whyrec.server.service import Service


class Question(Asked):
    question: str = Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)
    item: IdText | None = None
    """Without one, the answer lists the products of which it is said most."""
    k: Count = 5


class TrendsRequest(Asked):
    since: date | None = None
    """Reviews from this day on are compared with earlier ones. By default, the latest are."""
    until: date | None = None
    """The last day to include."""
    item: IdText | None = None
    k: Count = 20


def asking_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Read"])

    @router.get("/ask")
    def ask(asked: Annotated[Question, Query()]) -> Answer:
        """The reviewers' sentences that answer a question, the best first."""
        return service.model.ask(**dict(asked))

    @router.get("/trends")
    def trends(asked: Annotated[TrendsRequest, Query()]) -> Trends:
        """The complaints whose share of a product's reviews has risen or fallen."""
        return service.model.trends(**dict(asked))

    return router
