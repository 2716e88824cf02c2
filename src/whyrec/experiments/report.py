"""Clicks and orders for each arm and slot, and whether the arms differ."""

import time
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import get_args

import polars as pl

from whyrec.errors import InputError
from whyrec.experiments import intervals
from whyrec.experiments.activity import ServingLog, Slot
from whyrec.experiments.arms import NO_EXPERIMENT, Arm
from whyrec.experiments.intervals import Ratio
from whyrec.experiments.orders import purchases_between, with_orders
from whyrec.experiments.results import ArmComparison, ArmResult, ExperimentReport, Measure, Verdict
from whyrec.recommender.fitting import load
from whyrec.store.journal import Journal

ALL_SLOTS = "all"
_COUNTS = ("lists", "impressions", "clicks", "orders", "orders_after_click")
_WORDS: dict[Measure, tuple[str, str]] = {
    "orders_per_customer": ("Orders", "per 100 customers"),
    "click_rate": ("Clicked lists", "per 100 shown"),
}


def report(folder: str | PathLike[str], experiment: str | None = None) -> ExperimentReport:
    """What came of the lists that were served from a model folder, in the latest experiment."""
    purchases = load(folder).live.purchases()
    return build_report(ServingLog(Journal(Path(folder))), purchases, experiment)


def build_report(
    activity: ServingLog, purchases: pl.DataFrame, experiment: str | None = None
) -> ExperimentReport:
    now = time.time()
    periods = activity.periods(now)
    names = list(periods)
    if experiment is not None and experiment not in periods:
        known = ", ".join(map(repr, names)) or "none"
        raise InputError(f"There is no experiment {experiment!r}. Those on record: {known}.")
    if not periods:
        return ExperimentReport(None, [], None, None, "No list has been served yet.", [], [])
    experiment = experiment or names[-1]
    since, until = periods[experiment]
    if experiment == names[-1]:
        until = now
    customers = with_orders(
        _with_all_slots(activity.exposures(experiment, now)),
        pl.concat([clicks := activity.clicks(experiment, now), _as_all_slots(clicks)]),
        purchases_between(purchases, since, until),
    )
    name = None if experiment == NO_EXPERIMENT else experiment
    rows, comparisons = [], []
    for slot in (ALL_SLOTS, *get_args(Slot)):
        arms = {arm: customers.filter(slot=slot, arm=arm) for arm in get_args(Arm)}
        served = [_result(slot, arm, table) for arm, table in arms.items() if len(table)]
        rows += served
        if name and served:
            comparisons += [_compare(slot, each, arms["main"], arms["other"]) for each in _WORDS]
    summary = " ".join(each.text for each in comparisons if each.slot == ALL_SLOTS) or (
        "Every customer got the same model, so these figures do not show what the lists add. "
        "To find out, serve with --compare popular."
    )
    return ExperimentReport(name, names, _iso(since), _iso(until), summary, rows, comparisons)


def _with_all_slots(exposures: pl.DataFrame) -> pl.DataFrame:
    totals = (
        _as_all_slots(exposures)
        .group_by("owner", "arm", "slot")
        .agg(pl.min("first_served"), pl.exclude("first_served").sum())
    )
    return pl.concat([totals, exposures])


def _as_all_slots(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(slot=pl.lit(ALL_SLOTS))


def _sample(customers: pl.DataFrame, measure: Measure) -> Ratio:
    if measure == "click_rate":
        columns = customers.select("clicked_lists", "impressions")
    else:
        columns = customers.with_columns(one=1).select("orders", "one")
    return Ratio(*columns.cast(pl.Float64).to_numpy().T)


def _result(slot: str, arm: Arm, customers: pl.DataFrame) -> ArmResult:
    return ArmResult(
        slot=slot,
        arm=arm,
        customers=0 if arm == "visitors" else len(customers),
        **customers.select(_COUNTS).sum().row(0, named=True),
        click_rate=intervals.estimate(_sample(customers, "click_rate"), at_most=1.0),
        orders_per_customer=intervals.estimate(_sample(customers, "orders_per_customer")),
    )


def _compare(slot: str, measure: Measure, main: pl.DataFrame, other: pl.DataFrame) -> ArmComparison:
    found = intervals.difference(_sample(main, measure), _sample(other, measure))
    subject, unit = _WORDS[measure]
    if found is None:
        return ArmComparison(slot, measure, None, "too_early", f"{subject}: too early to tell.")
    verdict: Verdict = "no_clear_difference"
    if found.low > 0 or found.high < 0:
        verdict = "main_better" if found.low > 0 else "other_better"
    words = {
        "main_better": "the main model does better",
        "other_better": "the other arm does better",
        "no_clear_difference": "no clear difference",
    }[verdict]
    text = (
        f"{subject}: {words}. Main minus other is {100 * found.value:+.1f} {unit} "
        f"({100 * found.low:+.1f} to {100 * found.high:+.1f})."
    )
    return ArmComparison(slot, measure, found, verdict, text)


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
