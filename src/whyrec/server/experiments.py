"""The routes for measuring lists: customer tokens, impressions, clicks and the report."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, Query

from whyrec.errors import InputError
from whyrec.experiments.activity import ServingLog
from whyrec.experiments.report import build_report
from whyrec.experiments.results import ExperimentReport
from whyrec.server import schemas, tokens
from whyrec.server.service import Service
from whyrec.store.journal import Journal


def experiment_routes(service: Service, signing_secret: str | None) -> APIRouter:
    router = APIRouter(tags=["Measure"])

    @router.post("/tokens")
    async def customer_token(asked: schemas.OneUser) -> schemas.CustomerToken:
        """A token for one customer's browser, if your back end would rather not sign it."""
        if signing_secret is None:
            raise InputError("Customer tokens need WHYREC_PUBLIC_KEY and WHYREC_SIGNING_SECRET.")
        expires = int(time.time()) + tokens.LONGEST_SECONDS
        token = tokens.customer_token(asked.user, signing_secret)
        return schemas.CustomerToken(token=token, expires=expires)

    @router.post("/actions", status_code=202)
    def post_actions(
        rows: Annotated[list[schemas.ListAction], Body(max_length=schemas.MAX_ROWS)],
    ) -> schemas.Done:
        """Impressions and clicks of the lists that your own pages show. Repeats count once."""
        for row in rows:
            clicked = row.item and (service.model.on_sale(row.item) or row.item)
            service.recorder.acted(row.user, row.list_id, clicked)
        return schemas.Done()

    @router.get("/report")
    def report(asked: Annotated[schemas.ReportRequest, Query()]) -> ExperimentReport:
        """Clicks and orders for each arm and slot, and whether the arms differ."""
        service.flush()
        # With a connection of its own, a long query holds up no other reader of the journal.
        activity = ServingLog(Journal(service.folder))
        return build_report(activity, service.model.live.purchases(), asked.experiment)

    return router
