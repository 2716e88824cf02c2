"""The application: the API, its docs, the page and the widgets, behind the guard.

Ids travel in the query or the body, never in the path, so that any id works.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from whyrec.data.identity import digest
from whyrec.errors import WhyrecError
from whyrec.experiments.arms import Experiment
from whyrec.server.access import PublicAccess
from whyrec.server.asking import asking_routes
from whyrec.server.errors import DOCUMENTED, problem, too_big
from whyrec.server.experiments import experiment_routes
from whyrec.server.guard import Guard
from whyrec.server.lists import list_routes
from whyrec.server.metrics import Metrics, Timed
from whyrec.server.public import public_routes
from whyrec.server.public_guard import PUBLIC_PREFIX
from whyrec.server.reading import reading_routes
from whyrec.server.schemas import MAX_BODY_BYTES, MAX_ROWS, Health
from whyrec.server.service import Service, log
from whyrec.server.writing import writing_routes

PAGE = Path(__file__).with_name("page")
WIDGETS = Path(__file__).with_name("widgets")
FOLLOW_EVERY_SECONDS = 0.2
FLUSH_EVERY_SECONDS = 1.0


def create_app(
    folder: str | PathLike[str],
    *,
    token: str | None = None,
    hosts: Sequence[str] = (),
    public: PublicAccess | None = None,
    experiment: Experiment | None = None,
    keep_days: int = 90,
    sample_users: Sequence[str] = (),
) -> ASGIApp:
    """`hosts` are names to answer to besides loopback's. The page offers `sample_users`."""
    service, metrics = Service(Path(folder), experiment, keep_days), Metrics()
    app = _framework(service)

    @app.get("/healthz", tags=["Operate"])
    async def health() -> Health:
        return Health(status="ok")

    for router in (
        list_routes(service),
        reading_routes(service),
        asking_routes(service),
        writing_routes(service, metrics),
        experiment_routes(service, public.signing_secret if public else None),
    ):
        app.include_router(router, prefix="/v1", responses=DOCUMENTED)
    app.include_router(public_routes(service), prefix=PUBLIC_PREFIX, responses=DOCUMENTED)

    @app.get("/metrics", tags=["Operate"], response_class=PlainTextResponse, responses=DOCUMENTED)
    def prometheus_metrics() -> Response:
        metrics.version.set(service.model.version or 0)
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/sample-users", tags=["Read"], responses=DOCUMENTED)
    async def samples() -> list[str]:
        """The customers that the page offers first. Only the demo has any."""
        return list(sample_users)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    app.mount("/page", StaticFiles(directory=PAGE))
    app.mount("/widgets", GZipMiddleware(StaticFiles(directory=WIDGETS, check_dir=False)))
    _document_keys(app, has_token=token is not None)
    model_id = f"{digest(str(service.folder)) % 2**32:08x}"
    return Timed(Guard(app, token, hosts, public, model_id), metrics, app.openapi()["paths"])


def _framework(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [
            asyncio.create_task(_repeat(service.follow, FOLLOW_EVERY_SECONDS)),
            asyncio.create_task(_repeat(service.flush, FLUSH_EVERY_SECONDS)),
        ]
        yield
        for task in tasks:
            task.cancel()
        await asyncio.to_thread(service.flush)

    return FastAPIOffline(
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
            WhyrecError: problem,
            RequestValidationError: problem,
            413: lambda *_: too_big(),
        },
    )


def _document_keys(app: FastAPI, has_token: bool) -> None:
    """The guard checks the keys. This tells the docs of them, at no cost to each request."""
    spec = app.openapi()
    spec["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer"},
        "customer_token": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
    }
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            if path.startswith(PUBLIC_PREFIX):
                operation["security"] = [{}, {"customer_token": []}]
            elif has_token and path != "/healthz":
                operation["security"] = [{"token": []}]


async def _repeat(work: Callable[[], None], seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await asyncio.to_thread(work)
        except Exception:
            log.exception("Background work failed. The model that was being served still is.")
