"""The report's document."""

from dataclasses import dataclass
from typing import Literal

from whyrec.experiments.intervals import Interval
from whyrec.explain.results import Document

Measure = Literal["click_rate", "orders_per_customer"]
Verdict = Literal["too_early", "no_clear_difference", "main_better", "other_better"]


@dataclass(slots=True)
class ArmResult(Document):
    """What one arm's customers did after they were served one slot, or any if `slot` is "all"."""

    slot: str
    arm: str
    customers: int
    lists: int
    impressions: int
    clicks: int
    orders: int
    """All that these customers placed after their first list."""
    orders_after_click: int
    click_rate: Interval | None
    """The share of the lists on screen that got a click."""
    orders_per_customer: Interval | None


@dataclass(slots=True)
class ArmComparison(Document):
    slot: str
    measure: Measure
    difference: Interval | None
    """The main arm minus the other."""
    verdict: Verdict
    text: str


@dataclass(slots=True)
class ExperimentReport(Document):
    """Intervals are at 95%, over customers, and null until there are enough customers."""

    experiment: str | None
    """Null where every customer got the main model."""
    experiments: list[str]
    """Every name that a report can be asked for, the latest last."""
    since: str | None
    until: str | None
    summary: str
    rows: list[ArmResult]
    comparisons: list[ArmComparison]
