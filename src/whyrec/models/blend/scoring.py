"""One slot's scores: shortlist, look up the signals, and run the networks."""

from typing import Any, NamedTuple

import numpy as np

from whyrec.models.base import Slot
from whyrec.models.blend import kernels
from whyrec.models.blend.actions import Actions
from whyrec.models.blend.index import Index
from whyrec.models.blend.kernels import Batch, Floats, Ints
from whyrec.models.blend.lookup import Lookup
from whyrec.models.blend.network import Network
from whyrec.models.blend.signals import Signal
from whyrec.models.blend.sources import Sources
from whyrec.ranking import Histories

# Items outside the shortlist score from 1 to 2 below the lowest in it.
TAIL_GAP = 2.0


class Scored(NamedTuple):
    """Some users' scores, and the values behind them. Most arrays end in `[user, candidate]`."""

    histories: Histories
    sources: Sources
    batch: Batch
    candidates: Ints
    """Ascending, after at least one -1, which stands for a typical item."""
    values: Floats
    """`[signal, candidate]`, of the last user."""
    lifts: Floats
    """For each network, the candidate's logit less the typical item's."""
    scores: Floats
    cutoffs: Floats
    """For each user, the least first score in the shortlist."""
    floors: Floats
    """For each user, what an item would score whose first score was 0."""


class NetworkScorer:
    """A score is the log of an item's chance of being chosen, over a typical unrelated item's."""

    def __init__(self, index: Index, slot: Slot, notes: dict[str, Any], shortlist: int) -> None:
        self.lookup = Lookup(index, slot, [Signal(**each) for each in notes["signals"]], shortlist)
        self.weights, self.outputs, self.bounds = (
            index.arrays[f"{slot}_{name}"] for name in ("weights", "outputs", "bounds")
        )
        self.networks = [*map(Network, self.weights, self.outputs)]
        self.shares = np.array(notes["shares"], np.float32)
        self.unproven = np.append(index.arrays["unproven"], np.float32(0))

    def work_out(self, histories: Histories, first_scores: Floats | None = None) -> Scored:
        """`first_scores`, if given, is filled for every item."""
        lookup = self.lookup
        sources = lookup.sources(Actions.of(histories))
        drawn, batch = lookup.shortlists(sources, first_scores), lookup.batch(sources)
        # Outside the range that it was trained on, a network's answer is arbitrary.
        np.clip(batch.facts, *self.bounds, out=batch.facts)
        candidates = np.full((len(histories), lookup.size + 1), -1, np.int32)
        candidates[:, 1:] = drawn.items
        candidates.sort()
        values = np.empty((1, len(lookup.signals), lookup.size + 1), np.float32)
        logits = np.empty((len(self.networks), *candidates.shape), np.float32)
        kernels.score_candidates(
            batch, lookup.plan, candidates, True, self.weights, self.outputs, values, logits
        )
        lifts = logits - logits[:, :, :1]
        scores = self.unproven.take(candidates)
        scores += lifts[0] if len(lifts) == 1 else _mixed(lifts, self.shares)
        cutoffs = drawn.first_scores.min(axis=1, where=drawn.items >= 0, initial=np.inf)
        floors = scores.min(axis=1) - np.float32(TAIL_GAP)
        return Scored(
            histories, sources, batch, candidates, values[0], lifts, scores, cutoffs, floors
        )

    def score_all(self, histories: Histories) -> tuple[Floats, Scored]:
        scores = np.empty((len(histories), self.lookup.index.item_count), np.float32)
        scored = self.work_out(histories, scores)
        scores /= scored.cutoffs[:, None]
        # Only an item that was left out for being owned can have a first score above the cutoff.
        np.minimum(scores, 1, out=scores)
        scores += scored.floors[:, None]
        real = scored.candidates >= 0
        scores[np.nonzero(real)[0], scored.candidates[real]] = scored.scores[real]
        return scores, scored


def _mixed(lifts: Floats, shares: Floats) -> Floats:
    """The lift of a mixture of the networks' probabilities, given each network's own lifts."""
    odds = np.exp(np.clip(lifts, -60, 60))
    weights = shares[:, None] / odds.sum(axis=2)
    return np.asarray(np.log(np.einsum("nu,nuc->uc", weights / weights.sum(axis=0), odds)))
