"""Scoring: shortlist, look up the signals, and mix two networks' probabilities."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from whyrec.models.base import Arrays, Contributions, Model, Part, Run
from whyrec.models.blend import goals, kernels, layout
from whyrec.models.blend.compiling import load_compiler
from whyrec.models.blend.kernels import LOWEST, TAIL, Floats, Ints, Users
from whyrec.models.blend.network import Network
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Signals
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, Lists

if TYPE_CHECKING:
    from optuna import Trial

# What the tables count for in the likeness of two items.
LIKENESS = {
    "together": 1.0,
    "two_steps": 0.5,
    "ease": 0.5,
    "text": 1.0,
    "attributes": 1.0,
    "links_to": 0.5,
    "linked_from": 0.5,
}


class _Scored(NamedTuple):
    """The working of some users' scores. Unless said, arrays end in `[user, candidate]`."""

    histories: Histories
    users: Users
    candidates: Ints
    cutoffs: Floats
    values: Floats
    """`[signal, candidate]`, of the last user."""
    baseline: Floats
    """`[signal, user]`: the signals of a typical item that nothing ties to the user."""
    lifts: Floats
    """For each network, the candidate's logit less the baseline's."""
    scores: Floats


class Blend(Model[BlendSettings]):
    """A score is the log of an item's chance of being chosen, over a typical unrelated item's."""

    settings_class = BlendSettings
    scores_unreviewed_items = True
    _last: _Scored | None = None

    def __init__(self, settings: BlendSettings, arrays: Arrays, notes: dict[str, Any]) -> None:
        super().__init__(settings, arrays, notes)
        self.signals = Signals(arrays, notes)
        self.signals.check_bounds()
        self.networks = [*map(Network, arrays["network_weights"], arrays["network_outputs"])]

    @classmethod
    def fit(cls, data: TrainingData, settings: BlendSettings, run: Run) -> Self:
        from whyrec.models.blend.fitting import fit_blend

        return cls(*fit_blend(data, settings, run.seed))

    def score(self, histories: Histories) -> Floats:
        scores = np.empty((len(histories), self.signals.item_count), np.float32)
        scored = self._score(histories, scores)
        real = scored.candidates >= 0
        scores[np.nonzero(real)[0], scored.candidates[real]] = scored.scores[real]
        if len(histories) == 1:
            self._last = scored  # its explanation is usually asked for next
        return scores

    def warm(self) -> None:
        load_compiler()
        self._score(Histories.of_one([0]))

    def shortlist(self, histories: Histories) -> Lists:
        scored = self._score(histories)
        return Lists(scored.candidates, scored.scores)

    def _score(self, histories: Histories, tail_scores: Floats | None = None) -> _Scored:
        signals, arrays, size = self.signals, self.arrays, self.settings.shortlist
        users = signals.users(histories)
        candidates, cutoffs = signals.shortlists(users, histories, size, tail_scores)
        values = np.empty((1, len(signals.names), candidates.shape[1]), np.float32)
        lifts = np.empty((len(self.networks), *candidates.shape), np.float32)
        weights, outputs = arrays["network_weights"], arrays["network_outputs"]
        kernels.score_candidates(
            users, signals.lookups, candidates, weights, outputs, values, lifts
        )
        baseline = np.empty((len(signals.names), len(histories)), np.float32)
        baseline[:], baseline[len(signals.kinds) :] = arrays["typical"][:, None], users.facts
        for network, logits in zip(self.networks, lifts, strict=True):
            logits -= network(baseline)[:, None]
        lifts += self._fixed_terms.take(candidates)
        scores = lifts[0]
        if len(lifts) > 1:
            share = self.settings.next_share or 0
            scores = goals.mix(lifts, users.facts, arrays["return_weights"], share)
        scores = np.maximum(scores, LOWEST)
        return _Scored(histories, users, candidates, cutoffs, values[0], baseline, lifts, scores)

    @cached_property
    def _fixed_terms(self) -> Floats:
        """What each item's bad rating costs it. The last place sinks the padding item, -1."""
        return np.append(self.arrays["bad_rating"], np.float32(-1e4))

    def contributions(self, history: Histories, items: Ints) -> Contributions:
        scored = self._last
        if scored is None or scored.histories is not history:
            scored = self._score(history)
        sources = scored.users.sources[1:].tolist()
        pairwise, general = self._kinds
        parts = [Part(kind, source) for kind in pairwise for source in sources]
        parts += [Part(kind) for kind in [*general, "long_shot"]]
        matches = items[:, None] == scored.candidates[0]
        listed = matches.any(axis=1)
        values = np.zeros((len(items), len(parts)), np.float32)
        if listed.any():
            values[listed] = self._split_scores(scored, matches.argmax(axis=1)[listed])
        if not listed.all():
            values[~listed] = self._split_tail(scored, items[~listed], parts)
        # Being little known can raise a score too, and must not be worded as being popular.
        for kind, (opposite, is_low) in self._opposites.items():
            column = values[:, parts.index(Part(kind))]
            moved = column * is_low[items]
            column -= moved
            parts, values = [*parts, Part(opposite)], np.column_stack([values, moved])
        return Contributions(parts, values)

    @cached_property
    def _opposites(self) -> dict[str, tuple[str, NDArray[np.bool_]]]:
        """For each kind of reason that states a fact, its opposite, and the items it is true of."""
        facts = dict(zip(self.notes["item_facts"], self.arrays["item_facts"].T, strict=True))
        return {
            layout.ITEM_FACTS[name]: (opposite, facts[name] <= facts[name].mean())
            for name, opposite in layout.OPPOSITES.items()
            if name in facts
        }

    def _split_scores(self, scored: _Scored, slots: Ints) -> Floats:
        """Each signal's effect, from an item that is typical and that nothing ties to the user."""
        signals, items = self.signals, scored.candidates[0, slots]
        personal, named = signals.personal_count, len(signals.kinds)
        values, baseline = scored.values[:, slots], scored.baseline
        lifts, scores = scored.lifts[:, 0, slots], scored.scores[0, slots]
        slopes = self.networks[0].slopes(values, baseline)
        if len(lifts) > 1:
            # The score lies between the two networks' lifts, and their slopes are mixed to match.
            gap = lifts[1] - lifts[0]
            toward_next = np.divide(scores - lifts[0], gap, out=np.zeros_like(gap), where=gap != 0)
            slopes += toward_next.clip(0, 1) * (self.networks[1].slopes(values, baseline) - slopes)
        by_source = signals.shares(scored.users, items) * slopes[:personal, None]
        by_signal = (slopes * (values - baseline))[:named]
        pairwise, general = self._kinds
        of_pairs = np.tensordot([*pairwise.values()], by_source[:, 1:], 1).reshape(-1, len(items))
        of_all = np.array([*general.values()]) @ by_signal
        of_all[list(general).index("rating")] += self.arrays["bad_rating"][items]
        floored = (scores == LOWEST) * (LOWEST - of_pairs.sum(axis=0) - of_all.sum(axis=0))
        return np.vstack([of_pairs, of_all, floored]).T

    def _split_tail(self, scored: _Scored, items: Ints, parts: list[Part]) -> Floats:
        users, table = scored.users, self.signals.first_table
        values = np.zeros((len(items), len(parts)), np.float32)
        unseen = ~np.isin(items, scored.histories.items)
        column_of = {part.item: i for i, part in enumerate(parts) if part.kind == "related_item"}
        for source, weight in zip(users.sources[1:].tolist(), users.weights[1:, 0], strict=True):
            row = slice(*table.starts[source : source + 2])
            entries = (items[:, None] == table.items[row]) @ table.values[row]
            values[:, column_of[source]] = entries * unseen * weight
        values[:, parts.index(Part("popular"))] = self.arrays["prior"][items]
        values /= scored.cutoffs[0]
        values[:, -1] = TAIL
        return values

    @cached_property
    def _kinds(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Which signals each kind of reason sums: kinds about a pair of items, and the rest."""
        kinds = np.array(self.signals.kinds)
        masks = {
            kind: (kinds == kind).astype(np.float32)
            for kind in [*self.signals.kinds, "related_item", "rating"]
        }
        pairwise = {
            kind: masks.pop(kind)[: self.signals.personal_count]
            for kind in layout.PAIRWISE_KINDS
            if kind in masks
        }
        return pairwise, masks

    def likeness(self, items: Ints) -> Floats:
        (starts, others, values), numbers = self.signals.lookups[:2]
        weights = np.array([LIKENESS.get(name, 0) for name in self.notes["tables"]], np.float32)
        likeness = np.empty((len(items), self.signals.item_count), np.float32)
        for row, item in zip(likeness, items.tolist(), strict=True):
            own = slice(*starts[item : item + 2])
            terms = weights[numbers[own]] * np.arcsinh(values[own])
            row[:] = np.bincount(others[own], terms, len(row))
        return likeness

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "next_share": trial.suggest_float("next_share", 0, 1),
            "penalty": trial.suggest_float("penalty", 0.5, 30, log=True),
            "neighbours": trial.suggest_int("neighbours", 25, 300, log=True),
        }
