"""Scoring: shortlist, look up the signals, and mix two networks' probabilities."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from whyrec.models.base import Arrays, Contributions, Model, Part, Run
from whyrec.models.blend import goals, layout
from whyrec.models.blend.kernels import LOWEST, TAIL, Floats, Ints
from whyrec.models.blend.network import Network
from whyrec.models.blend.settings import BlendSettings
from whyrec.models.blend.signals import Query, Signals
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, Lists

if TYPE_CHECKING:
    from optuna import Trial

_USERS_AT_ONCE = 48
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
    """The working of some users' scores. The arrays end in `[user, candidate]`."""

    query: Query
    candidates: Ints
    cutoffs: Floats
    values: Floats
    baseline: Floats
    """`[signal, user, 1]`: the signals of a typical item that nothing ties to the user."""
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

    @classmethod
    def fit(cls, data: TrainingData, settings: BlendSettings, run: Run) -> Self:
        from whyrec.models.blend.fitting import fit_blend

        return cls(*fit_blend(data, settings, run.seed))

    @cached_property
    def networks(self) -> list[Network]:
        return [
            Network(*(self.arrays[f"{goal}.{name}"] for name in Network._fields))
            for goal in self.notes["validation_users"]
        ]

    def score(self, histories: Histories) -> Floats:
        scores = np.empty((len(histories), self.signals.item_count), np.float32)
        for first in range(0, len(histories), _USERS_AT_ONCE):
            rows = scores[first : first + _USERS_AT_ONCE]
            scored = self._score(
                histories
                if len(rows) == len(scores)
                else histories.between(first, first + _USERS_AT_ONCE),
                rows,
            )
            real = scored.candidates >= 0
            rows[np.nonzero(real)[0], scored.candidates[real]] = scored.scores[real]
            if len(histories) == 1:
                self._last = scored  # its explanation is usually asked for next
        return scores

    def shortlist(self, histories: Histories) -> Lists:
        scored = self._score(histories)
        return Lists(scored.candidates, scored.scores)

    def _score(self, histories: Histories, tail_scores: Floats | None = None) -> _Scored:
        query = self.signals.query(histories)
        candidates, cutoffs = self.signals.shortlists(query, self.settings.shortlist, tail_scores)
        candidates.sort()
        values = self.signals.values(query, candidates)
        baseline = np.empty((len(values), len(histories), 1), np.float32)
        baseline[:], baseline[len(self.signals.kinds) :, :, 0] = self._typical, query.facts
        fixed = np.where(candidates >= 0, self.arrays["bad_rating"][candidates], np.float32(-1e4))
        lifts = np.stack([network(values) - network(baseline) for network in self.networks]) + fixed
        scores = lifts[0]
        if len(lifts) > 1:
            share = self.settings.next_share or 0
            scores = goals.mix(lifts, query.facts, self.arrays["return_weights"], share)
        return _Scored(
            query, candidates, cutoffs, values, baseline, lifts, np.maximum(scores, LOWEST)
        )

    @cached_property
    def _typical(self) -> Floats:
        typical = self.networks[0].typical.copy()
        typical[: self.signals.personal_count] = 0
        return typical[:, None, None]

    def contributions(self, history: Histories, items: Ints) -> Contributions:
        scored = self._last
        if scored is None or scored.query.histories is not history:
            scored = self._score(history)
        sources = scored.query.sources[1:].tolist()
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
        facts = dict(zip(self.notes["item_facts"], self.arrays["item_facts"], strict=True))
        return {
            layout.ITEM_FACTS[name]: (opposite, facts[name] <= facts[name].mean())
            for name, opposite in layout.OPPOSITES.items()
            if name in facts
        }

    def _split_scores(self, scored: _Scored, slots: Ints) -> Floats:
        """Each signal's effect, from an item that is typical and that nothing ties to the user."""
        signals, items = self.signals, scored.candidates[0, slots]
        personal, named = signals.personal_count, len(signals.kinds)
        values, baseline = scored.values[:, 0, slots], scored.baseline[:, 0]
        lifts, scores = scored.lifts[:, 0, slots], scored.scores[0, slots]
        slopes = self.networks[0].slopes(values, baseline)
        if len(lifts) > 1:
            # The score lies between the two networks' lifts, and their slopes are mixed to match.
            gap = lifts[1] - lifts[0]
            toward_next = np.divide(scores - lifts[0], gap, out=np.zeros_like(gap), where=gap != 0)
            slopes += toward_next.clip(0, 1) * (self.networks[1].slopes(values, baseline) - slopes)
        by_source = signals.shares(scored.query, items) * slopes[:personal, None]
        by_signal = (slopes * (values - baseline))[:named]
        pairwise, general = self._kinds
        of_pairs = np.tensordot([*pairwise.values()], by_source[:, 1:], 1).reshape(-1, len(items))
        of_all = np.array([*general.values()]) @ by_signal
        of_all[list(general).index("rating")] += self.arrays["bad_rating"][items]
        floored = (scores == LOWEST) * (LOWEST - of_pairs.sum(axis=0) - of_all.sum(axis=0))
        return np.vstack([of_pairs, of_all, floored]).T

    def _split_tail(self, scored: _Scored, items: Ints, parts: list[Part]) -> Floats:
        query, values = scored.query, np.zeros((len(items), len(parts)), np.float32)
        unseen = ~np.isin(items, query.histories.items)
        first = (
            parts.index(Part("related_item", int(query.sources[1])))
            if len(query.sources) > 1
            else 0
        )
        for place, source in enumerate(query.sources[1:]):
            row = slice(*self.arrays["first_starts"][source : source + 2])
            entries = (items[:, None] == self.arrays["first_items"][row]) @ self.arrays[
                "first_values"
            ][row]
            values[:, first + place] = entries * unseen * query.weights[place + 1, 0]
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
        tables, arrays = self.notes["tables"], self.arrays
        likeness = np.zeros((len(items), self.signals.item_count), np.float32)
        for row, item in zip(likeness, items.tolist(), strict=True):
            for table, name in enumerate(tables, item * len(tables)):
                entries = slice(*arrays["table_starts"][table : table + 2])
                row[arrays["table_items"][entries]] += LIKENESS.get(name, 0) * np.arcsinh(
                    arrays["table_values"][entries]
                )
        return likeness

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "next_share": trial.suggest_float("next_share", 0, 1),
            "penalty": trial.suggest_float("penalty", 0.5, 30, log=True),
            "neighbours": trial.suggest_int("neighbours", 50, 400, log=True),
        }
