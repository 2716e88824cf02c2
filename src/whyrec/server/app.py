"""The application: the API, its docs and the page, behind the guard."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp

from whyrec.errors import StoreError, UnknownItemError, WhyrecError
from whyrec.live.rows import in_words
from whyrec.server.guard import Guard, too_big
from whyrec.server.metrics import Metrics, Timed
from whyrec.server.routes import reading_routes, writing_routes
from whyrec.server.schemas import MAX_BODY_BYTES, MAX_ROWS, Health, Problem
from whyrec.server.service import Service, log

PAGE = Path(__file__).with_name("page")
FOLLOW_EVERY_SECONDS = 0.2
_STATUSES: dict[type, int] = {UnknownItemError: 404, StoreError: 503}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request cannot be met. `detail` says why."},
    503: {"model": Problem, "description": "The model folder cannot be used. Nothing was stored."},
}


def create_app(
    folder: str | PathLike[str],
    *,
    token: str | None = None,
    hosts: Sequence[str] = (),
    sample_users: Sequence[str] = (),
) -> ASGIApp:
    """`hosts` are names to answer to besides loopback's. The page offers `sample_users`."""
    service, metrics = Service(Path(folder)), Metrics()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        following = asyncio.create_task(_follow(service))
        yield
        following.cancel()

    app = FastAPIOffline(
        title="whyrec",
        version=version("whyrec"),
        summary="Recommendations from customer reviews, with reasons and quotes.",
        description=f"A body may hold up to {MAX_BODY_BYTES // 2**20} MiB and {MAX_ROWS:,} rows.",
        redoc_url=None,
        static_url="/docs/assets",
        favicon_url="/page/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        redirect_slashes=False,
        max_body_size=MAX_BODY_BYTES,
        # Traces would record each request's query, and so its user.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            WhyrecError: _problem,
            RequestValidationError: _problem,
            413: lambda *_: too_big(),
        },
    )

    @app.get("/healthz", tags=["Operate"])
    async def health() -> Health:
        return Health(status="ok")

    # The guard checks the token. This only tells the docs of it.
    documented = [Security(HTTPBearer(auto_error=False))] if token else []
    for router in reading_routes(service), writing_routes(service, metrics):
        app.include_router(router, prefix="/v1", responses=_PROBLEMS, dependencies=documented)

    @app.get(
        "/metrics", tags=["Operate"], response_class=PlainTextResponse, dependencies=documented
    )
    def prometheus_metrics() -> Response:
        metrics.version.set(service.version)
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/sample-users", include_in_schema=False)
    async def samples() -> list[str]:
        return list(sample_users)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    app.mount("/widgets", StaticFiles(directory=PAGE.with_name("widgets"), check_dir=False))
    return Timed(Guard(app, token, hosts), metrics, app.openapi()["paths"])


async def _follow(service: Service) -> None:
    while True:
        await asyncio.sleep(FOLLOW_EVERY_SECONDS)
        try:
            await asyncio.to_thread(service.follow)
        except Exception:
            log.exception("The new model cannot be used, so the old one is still served.")


async def _problem(_: Request, error: Exception) -> JSONResponse:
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
    status = _STATUSES.get(type(error), 422)
    return JSONResponse({"detail": message}, status)
