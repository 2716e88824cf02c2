"""Inside one fitted SAGCN: the paper's figures 9 to 11."""

from typing import Any

import numpy as np

from whyrec.evaluation.entrants import Ranker
from whyrec.evaluation.holdout import Holdout
from whyrec.evaluation.measuring import list_metrics, ranked_lists
from whyrec.evaluation.page import Block, Heading, Table
from whyrec.evaluation.plots import heat_map
from whyrec.evaluation.results import Result
from whyrec.models.vector_model import Vectors
from whyrec.ranking import rank_all
from whyrec.recommender.core import Recommender

ITEMS_SHOWN = 3


def _blocks(fitted: Recommender, side: str) -> dict[str, Vectors]:
    names = [name or "whole graph" for name in fitted.model.notes["blocks"]]
    return dict(zip(names, np.split(fitted.model.arrays[side], len(names), axis=1), strict=True))


def each_block_alone(fitted: Recommender, holdout: Holdout, ks: list[int]) -> list[Result]:
    """Figure 9: rank by all the blocks, and then by each one."""
    users, items = (
        {"all blocks": fitted.model.arrays[side]} | _blocks(fitted, side)
        for side in ("users", "items")
    )

    def measure(name: str) -> Result:
        model = type(fitted.model)(
            fitted.model.settings, {"users": users[name], "items": items[name]}
        )
        ranker = Ranker(
            name,
            lambda known, k: rank_all(model.score, known, len(items[name]), k).items,
            None,
        )
        lists = ranked_lists(ranker, holdout, max(ks))
        return Result(name, *list_metrics(lists, holdout.held_out, holdout, ks), lists)

    return [measure(name) for name in users]


def inside(fitted: Recommender, user: str) -> dict[str, Any]:
    """Figure 10's scores by aspect for one user's best items, and figure 11's cosines."""
    users, items = _blocks(fitted, "users"), _blocks(fitted, "items")
    history = fitted.data.histories.take(np.flatnonzero(fitted.data.user_ids == user))
    [best] = fitted.lists(history, ITEMS_SHOWN, fitted.allowed()).items
    scores = {
        fitted.catalogue.ids[item]: [
            float(users[n][history.users[0]] @ items[n][item]) for n in users
        ]
        for item in best[best >= 0].tolist()
    }
    directions = np.stack(list(users.values()), axis=1)
    directions /= np.maximum(np.linalg.norm(directions, axis=2, keepdims=True), 1e-12)
    cosines = np.abs(directions @ directions.transpose(0, 2, 1)).mean(axis=0)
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
