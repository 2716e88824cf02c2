"""Errors as the API gives them: a status and one line."""

from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.responses import JSONResponse

from whyrec.errors import StoreError, UnknownItemError
from whyrec.live.rows import in_words
from whyrec.server.schemas import MAX_BODY_BYTES

_STATUSES: dict[type, int] = {UnknownItemError: 404, StoreError: 503}


class Problem(BaseModel):
    detail: str


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request cannot be met. `detail` says why."},
    503: {"model": Problem, "description": "The model folder cannot be used. Nothing was stored."},
}


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": message}, status, headers)


def too_big() -> JSONResponse:
    limit = f"{MAX_BODY_BYTES // 2**20} MiB"
    return refusal(413, f"The body is over the limit of {limit}. Send less at once.")


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


async def problem(_: Request, error: Exception) -> JSONResponse:
    """One line, in place of FastAPI's list of errors, which repeats the whole input."""
    message = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        source, *path = first["loc"]
        if first["type"] == "json_invalid":
            path = []
        place = [f"row {p + 1}" if isinstance(p, int) else ascii(p)[1:-1] for p in path[:3]]
        message = f"{', '.join(place) or source}: {in_words(first)}."
        if isinstance(first["input"], bytes):
            message = "Send the body as JSON, with Content-Type: application/json."
    return refusal(status_of(error), message)
