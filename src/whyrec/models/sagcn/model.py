"""The three models differ only in which graphs they give each interaction to."""

from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.errors import InputError
from whyrec.models.base import Contributions, Part, Run
from whyrec.models.sagcn.settings import LightGcnSettings, ManyGraphSettings, SagcnSettings
from whyrec.models.training import require_torch
from whyrec.models.training_data import TrainingData
from whyrec.models.vector_model import VectorModel, vector_arrays
from whyrec.ranking import Histories

if TYPE_CHECKING:
    from optuna import Trial

SettingsT = TypeVar("SettingsT", bound=LightGcnSettings)
COMPLAINTS = " (complaints)"


class Graph(NamedTuple):
    subject: str | None
    """An aspect or a topic, or None for the graph of all interactions."""
    weights: NDArray[np.float32]
    """One for each entry of the histories."""


class GraphModel(VectorModel[SettingsT]):
    """`notes["blocks"]` has the subject of each block of `dimensions` columns."""

    @classmethod
    def graphs(cls, data: TrainingData, settings: SettingsT, seed: int) -> list[Graph]:
        return [_whole_graph(data)]

    @classmethod
    def fit(cls, data: TrainingData, settings: SettingsT, run: Run) -> Self:
        require_torch()
        from whyrec.models.sagcn.learner import GraphLearner, adjacency
        from whyrec.models.training.backends import backend_for
        from whyrec.models.training.trainer import Trainer

        backend = backend_for(run.device)
        subjects, weights = zip(*cls.graphs(data, settings, run.seed), strict=True)

        def build(kept: NDArray[np.bool_], rng: np.random.Generator) -> GraphLearner:
            graphs = [adjacency(data.histories, data.item_count, each * kept) for each in weights]
            return GraphLearner(graphs, data.user_count, settings, backend, rng)

        learner, notes = Trainer(build, data, settings, run, weights).train()
        arrays = vector_arrays(*learner.vectors(), data.histories)
        shares = [round(float(np.mean(each == 1)), 4) for each in weights]
        return cls(settings, arrays, notes | {"blocks": list(subjects), "edge_shares": shares})

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "layers": trial.suggest_int("layers", 2, 7),
            "l2": trial.suggest_float("l2", 1e-4, 3e-2, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 5e-3, 0.1, log=True),
        }


class LightGcn(GraphModel[LightGcnSettings]):
    settings_class = LightGcnSettings


class LightGcnLda(GraphModel[ManyGraphSettings]):
    settings_class = ManyGraphSettings

    @classmethod
    def graphs(cls, data: TrainingData, settings: ManyGraphSettings, seed: int) -> list[Graph]:
        from whyrec.text.topics import find_topics

        names, shares = find_topics(data.corpus.pairs, settings.graphs, seed)
        # A review is about the topics that have more than an even share of it.
        tags = {name: row >= 1 / len(names) for name, row in zip(names, shares.T, strict=True)}
        return _weighted(tags, data, settings, seed)


class Sagcn(GraphModel[SagcnSettings]):
    settings_class = SagcnSettings

    @classmethod
    def graphs(cls, data: TrainingData, settings: SagcnSettings, seed: int) -> list[Graph]:
        """Section 3.4.1: an interaction is in an aspect's graph if its review mentions it."""
        mentions = data.aspect_mentions.filter(pl.col("user") >= 0)
        counts = mentions.group_by("aspect").agg(reviews=pl.col("row").n_unique())
        commonest = counts.sort("reviews", "aspect", descending=[True, False])["aspect"]
        tags = {}
        for aspect in commonest.head(settings.graphs):
            name, own = data.features.aspect_names[aspect], mentions.filter(aspect=aspect)
            sides = {name: own}
            if settings.by_sentiment:
                complains = own["sentiment"] < 0
                sides = {name: own.filter(~complains), name + COMPLAINTS: own.filter(complains)}
            for subject, side in sides.items():
                rows = side["row"].to_numpy()
                tags[subject] = np.bincount(rows, minlength=len(data.row_users)) > 0
        return _weighted(tags, data, settings, seed)

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        """Section 4.8: Eq. 5's inner product, one aspect's block at a time."""
        subjects = self.notes["blocks"]
        if not any(subjects):
            return super().contributions(history, items)
        if self.settings.by_sentiment:
            subjects = [subject and subject.removesuffix(COMPLAINTS) for subject in subjects]
        products = self.arrays["items"][items] * self.user_vectors(history)
        by_block = products.reshape(len(items), len(subjects), -1).sum(axis=2)
        aspects = list(dict.fromkeys(subjects))
        members = np.array([[s == aspect for aspect in aspects] for s in subjects], np.float32)
        parts = [Part("aspect", aspect=aspect) if aspect else Part("taste") for aspect in aspects]
        return Contributions(parts, by_block @ members)

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return super().suggest(trial) | {"unmentioned": trial.suggest_float("unmentioned", 0, 1)}


def _whole_graph(data: TrainingData) -> Graph:
    return Graph(None, np.ones(len(data.entry_rows), np.float32))


def _weighted(
    tags: dict[str, NDArray[np.bool_]], data: TrainingData, settings: ManyGraphSettings, seed: int
) -> list[Graph]:
    """`tags` marks, for each subject, the corpus rows that mention it."""
    rows = data.entry_rows
    if settings.shuffled:
        rows = np.random.default_rng(seed).permutation(rows)
    graphs = [
        Graph(subject, np.where(tagged[rows], 1, settings.unmentioned).astype(np.float32))
        for subject, tagged in tags.items()
        if tagged[rows].any()
    ]
    if settings.whole_graph:
        graphs.append(_whole_graph(data))
    if not graphs:
        raise InputError(
            "No review has text or mentions to build a graph from. Set whole_graph=true, "
            "or use the model lightgcn."
        )
    return graphs
