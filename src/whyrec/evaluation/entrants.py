"""What can take part in a comparison, and how each is made ready to rank."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import Source, read_table
from whyrec.data.corpus import positions
from whyrec.data.table import counted
from whyrec.errors import InputError
from whyrec.evaluation.holdout import Holdout
from whyrec.models import model_class
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, rank_all
from whyrec.ranking.topk import Scores
from whyrec.recommender.fitting import fit_recipe
from whyrec.store.snapshot import Recipe


@dataclass(frozen=True)
class Ranker:
    """An entrant that has seen the training data."""

    label: str
    lists: Callable[[Histories, int], NDArray[np.int32]]
    """The best k items for each history, padded with -1. None of them is in the history."""
    score: Callable[[Histories], Scores] | None
    """A score for every item, where the entrant has one."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Fields of its `Result`."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Entrant:
    """One of whyrec's models. By default its label is its name, and its seed the evaluation's."""

    model: str
    settings: Mapping[str, object] = field(default_factory=dict)
    label: str = ""
    seed: int | None = None

    def __post_init__(self) -> None:
        model_class(self.model).settings_class.parse(self.settings)  # before the slow work
        object.__setattr__(self, "label", self.label or self.model)

    def ranker(self, holdout: Holdout, seed: int, device: str) -> Ranker:
        recipe = Recipe(self.model, dict(self.settings), seed if self.seed is None else self.seed)
        started = time.perf_counter() - holdout.tagging_seconds
        fitted = fit_recipe(holdout.train, recipe, device)
        asked = fitted.model.settings_class.parse(self.settings).model_dump(mode="json")
        used = fitted.model.settings.model_dump(mode="json")
        facts = {
            "model": self.model,
            "settings": used,
            "chosen": {name: value for name, value in used.items() if value != asked[name]},
            "seed": recipe.seed,
            "fit_seconds": time.perf_counter() - holdout.tagging_seconds - started,
            "model_notes": fitted.model.notes,
        }
        only = None if holdout.allowed is None else holdout.train.item_ids.filter(holdout.allowed)
        allowed = fitted.allowed(only=only)
        return Ranker(
            self.label,
            lambda histories, k: fitted.lists(histories, k, allowed).items,
            fitted.model.score,
            facts,
        )


@dataclass(frozen=True)
class RandomOrder:
    """What chance alone would score."""

    label: str = "random order"

    def ranker(self, holdout: Holdout, seed: int, device: str) -> Ranker:
        count = holdout.train.item_count

        def score(histories: Histories) -> Scores:
            draws = (np.random.default_rng([seed, user]) for user in histories.users.tolist())
            return np.stack([rng.random(count, np.float32) for rng in draws])

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            return rank_all(score, histories, count, k, holdout.allowed).items

        return Ranker(self.label, lists, score)


class OutsideLists:
    """Another system's lists: `user` and `item`, ordered by `rank`, by `score` or as written."""

    def __init__(self, source: Source, label: str = "lists") -> None:
        self.label = label
        table = read_table(source, required=["user", "item"])
        if by := next((name for name in ("rank", "score") if name in table.columns), None):
            given = table[by]
            order = given.cast(pl.Float64, strict=False).fill_nan(None)
            if order.null_count():
                row = order.is_null().arg_true()[0]
                raise InputError(
                    f"In {label}, {by} must be a number, but data row {row + 1} has {given[row]!r}."
                )
            table = table.with_columns(order).sort(
                by, descending=by == "score", maintain_order=True
            )
        self.pairs = table.select("user", "item").drop_nulls().unique(maintain_order=True)

    def ranker(self, holdout: Holdout, seed: int, device: str) -> Ranker:
        train = holdout.train
        pairs = self.pairs.filter(positions(self.pairs["user"], holdout.user_ids) >= 0)
        if pairs.is_empty():
            raise InputError(
                f"No user in {self.label} is a test user, such as {holdout.user_ids[0]!r}."
            )
        if (positions(pairs["item"], holdout.item_ids) < 0).all():
            raise InputError(
                f"No item in {self.label}, such as {pairs['item'][0]!r}, is in the reviews, "
                f"which have ids such as {holdout.item_ids[0]!r}."
            )
        unlisted = len(holdout.user_ids) - pairs["user"].n_unique()
        unseen = pairs.join(train.corpus.reviews, ["user", "item"], "anti", maintain_order="left")
        seen = len(pairs) - len(unseen)
        if holdout.allowed is not None:
            ranked = train.item_ids.filter(holdout.allowed)
            unseen = unseen.filter(positions(unseen["item"], ranked) >= 0)
        users = positions(unseen["user"], train.user_ids)
        items = positions(unseen["item"], holdout.item_ids)
        strangers = int(np.count_nonzero(items < 0))
        # An unknown item is a miss that keeps its place in the list.
        items = np.where(items < 0, len(holdout.item_ids), items)[np.argsort(users, kind="stable")]
        starts = np.r_[0, np.cumsum(np.bincount(users, minlength=train.user_count))]
        padded = np.append(items, -1).astype(np.int32)

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            entries = starts[histories.users, None] + np.arange(k)
            return np.asarray(
                padded[np.where(entries < starts[histories.users + 1, None], entries, -1)]
            )

        notes = [
            f"{self.label}: {counted(count, noun)} {fate}."
            for count, noun, fate in [
                (unlisted, "test user", "with no list, scored 0"),
                (seen, "row", "naming the user's own training items, passed over"),
                (strangers, "row", "naming unknown items, counted as misses"),
            ]
            if count
        ]
        return Ranker(self.label, lists, None, notes=notes)


class Case(NamedTuple):
    """One user, and items in a random order: one that the user went on to choose, and negatives."""

    user: str
    items: list[str]


@dataclass(frozen=True)
class Scorer:
    """The caller's own ranker of sampled negatives.

    `score` gets the training data and all the cases at once. It gives a score for each item of each
    case, higher for a likelier one. Ties keep the case's order, and NaN comes last.
    """

    label: str
    score: Callable[[TrainingData, Sequence[Case]], Sequence[Sequence[float]]]


AnyEntrant = Entrant | RandomOrder | OutsideLists | Scorer
