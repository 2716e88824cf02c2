"""`study`: fit each variant with several seeds on one split, and report them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec import progress
from whyrec.data.table import counted
from whyrec.errors import InputError
from whyrec.evaluation import page, splitting, statistics
from whyrec.evaluation.comparing import evaluate_on
from whyrec.evaluation.entrants import Entrant
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.plots import bar_plot, line_plot
from whyrec.evaluation.report import figure
from whyrec.evaluation.results import Result
from whyrec.evaluation.studies import anatomy
from whyrec.evaluation.studies.designs import ANATOMY, Design, Variant, chosen
from whyrec.models import model_class
from whyrec.recommender.fitting import fit_recipe
from whyrec.store.snapshot import Recipe

if TYPE_CHECKING:
    from rich.console import RenderableType

HEADLINE = "ndcg@20"
# The columns of each paper's tables.
METRICS = {
    "sagcn": ["recall@10", "ndcg@10", "recall@20"],
    "askat": ["recall@20", "precision@20", "precision@100"],
}
_KS = [10, 20, 40, 60, 80, 100]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """`print` it for tables. Metrics are fractions in `to_dict`, and percent elsewhere."""

    document: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.document

    def to_html(self) -> str:
        """A self-contained page with plots."""
        return page.to_html("whyrec study", self._blocks())

    def __rich__(self) -> "RenderableType":
        return page.for_terminal(self._blocks())

    def __repr__(self) -> str:
        return page.to_text(self.__rich__())

    def _blocks(self) -> list[page.Block]:
        document = self.document
        blocks: list[page.Block] = [
            f"Split {document['split']}. In percent: the mean of "
            f"{counted(len(document['seeds']), 'seed')}, ± their standard deviation. Ratio and p "
            "(a paired t-test over users, Holm-adjusted) are against each table's first row.",
            *document["notes"],
        ]
        for name, found in document["studies"].items():
            blocks += _study_blocks(name, found)
            if "inside" in found:
                blocks += anatomy.inside_blocks(found["inside"])
        return blocks


def study(
    reviews: splitting.Reviews,
    names: str | Sequence[str],
    *,
    settings: Mapping[str, object] | None = None,
    seeds: int = 3,
    split: str = "random",
    ratios: Sequence[float] | None = None,
    min_reviews: int = 1,
    user: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    **reading: Any,
) -> Findings:
    """Run the named studies. `settings` go to each model that has them, unless they are varied.

    `seed` makes the split, and is the first of the models' `seeds`. `user` is whose scores
    `sagcn-aspects` shows. The other arguments are as for `whyrec.evaluate`.
    """
    designs, settings = chosen(names), dict(settings or {})
    variants = [variant for design in designs.values() for variant in design.variants]
    if seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}.")
    if split == "items":
        raise InputError("These models cannot rank items that have no reviews. Use another split.")
    taken = {name for v in variants for name in _settings(v, settings)}
    if unknown := sorted(settings.keys() - taken):
        raise InputError(f"No model in this study has a setting {unknown[0]!r}.")
    holdout = Holdout.of(
        splitting.split(
            reviews, split, ratios=ratios, min_reviews=min_reviews, seed=seed, **reading
        )
    )
    if user is not None and user not in holdout.train.user_ids:
        raise InputError(f"The user {user!r} has no training row.")
    runs = _Runs(holdout, settings, range(seed, seed + seeds), device)
    studies = {}
    with progress.task("Variants", len(variants)) as advance:
        for name, design in designs.items():
            results: dict[str, list[Result]] = {}
            more = {}
            for variant in design.variants:
                if name == ANATOMY:
                    results, more["inside"] = runs.anatomy(variant, user)
                else:
                    results[variant.label] = runs.results(variant)
                advance(1)
            studies[name] = _summary(design, results) | more
    return Findings(
        {
            "split": holdout.description,
            "seeds": list(runs.seeds),
            "counts": holdout.counts,
            "notes": holdout.notes(),
            "studies": studies,
        }
    )


def _settings(variant: Variant, shared: Mapping[str, object]) -> dict[str, Any]:
    kind = model_class(variant.model).settings_class
    given = {name: value for name, value in shared.items() if name in kind.model_fields}
    return kind.parse(given | dict(variant.settings)).model_dump()


class _Runs:
    """A variant that several studies share is fitted once."""

    def __init__(
        self, holdout: Holdout, shared: Mapping[str, object], seeds: range, device: str
    ) -> None:
        self._holdout, self._shared, self.seeds, self._device = holdout, shared, seeds, device
        self._done: dict[str, list[Result]] = {}

    def results(self, variant: Variant) -> list[Result]:
        """One for each seed."""
        settings = _settings(variant, self._shared)
        if variant.as_wide_as_sagcn:
            sagcn = self.results(Variant("", "sagcn"))[0]
            settings["dimensions"] = sagcn.settings["dimensions"] * len(sagcn.model_notes["blocks"])
        if (key := f"{variant.model} {settings}") not in self._done:
            entrants = [Entrant(variant.model, settings, str(seed), seed) for seed in self.seeds]
            found = evaluate_on(self._holdout, entrants, k=_KS, device=self._device)
            self._done[key] = found.results
        return self._done[key]

    def anatomy(
        self, variant: Variant, user: str | None
    ) -> tuple[dict[str, list[Result]], dict[str, Any]]:
        holdout = self._holdout
        if user is None:
            user = holdout.user_ids[int(holdout.known.lengths.argmax())]
        results: dict[str, list[Result]] = {}
        for seed in reversed(self.seeds):
            recipe = Recipe(variant.model, _settings(variant, self._shared), seed)
            fitted = fit_recipe(holdout.train, recipe, self._device)
            for result in anatomy.each_block_alone(fitted, holdout, _KS):
                results.setdefault(result.label, []).insert(0, result)
        return results, anatomy.inside(fitted, user)


def _summary(design: Design, results: Mapping[str, list[Result]]) -> dict[str, Any]:
    per_user = [np.mean([r.per_user[HEADLINE] for r in runs], axis=0) for runs in results.values()]
    base = float(per_user[0].mean())
    p_values = statistics.holm([statistics.paired_p(each - per_user[0]) for each in per_user[1:]])
    names = [f"{metric}@{k}" for metric in ("ndcg", "recall", "precision") for k in _KS]
    variants = [
        {
            "label": label,
            "model": runs[0].model,
            "settings": runs[0].settings,
            "metrics": {name: [float(r.per_user[name].mean()) for r in runs] for name in names},
            "ratio": float(values.mean()) / base if base else None,
            "p_value": p_value if np.isfinite(p_value) else None,
            "model_notes": [r.model_notes for r in runs],
        }
        for (label, runs), values, p_value in zip(
            results.items(), per_user, [np.nan, *p_values], strict=True
        )
    ]
    return {"title": design.title, "axis": design.axis, "variants": variants}


def _study_blocks(name: str, found: dict[str, Any]) -> list[page.Block]:
    others = METRICS[name.partition("-")[0]]
    rows, means, spreads = [], {}, {}
    for variant in found["variants"]:
        label, metrics = variant["label"], variant["metrics"]
        values = 100 * np.array(metrics[HEADLINE])
        means[label], spreads[label] = values.mean(), values.std(ddof=len(values) > 1)
        headline = f"{means[label]:.2f}" + f" ± {spreads[label]:.2f}" * (len(values) > 1)
        rest = [figure(100 * np.mean(metrics[metric])) for metric in others]
        tested = figure(variant["ratio"], ".3f"), figure(variant["p_value"], ".3f")
        rows.append([label, headline, *tested, *rest])
    header = [found["axis"] or "", "NDCG@20", "Ratio", "p"]
    header += [metric.capitalize().replace("Ndcg", "NDCG") for metric in others]
    plot = bar_plot("NDCG@20, %", means, spreads)
    if axis := found["axis"]:
        model = found["variants"][0]["model"]
        line, margins = {model: list(means.values())}, {model: list(spreads.values())}
        plot = line_plot("NDCG@20, %", list(means), line, axis, margins)
    return [page.Heading(found["title"]), page.Table(header, rows), plot]
