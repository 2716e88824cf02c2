"""The fits of a study. Each is made once, and kept so that a study that is stopped can resume."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any, Self

import polars as pl

from whyrec.evaluation.entrants import Entrant
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import PerUser, user_metrics
from whyrec.evaluation.studies.designs import WideControl
from whyrec.text.cache import Cache, content_hash, forget

HEADLINE = "ndcg@20"
KS = (10, 20, 40, 60, 80, 100)
METRICS = [f"{metric}@{k}" for metric in ("ndcg", "recall", "precision") for k in KS]


@dataclass(frozen=True)
class Fit:
    """What a study needs of one variant with one seed, as JSON values."""

    means: dict[str, float]
    headline: list[float]
    """For each test user."""
    model: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    model_notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, per_user: PerUser, **facts: Any) -> Self:
        means = {name: float(per_user[name].mean()) for name in METRICS}
        return cls(means, per_user[HEADLINE].tolist(), **facts)


class Fits:
    """`own_mentions` says that the mentions may not follow from the reviews' text."""

    def __init__(
        self,
        holdout: Holdout,
        shared: Mapping[str, object],
        seeds: range,
        device: str,
        *,
        own_mentions: bool,
    ) -> None:
        self._holdout, self._shared, self._seeds, self._device = holdout, shared, seeds, device
        self._inputs = _fingerprint(holdout, own_mentions)
        self._cache = Cache(f"study {version('whyrec')}")
        self._done: dict[str, Fit] = {}
        self.resumed = 0
        """How many fits came from an earlier run."""

    def of(self, variant: Entrant) -> list[Fit]:
        """The variant's fits, one for each seed."""
        variant = variant.sharing(self._shared)
        if isinstance(variant, WideControl):
            sagcn = self._fit(Entrant("sagcn").sharing(self._shared), self._seeds[0])
            width = sagcn.settings["dimensions"] * len(sagcn.model_notes["blocks"])
            variant = replace(variant, settings={**variant.settings, "dimensions": width})
        return [self._fit(variant, seed) for seed in self._seeds]

    def discard(self) -> None:
        """Delete the kept fits when the study ends, so that the next study measures afresh."""
        forget(self._done)

    def _fit(self, variant: Entrant, seed: int) -> Fit:
        key = content_hash(
            repr([self._inputs, variant.model, variant.all_settings, seed, self._device])
        )
        if key in self._done:
            return self._done[key]
        if kept := self._cache.get([key]).get(key):
            fit = Fit(**json.loads(kept))
            self.resumed += 1
        else:
            ranker = replace(variant, seed=seed).ranker(self._holdout, seed, self._device)
            facts = {name: ranker.facts[name] for name in ("model", "settings", "model_notes")}
            fit = Fit.of(user_metrics(ranker, self._holdout, KS), **facts)
            self._cache.put({key: json.dumps(asdict(fit)).encode()})
        self._done[key] = fit
        return fit


def _fingerprint(holdout: Holdout, own_mentions: bool) -> str:
    """Changes with anything that a model learns from or is tested on."""
    train, corpus = holdout.train, holdout.train.corpus
    tables = [corpus.reviews, corpus.events, corpus.items, corpus.graph, corpus.entity_names]
    for histories in (holdout.held_out, holdout.withheld):
        users = histories.users[histories.owners]
        tables.append(pl.DataFrame({"user": users, "item": histories.items}))
    if own_mentions:
        tables.append(train.read_spans())
    hashes = [table.hash_rows().implode().hash().item() for table in tables]
    return repr([hashes, train.wanted_aspects, train.goal])
