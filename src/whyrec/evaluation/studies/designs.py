"""What each study varies."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyrec.errors import InputError
from whyrec.evaluation.entrants import Entrant, check_labels


class WideControl(Entrant):
    """Gets as many dimensions as all of SAGCN's blocks together."""


@dataclass(frozen=True)
class Design:
    title: str
    variants: Sequence[Entrant]
    """The others are tested against the first."""
    axis: str | None = None
    """The setting that the variants step through, if they make a line."""


def _sweep(title: str, model: str, setting: str, values: Sequence[float]) -> Design:
    return Design(title, [Entrant(model, {setting: v}, str(v)) for v in values], setting)


def _edges(label: str, unmentioned: float, whole_graph: bool, **more: object) -> Entrant:
    return Entrant("sagcn", {"unmentioned": unmentioned, "whole_graph": whole_graph} | more, label)


OWN = "models"
ANATOMY = "sagcn-aspects"
DESIGNS = {
    "sagcn-controls": Design(
        "SAGCN and its controls",
        [
            Entrant("lightgcn"),
            WideControl("lightgcn", label="lightgcn, equal width"),
            Entrant("sagcn"),
            Entrant("sagcn", {"shuffled": True}, "sagcn, shuffled tags"),
        ],
    ),
    "sagcn-topics": Design(
        "Aspects against LDA topics", [Entrant("lightgcn-lda"), Entrant("sagcn")]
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
    ANATOMY: Design("Each aspect alone", [Entrant("sagcn")]),
    "askat-kgat": Design("ASKAT and KGAT", [Entrant("kgat"), Entrant("askat")]),
    "askat-parts": Design(
        "ASKAT without each part",
        [
            Entrant("askat"),
            Entrant("askat", {"summary": 0}, "no summary"),
            Entrant("askat", {"removal": False}, "no removal"),
        ],
    ),
    "askat-layers": _sweep("ASKAT's layers", "askat", "layers", range(1, 5)),
    "askat-aggregators": Design(
        "ASKAT's aggregators",
        [Entrant("askat", {"aggregator": n}, n) for n in ("gcn", "graphsage", "bi-interaction")],
    ),
    "askat-alpha": _sweep("ASKAT's α", "askat", "alpha", (0.1, 0.4, 0.7, 1.0)),
}


def select_designs(
    names: str | Sequence[str], models: Sequence[str | Entrant] = ()
) -> dict[str, Design]:
    """`sagcn` and `askat` stand for all the studies of that model. `models` make one more."""
    found: dict[str, Design] = {}
    if models or not names:
        given = [models] if isinstance(models, str) else models
        variants = [Entrant.parse(each) if isinstance(each, str) else each for each in given]
        check_labels([variant.label for variant in variants])
        found[OWN] = Design("Models", variants)
    for name in [names] if isinstance(names, str) else names:
        matches = {n: d for n, d in DESIGNS.items() if name in (n, n.partition("-")[0])}
        if not matches:
            raise InputError(
                f"There is no study {name!r}. Choose from sagcn, askat, {', '.join(DESIGNS)}."
            )
        found |= matches
    return found
