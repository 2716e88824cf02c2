"""What an evaluation measured."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.evaluation import statistics

# The shortest history in each group.
HISTORY_GROUPS = (1, 3, 6, 11, 21)


@dataclass(frozen=True, eq=False)
class Result:
    """One entrant's scores. Metrics are named as in `ndcg@20`, and are fractions, not percent."""

    label: str
    per_user: dict[str, NDArray[np.float64]]
    """In the order of `Evaluation.users`. NaN where a metric means nothing for that user."""
    overall: dict[str, float]
    """Metrics of all the lists together."""
    lists: NDArray[np.int32]
    """Each user's list, as places in `Evaluation.items`. Any other number is no item."""
    model: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    """Those of its `settings` that the fit chose for itself."""
    seed: int | None = None
    fit_seconds: float | None = None
    model_notes: dict[str, Any] = field(default_factory=dict)
    """What the fit chose or measured."""

    @property
    def metrics(self) -> dict[str, float]:
        means = {name: statistics.mean(values) for name, values in self.per_user.items()}
        return {name: m for name, m in means.items() if not math.isnan(m)} | self.overall

    def margin(self, metric: str) -> float:
        """Half the width of the metric's 95% interval, over users."""
        return statistics.margin(self.per_user[metric])


@dataclass(frozen=True)
class Comparison:
    """One entrant against another, user by user."""

    against: str
    metric: str
    difference: float
    margin: float
    ratio: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """Every entrant's results on one split. Index it by an entrant's label."""

    split: str
    protocol: str
    ks: list[int]
    counts: dict[str, int]
    notes: list[str]
    users: pl.Series
    items: pl.Series
    history_lengths: NDArray[np.int64]
    results: list[Result]

    def __getitem__(self, label: str) -> Result:
        for result in self.results:
            if result.label == label:
                return result
        raise KeyError(f"{label!r} is none of {[result.label for result in self.results]}")

    @property
    def k(self) -> int:
        """The list length in the headline."""
        return 20 if 20 in self.ks else max(self.ks)

    def compare(self, label: str, against: str, metric: str | None = None) -> Comparison:
        """A paired t-test over users, by default of the headline NDCG."""
        metric = metric or f"ndcg@{self.k}"
        if not all(metric in self[name].per_user for name in (label, against)):
            raise InputError(f"{label} and {against} do not both have a per-user {metric!r}.")
        ours, theirs = (self[name].per_user[metric] for name in (label, against))
        gaps, base = ours - theirs, statistics.mean(theirs)
        return Comparison(
            against,
            metric,
            statistics.mean(gaps),
            statistics.margin(gaps),
            statistics.mean(ours) / base if base else math.nan,
            statistics.paired_p(gaps),
        )

    def comparisons(self) -> dict[str, Comparison]:
        """Each entrant against the first, with p-values raised by Holm's method."""
        first, *others = (result.label for result in self.results)
        found = [self.compare(label, first) for label in others]
        adjusted = statistics.holm([each.p_value for each in found])
        return {
            label: replace(each, p_value=p)
            for label, each, p in zip(others, found, adjusted, strict=True)
        }

    def history_groups(self) -> dict[str, NDArray[np.bool_]]:
        """Which users have how many training rows."""
        lengths, groups = self.history_lengths, {}
        for low, stop in zip(HISTORY_GROUPS, [*HISTORY_GROUPS[1:], math.inf], strict=True):
            if (members := (lengths >= low) & (lengths < stop)).any():
                groups[f"{low}+" if stop == math.inf else f"{low}-{stop - 1}"] = members
        return groups

    def table(self) -> pl.DataFrame:
        """A row for each entrant: its test against the first, and each metric with its margin."""
        comparisons, rows = self.comparisons(), []
        for result in self.results:
            versus, means = comparisons.get(result.label), result.metrics
            margins = {f"{m}_margin": result.margin(m) for m in result.per_user if m in means}
            tested = {"ratio": versus and versus.ratio, "p_value": versus and versus.p_value}
            rows.append({"label": result.label} | tested | means | margins)
        return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)

    def per_user(self) -> pl.DataFrame:
        """A row for each entrant and user, and a column for each metric."""
        frames = [
            pl.DataFrame(
                {"label": r.label, "user": self.users, "history": self.history_lengths} | r.per_user
            )
            for r in self.results
        ]
        return pl.concat(frames, how="diagonal").fill_nan(None)

    def to_dict(self) -> dict[str, Any]:
        comparisons = self.comparisons()
        document: dict[str, Any] = _without_nan(
            {
                "split": self.split,
                "protocol": self.protocol,
                "k": self.ks,
                "counts": self.counts,
                "notes": self.notes,
                "models": [self._entry(r, comparisons.get(r.label)) for r in self.results],
            }
        )
        return document

    def _entry(self, result: Result, comparison: Comparison | None) -> dict[str, Any]:
        means = result.metrics
        margins = {name: result.margin(name) for name in result.per_user if name in means}
        by_history = [
            {"history": group, "users": int(members.sum())}
            | {
                name: statistics.mean(result.per_user[name][members])
                for name in (f"ndcg@{self.k}", f"recall@{self.k}")
            }
            for group, members in self.history_groups().items()
        ]
        return {
            "label": result.label,
            "model": result.model,
            "settings": result.settings,
            "chosen": result.chosen,
            "seed": result.seed,
            "fit_seconds": result.fit_seconds,
            "metrics": means,
            "intervals": {name: [means[name] - m, means[name] + m] for name, m in margins.items()},
            "comparison": comparison and asdict(comparison),
            "by_history": by_history,
            "model_notes": result.model_notes,
        }


def _without_nan(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {name: _without_nan(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
