"""An evaluation, laid out as blocks."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from whyrec.data.messages import counted
from whyrec.evaluation import page, statistics
from whyrec.evaluation.page import Block, Heading, Table
from whyrec.evaluation.plots import bar_plot, line_plot
from whyrec.evaluation.results import Measurements

if TYPE_CHECKING:
    from rich.console import RenderableType

# Each metric's name for readers, and what it is multiplied by.
_ACCURACY = {
    "ndcg": ("NDCG", 100),
    "recall": ("Recall", 100),
    "precision": ("Precision", 100),
    "hit_rate": ("Hit rate", 100),
    "mrr": ("MRR", 100),
    "auc": ("AUC", 100),
    "liked_ndcg": ("Well-rated NDCG", 100),
    "liked_recall": ("Well-rated recall", 100),
    "graded_ndcg": ("Rating-graded NDCG", 100),
    "order_ndcg": ("Test items' order, NDCG", 100),
}
_CHARACTER = {
    "coverage": ("Catalogue shown, %", 100),
    "gini": ("Gini of exposure", 1),
    "popularity": ("Mean training rows", 1),
    "mean_rating": ("Mean stars", 1),
}


class Evaluation(Measurements):
    """What `evaluate` returns. Index it by an entrant's label, or `print` it for tables."""

    def to_html(self) -> str:
        """A self-contained page with plots."""
        return page.to_html("whyrec evaluation", blocks(self))

    def __rich__(self) -> "RenderableType":
        return page.for_terminal(blocks(self, in_full=False))

    def __repr__(self) -> str:
        return page.to_text(self.__rich__())


def blocks(evaluation: Measurements, *, in_full: bool = True) -> list[Block]:
    counts, k, ks = evaluation.counts, evaluation.k, evaluation.ks
    return [
        f"Split {evaluation.split}: {counted(counts['train_rows'], 'training row')}, "
        f"{counted(counts['test_rows'], 'test row')} of {counted(counts['test_users'], 'user')}, "
        f"and {counted(counts['items'], 'item')}. Ranking {evaluation.protocol}.",
        *evaluation.notes,
        *_headline(evaluation),
        Heading("Accuracy, in percent"),
        _metric_table(evaluation, _ACCURACY, ks if in_full else [k], always=("ndcg", "recall")),
        Heading(f"What the top {k} holds"),
        _metric_table(evaluation, _CHARACTER, [k], name_k=False),
        *_by_history(evaluation),
        *_settings(evaluation, in_full),
    ]


def figure(value: float | None, form: str = ".2f", unit: str = "") -> str:
    return "–" if value is None or math.isnan(value) else f"{value:{form}}{unit}"


def p_figure(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else figure(p_value, ".3f")


def _headline(evaluation: Measurements) -> list[Block]:
    k, results, comparisons = evaluation.k, evaluation.results, evaluation.comparisons()
    ndcg = {r.label: 100 * r.metrics[f"ndcg@{k}"] for r in results}
    margins = {r.label: 100 * r.margin(f"ndcg@{k}") for r in results}
    rows = []
    for result in results:
        label = result.label
        row = [label, f"{ndcg[label]:.2f} ± {figure(margins[label])}"]
        row.append(figure(100 * result.metrics[f"recall@{k}"]))
        if versus := comparisons.get(label):
            row += [figure(versus.ratio, unit="×"), p_figure(versus.p_value)]
        elif comparisons:
            row += ["", ""]
        rows.append([*row, figure(result.fit_seconds, ".1f", " s")])
    tested = ["Ratio", "p"] if comparisons else []
    method = "In percent, with a 95% interval over users."
    if comparisons:
        method += f" Ratio and p (a paired t-test, Holm-adjusted) are against {results[0].label}."
    recall = {r.label: [100 * r.metrics[f"recall@{n}"] for n in evaluation.ks] for r in results}
    return [
        Heading("Result"),
        Table(["Model", f"NDCG@{k}", f"Recall@{k}", *tested, "Fit"], rows),
        method,
        bar_plot(f"NDCG@{k}, %", ndcg, margins),
        line_plot("Recall, %", evaluation.ks, recall, "length of the list"),
    ]


def _metric_table(
    evaluation: Measurements,
    wanted: dict[str, tuple[str, int]],
    ks: Sequence[int],
    always: Sequence[str] = (),
    name_k: bool = True,
) -> Table:
    """The metrics in `always` are shown at every k."""
    means = [result.metrics for result in evaluation.results]
    rows = []
    for metric, (name, factor) in wanted.items():
        for suffix in ["", *(f"@{k}" for k in (evaluation.ks if metric in always else ks))]:
            values = [each.get(metric + suffix, math.nan) * factor for each in means]
            if not all(map(math.isnan, values)):
                rows.append([name + suffix if name_k else name, *map(figure, values)])
    return Table(["", *(result.label for result in evaluation.results)], rows)


def _by_history(evaluation: Measurements) -> list[Block]:
    groups, metric = evaluation.history_groups(), f"ndcg@{evaluation.k}"
    series = {
        r.label: [100 * statistics.mean(r.per_user[metric][members]) for members in groups.values()]
        for r in evaluation.results
    }
    rows = [
        [group, f"{members.sum():,}", *(figure(values[place]) for values in series.values())]
        for place, (group, members) in enumerate(groups.items())
    ]
    return [
        Heading(f"NDCG@{evaluation.k} by length of history"),
        Table(["Training rows", "Users", *series], rows),
        line_plot(f"NDCG@{evaluation.k}, %", list(groups), series, "the user's training rows"),
    ]


def _settings(evaluation: Measurements, in_full: bool) -> list[Block]:
    shown = {
        r.label: r.settings | {"seed": r.seed} if in_full else r.chosen
        for r in evaluation.results
        if r.model
    }
    lines = [
        f"{label}: " + ", ".join(f"{name}={value}" for name, value in settings.items())
        for label, settings in shown.items()
        if settings
    ]
    heading = Heading("Settings" if in_full else "Settings that the fits chose")
    return [heading, *lines] if lines else []
