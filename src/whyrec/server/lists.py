"""The routes that give the shop's back end a list."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import TypeAdapter

from whyrec.experiments.calls import ListCall, ListMethod
from whyrec.explain.results import Recommendations
from whyrec.server import schemas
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

    def answer(method: ListMethod, asked: schemas.AnyList) -> Response:
        arguments = asked.arguments("user", "preview")
        if isinstance(asked, schemas.Paged):
            arguments["k"] = asked.k
        call, headers = ListCall(method, asked.user, arguments), {}
        if asked.preview:
            found = call.made_by(service.model)
        else:
            found, *values = service.serve(call)
            headers = dict(zip(_HEADERS, values, strict=True))
        # Given the list itself, FastAPI would check it again in a second thread.
        return Response(_to_json(found), headers=headers, media_type="application/json")

    @router.get("/recommendations", **_LIST)
    def recommendations(asked: Annotated[schemas.ListRequest, Query()]) -> Response:
        """The best items for a user or a visitor, each with reasons and quotes."""
        return answer("recommend", asked)

    @router.post("/recommendations", **_LIST)
    def recommendations_by_body(asked: schemas.ListBody) -> Response:
        """The same, for long lists of items, or to keep user ids out of a proxy's log."""
        return answer("recommend", asked)

    @router.get("/similar", **_LIST)
    def similar(asked: Annotated[schemas.SimilarRequest, Query()]) -> Response:
        """The items that are most like one item."""
        return answer("similar", asked)

    @router.get("/together", **_LIST)
    def together(asked: Annotated[schemas.TogetherRequest, Query()]) -> Response:
        """The items that complete a cart."""
        return answer("together", asked)

    @router.post("/together", **_LIST)
    def together_by_body(asked: schemas.TogetherBody) -> Response:
        """The same, from a body."""
        return answer("together", asked)

    @router.get("/rerank", **_LIST)
    def rerank(asked: Annotated[schemas.RerankRequest, Query()]) -> Response:
        """The given items, such as a page of search results, in the best order for a user."""
        return answer("rerank", asked)

    @router.post("/rerank", **_LIST)
    def rerank_by_body(asked: schemas.RerankBody) -> Response:
        """The same, from a body."""
        return answer("rerank", asked)

    return router
