"""What can take part in a comparison, and how each is made ready to rank."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.evaluation.holdout import Holdout
from whyrec.models import model_class
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories, rank_all
from whyrec.ranking.topk import Scores
from whyrec.recommender.fitting import fit_recipe
from whyrec.store.snapshot import Recipe


@dataclass(frozen=True)
class FittedEntrant:
    """An entrant that has seen the training data."""

    label: str
    lists: Callable[[Histories, int], NDArray[np.int32]]
    """The best k items for each history, padded with -1."""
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

    @classmethod
    def parse(cls, given: str) -> Self:
        """From `NAME` or `NAME:KEY=VALUE,KEY=VALUE`, which is also its label."""
        name, _, listed = given.partition(":")
        settings = {}
        for pair in filter(str.strip, listed.split(",")):
            key, equals, value = pair.partition("=")
            if not equals:
                raise InputError(
                    f"In {given!r}, {pair!r} is not KEY=VALUE. To compare several values, "
                    "give the model once for each."
                )
            settings[key.strip()] = value.strip()
        return cls(name, settings, given)

    @property
    def setting_names(self) -> list[str]:
        return list(model_class(self.model).settings_class.model_fields)

    @property
    def all_settings(self) -> dict[str, Any]:
        """With the defaults, as JSON values."""
        return model_class(self.model).settings_class.parse(self.settings).model_dump(mode="json")

    def sharing(self, shared: Mapping[str, object]) -> Self:
        """With those of the `shared` settings that its model has. Its own come first."""
        taken = {name: value for name, value in shared.items() if name in self.setting_names}
        return replace(self, settings=taken | dict(self.settings))

    def check_split(self, method: str | None) -> None:
        if method == "items" and not model_class(self.model).scores_unreviewed_items:
            raise InputError(f"{self.model} cannot rank items that have no reviews.")

    def ranker(self, holdout: Holdout, seed: int, device: str) -> FittedEntrant:
        recipe = Recipe(self.model, dict(self.settings), seed if self.seed is None else self.seed)
        started, tagged_before = time.perf_counter(), holdout.tagging_seconds
        fitted = fit_recipe(holdout.train, recipe, device)
        seconds = time.perf_counter() - started - (holdout.tagging_seconds - tagged_before)
        asked, used = self.all_settings, fitted.model.settings.model_dump(mode="json")
        facts = {
            "model": self.model,
            "settings": used,
            "chosen": {name: value for name, value in used.items() if value != asked[name]},
            "seed": recipe.seed,
            "fit_seconds": seconds,
            "model_notes": fitted.model.notes,
        }
        only = None if holdout.allowed is None else holdout.train.item_ids.filter(holdout.allowed)
        allowed, scorer = fitted.allowed(only=only), fitted.model.for_slot(holdout.task)

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            count, repeats = len(allowed), holdout.repeats
            return rank_all(
                scorer.score, histories, count, k, allowed, scorer.shortlist, repeats
            ).items

        return FittedEntrant(self.label, lists, scorer.score, facts)


def check_labels(labels: Sequence[str]) -> None:
    if not labels:
        raise InputError("Give at least one model to evaluate.")
    [(label, count)] = Counter(labels).most_common(1)
    if count > 1:
        raise InputError(f"{label!r} is given twice. Each entrant needs a label of its own.")


def check_shared(shared: Mapping[str, object], entrants: Sequence[Entrant]) -> None:
    """Refuse a shared setting that no entrant has."""
    known = dict.fromkeys(name for each in entrants for name in each.setting_names)
    for name in shared:
        if name not in known:
            raise InputError(
                f"No model here has the setting {name!r}. They have: {', '.join(known)}."
            )


@dataclass(frozen=True)
class RandomOrder:
    """What chance alone would score."""

    label: str = "random order"

    def ranker(self, holdout: Holdout, seed: int, device: str) -> FittedEntrant:
        count = holdout.train.item_count

        def score(histories: Histories) -> Scores:
            draws = (np.random.default_rng([seed, user]) for user in histories.users.tolist())
            return np.stack([rng.random(count, np.float32) for rng in draws])

        def lists(histories: Histories, k: int) -> NDArray[np.int32]:
            return rank_all(score, histories, count, k, holdout.allowed).items

        return FittedEntrant(self.label, lists, score)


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
