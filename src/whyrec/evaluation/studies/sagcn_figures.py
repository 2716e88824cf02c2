"""Inside one fitted SAGCN: the paper's figures 9 to 11."""

from typing import Any

import numpy as np

from whyrec.evaluation.entrants import Entrant, FittedEntrant
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import user_metrics
from whyrec.evaluation.page import Block, Heading, Table
from whyrec.evaluation.plots import heat_map
from whyrec.evaluation.studies.fits import KS, Fit
from whyrec.models.vector_model import Vectors
from whyrec.ranking import Histories, rank_all
from whyrec.recommender.core import Recommender
from whyrec.recommender.fitting import fit_recipe
from whyrec.store.snapshot import Recipe
from whyrec.text.vectors import directions

ITEMS_SHOWN = 3


def examine(
    sagcn: Entrant, holdout: Holdout, seeds: range, user: str | None, device: str
) -> tuple[dict[str, list[Fit]], dict[str, Any]]:
    """Figure 9's ranking by each block, for each seed, and the inside of the first seed's model."""
    if user is None:
        user = holdout.user_ids[int(holdout.known.lengths.argmax())]
    fits: dict[str, list[Fit]] = {}
    for seed in seeds:
        fitted = fit_recipe(holdout.train, Recipe(sagcn.model, dict(sagcn.settings), seed), device)
        if seed == seeds[0]:
            inside = _inside(fitted, user)
        users, items = (
            {"all blocks": fitted.model.arrays[side]} | _blocks(fitted, side)
            for side in ("users", "items")
        )
        for name in users:
            per_user = user_metrics(_ranker(name, users[name], items[name]), holdout, KS)
            fits.setdefault(name, []).append(Fit.of(per_user))
    return fits, inside


def _blocks(fitted: Recommender, side: str) -> dict[str, Vectors]:
    names = [name or "whole graph" for name in fitted.model.notes["blocks"]]
    return dict(zip(names, np.split(fitted.model.arrays[side], len(names), axis=1), strict=True))


def _ranker(label: str, users: Vectors, items: Vectors) -> FittedEntrant:
    def score(histories: Histories) -> Vectors:
        return np.asarray(users[histories.users] @ items.T)

    return FittedEntrant(label, lambda known, k: rank_all(score, known, len(items), k).items, score)


def _inside(fitted: Recommender, user: str) -> dict[str, Any]:
    """Figure 10's scores by aspect for one user's best items, and figure 11's cosines."""
    users, items = _blocks(fitted, "users"), _blocks(fitted, "items")
    history = fitted.data.histories.take(np.flatnonzero(fitted.data.user_ids == user))
    [best] = fitted.lists(history, ITEMS_SHOWN, fitted.allowed()).items
    scores = {
        fitted.catalogue.ids[item]: [
            float(users[block][history.users[0]] @ items[block][item]) for block in users
        ]
        for item in best[best >= 0].tolist()
    }
    units = np.stack([directions(block) for block in users.values()], axis=1)
    cosines = np.abs(units @ units.transpose(0, 2, 1)).mean(axis=0)
    return {"blocks": list(users), "user": user, "scores": scores, "cosines": cosines.tolist()}


def inside_blocks(found: dict[str, Any]) -> list[Block]:
    names, scores = found["blocks"], found["scores"]
    by_block = [[row[place] for row in scores.values()] for place in range(len(names))]

    def table(columns: list[str], rows: list[list[float]]) -> Table:
        cells = [[name, *(f"{v:.2f}" for v in row)] for name, row in zip(names, rows, strict=True)]
        return Table(["", *columns], cells)

    return [
        Heading(f"The best items of user {found['user']}, by aspect"),
        table(list(scores), by_block),
        heat_map("Score", names, list(scores), by_block),
        Heading("Independence of the aspects"),
        table(names, found["cosines"]),
        heat_map("Mean absolute cosine", names, names, found["cosines"]),
        "Between a user's vectors in two blocks. Blocks start at random and share no axes, so "
        "cosines are near zero whatever the tags: compare with --set shuffled=true.",
    ]
