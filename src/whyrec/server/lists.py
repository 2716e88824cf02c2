"""The routes that give the shop's back end a list."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter

from whyrec.experiments.calls import ListCall, ListMethod
from whyrec.explain.results import Recommendations
from whyrec.server import schemas
from whyrec.server.queries import QueryReader
from whyrec.server.schemas import AnyList
from whyrec.server.service import Service

_to_json = TypeAdapter(Recommendations).serializer.to_json
_HEADERS = {
    "Whyrec-List-Id": "What impressions and clicks of this list are posted with.",
    "Whyrec-Arm": "`main`, `other` or `visitors`.",
}
_LIST: dict[str, Any] = {
    "response_model": Recommendations,
    "responses": {
        200: {
            "headers": {
                name: {"description": text, "schema": {"type": "string"}}
                for name, text in _HEADERS.items()
            }
        }
    },
}


def list_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Lists"])

    def get(path: str, query: type[AnyList], method: ListMethod, description: str) -> None:
        reader = QueryReader(query)

        @router.get(
            f"/{path}", name=path, description=description, openapi_extra=reader.openapi, **_LIST
        )
        async def by_query(request: Request) -> Response:
            return await answer(method, reader.read(request))

    async def answer(method: ListMethod, asked: AnyList) -> Response:
        arguments = asked.arguments("user", "preview")
        if isinstance(asked, schemas.Paged):
            arguments["k"] = asked.k
        found, list_id, arm = await service.serve(
            ListCall(method, asked.user, arguments), asked.preview
        )
        headers = dict(zip(_HEADERS, (list_id, arm), strict=True)) if list_id else None
        # Given the list itself, FastAPI would check it against its own type again.
        return Response(_to_json(found), headers=headers, media_type="application/json")

    get(
        "recommendations",
        schemas.ListRequest,
        "recommend",
        "The best items for a user or a visitor, each with reasons and quotes.",
    )
    get("similar", schemas.SimilarRequest, "similar", "The items that are most like one item.")
    get("together", schemas.TogetherRequest, "together", "The items that complete a cart.")
    get("rerank", schemas.RerankRequest, "rerank", "The given items, in the best order for a user.")

    @router.post("/recommendations", **_LIST)
    async def recommendations_by_body(asked: schemas.ListBody) -> Response:
        """The same, for long lists of items, or to keep user ids out of a proxy's log."""
        return await answer("recommend", asked)

    @router.post("/together", **_LIST)
    async def together_by_body(asked: schemas.TogetherBody) -> Response:
        """The same, from a body."""
        return await answer("together", asked)

    @router.post("/rerank", **_LIST)
    async def rerank_by_body(asked: schemas.RerankBody) -> Response:
        """The same, from a body."""
        return await answer("rerank", asked)

    return router
