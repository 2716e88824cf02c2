"""What each study varies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whyrec.errors import InputError


@dataclass(frozen=True)
class Variant:
    label: str
    model: str
    settings: Mapping[str, object] = field(default_factory=dict)
    as_wide_as_sagcn: bool = False


@dataclass(frozen=True)
class Design:
    title: str
    variants: Sequence[Variant]
    """The others are tested against the first."""
    axis: str | None = None
    """The setting that the variants step through, if they make a line."""


def _sweep(title: str, model: str, setting: str, values: Sequence[float]) -> Design:
    return Design(title, [Variant(str(v), model, {setting: v}) for v in values], setting)


def _edges(label: str, unmentioned: float, whole_graph: bool, **more: object) -> Variant:
    return Variant(label, "sagcn", {"unmentioned": unmentioned, "whole_graph": whole_graph} | more)


ANATOMY = "sagcn-aspects"
DESIGNS = {
    "sagcn-controls": Design(
        "SAGCN and its controls",
        [
            Variant("lightgcn", "lightgcn"),
            Variant("lightgcn, equal width", "lightgcn", as_wide_as_sagcn=True),
            Variant("sagcn", "sagcn"),
            Variant("sagcn, shuffled tags", "sagcn", {"shuffled": True}),
        ],
    ),
    "sagcn-topics": Design(
        "Aspects against LDA topics",
        [Variant("lightgcn-lda", "lightgcn-lda"), Variant("sagcn", "sagcn")],
    ),
    "sagcn-edges": Design(
        "Which edges a graph has",
        [
            _edges("mentions only", 0, False),
            _edges("mentions, whole graph", 0, True),
            _edges("others at 0.1", 0.1, True),
            _edges("others at 0.5", 0.5, True),
            _edges("0.5, complaints apart", 0.5, True, by_sentiment=True),
        ],
    ),
    "sagcn-layers": _sweep("SAGCN's layers", "sagcn", "layers", range(1, 8)),
    "sagcn-dimensions": _sweep("SAGCN's width", "sagcn", "dimensions", (8, 16, 32, 64, 128)),
    "sagcn-graphs": _sweep("The number of aspects", "sagcn", "graphs", (1, 2, 4, 6, 8)),
    ANATOMY: Design("Each aspect alone", [Variant("all blocks", "sagcn")]),
    "askat-kgat": Design("ASKAT and KGAT", [Variant("kgat", "kgat"), Variant("askat", "askat")]),
    "askat-parts": Design(
        "ASKAT without each part",
        [
            Variant("askat", "askat"),
            Variant("no summary", "askat", {"summary": 0}),
            Variant("no removal", "askat", {"removal": False}),
        ],
    ),
    "askat-layers": _sweep("ASKAT's layers", "askat", "layers", range(1, 5)),
    "askat-aggregators": Design(
        "ASKAT's aggregators",
        [Variant(n, "askat", {"aggregator": n}) for n in ("gcn", "graphsage", "bi-interaction")],
    ),
    "askat-alpha": _sweep("ASKAT's α", "askat", "alpha", (0.1, 0.4, 0.7, 1.0)),
}


def chosen(names: str | Sequence[str]) -> dict[str, Design]:
    """`sagcn` and `askat` stand for all the studies of that model."""
    found: dict[str, Design] = {}
    for name in [names] if isinstance(names, str) else names or [""]:
        matches = {n: d for n, d in DESIGNS.items() if name in (n, n.partition("-")[0])}
        if not matches:
            raise InputError(
                f"There is no study {name!r}. Choose from sagcn, askat, {', '.join(DESIGNS)}."
            )
        found |= matches
    return found
