"""What `study` returns: each variant's seeds summed up, and laid out as blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from whyrec.evaluation import page, statistics
from whyrec.evaluation.plots import bar_plot, line_plot
from whyrec.evaluation.report import figure, p_figure
from whyrec.evaluation.studies import sagcn_figures
from whyrec.evaluation.studies.designs import Design
from whyrec.evaluation.studies.fits import HEADLINE, METRICS, Fit

if TYPE_CHECKING:
    from rich.console import RenderableType

# The columns of each paper's tables.
_SAGCN_COLUMNS = ["Recall@10", "NDCG@10", "Recall@20"]
_ASKAT_COLUMNS = ["Recall@20", "Precision@20", "Precision@100"]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """`print` it for tables in percent. Metrics are fractions in `to_dict` and `table`."""

    document: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.document

    def table(self) -> pl.DataFrame:
        """A row for each variant: each metric's mean over the seeds, and its standard deviation."""
        rows = []
        for name, found in self.document["studies"].items():
            for variant in found["variants"]:
                by_seed = {metric: pl.Series(v) for metric, v in variant["metrics"].items()}
                rows.append(
                    {"study": name}
                    | {key: variant[key] for key in ("label", "ratio", "p_value")}
                    | {metric: values.mean() for metric, values in by_seed.items()}
                    | {f"{metric}_sd": values.std() for metric, values in by_seed.items()}
                )
        return pl.DataFrame(rows, infer_schema_length=None)

    def to_html(self) -> str:
        """A self-contained page with plots."""
        return page.to_html("whyrec study", self._blocks())

    def __rich__(self) -> "RenderableType":
        return page.for_terminal(self._blocks())

    def __repr__(self) -> str:
        return page.to_text(self.__rich__())

    def _blocks(self) -> list[page.Block]:
        document, seeds = self.document, len(self.document["seeds"])
        method = (
            f"the mean of {seeds} seeds ± their standard deviation" if seeds > 1 else "one seed"
        )
        blocks: list[page.Block] = [
            f"Split {document['split']}. In percent: {method}. Ratio and p (a paired t-test over "
            "users, Holm-adjusted) are against each table's first row.",
            *document["notes"],
        ]
        for name, found in document["studies"].items():
            columns = _ASKAT_COLUMNS if name.startswith("askat") else _SAGCN_COLUMNS
            blocks += _study_blocks(found, columns)
            if "inside" in found:
                blocks += sagcn_figures.inside_blocks(found["inside"])
        return blocks


def summary(design: Design, fits: Mapping[str, list[Fit]]) -> dict[str, Any]:
    """One study's part of the document. A user's seeds are averaged before the paired test."""
    first, *others = (np.mean([fit.headline for fit in each], axis=0) for each in fits.values())
    p_values = statistics.holm([statistics.paired_p(each - first) for each in others])
    variants = [
        {
            "label": label,
            "model": seeds[0].model,
            "settings": seeds[0].settings,
            "metrics": {name: [fit.means[name] for fit in seeds] for name in METRICS},
            "ratio": float(per_user.mean() / first.mean()) if first.any() else None,
            "p_value": p_value if np.isfinite(p_value) else None,
            "model_notes": [fit.model_notes for fit in seeds],
        }
        for (label, seeds), per_user, p_value in zip(
            fits.items(), [first, *others], [np.nan, *p_values], strict=True
        )
    ]
    return {"title": design.title, "axis": design.axis, "variants": variants}


def _study_blocks(found: dict[str, Any], columns: list[str]) -> list[page.Block]:
    rows, means, spreads = [], {}, {}
    for variant in found["variants"]:
        label, metrics = variant["label"], variant["metrics"]
        values = 100 * np.array(metrics[HEADLINE])
        means[label], spreads[label] = values.mean(), 0.0
        headline = figure(means[label])
        if len(values) > 1:
            spreads[label] = values.std(ddof=1)
            headline += f" ± {figure(spreads[label])}"
        tested = figure(variant["ratio"], ".3f"), p_figure(variant["p_value"])
        rest = [figure(100 * np.mean(metrics[column.lower()])) for column in columns]
        rows.append([label, headline, *tested, *rest])
    if axis := found["axis"]:
        model = found["variants"][0]["model"]
        line, margins = {model: list(means.values())}, {model: list(spreads.values())}
        plot = line_plot("NDCG@20, %", list(means), line, axis, margins)
    else:
        plot = bar_plot("NDCG@20, %", means, spreads)
    header = [axis or "", "NDCG@20", "Ratio", "p", *columns]
    return [page.Heading(found["title"]), page.Table(header, rows), plot]
