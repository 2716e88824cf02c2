"""The fitted models: vectors, and enough of the graph to show the paths behind a score."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.data.corpus import Corpus
from whyrec.models.askat.graph import GraphBuilder
from whyrec.models.askat.paths import StoredGraph, graph_arrays, label_arrays
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.askat.visibility import public_labels
from whyrec.models.base import Contributions, Part, Run
from whyrec.models.training import require_torch
from whyrec.models.training_data import TrainingData
from whyrec.models.vector_model import VectorModel, vector_arrays
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial

SettingsT = TypeVar("SettingsT", bound=KgatSettings)


class AttentionModel(VectorModel[SettingsT]):
    """A vector model that also stores its graph, as `graph_arrays` lays it out."""

    @classmethod
    def fit(cls, data: TrainingData, settings: SettingsT, run: Run) -> Self:
        require_torch()
        from whyrec.models.askat.learner import AttentionLearner
        from whyrec.models.training.backends import backend_for
        from whyrec.models.training.trainer import Trainer

        backend = backend_for(run.device)
        builder = GraphBuilder(data, settings)

        def build(kept: NDArray[np.bool_], rng: np.random.Generator) -> AttentionLearner:
            return AttentionLearner(builder.graph(kept), settings, backend, rng)

        trainer = Trainer(build, data, settings, run, builder.fingerprint)
        learner, notes = trainer.train()
        graph = learner.graph
        notes |= {
            "entities": len(graph.labels),
            "edges": len(graph.heads),
            "likes": int(np.count_nonzero(graph.opinions.sentiments > 0)),
            "dislikes": int(np.count_nonzero(graph.opinions.sentiments < 0)),
        }
        arrays = vector_arrays(*learner.vectors(), data.histories)
        arrays["views_at_any_depth"] = np.ones(1, np.uint8)
        return cls(settings, arrays | graph_arrays(graph, learner.attention), notes)

    def from_format_1(self, corpus: Corpus) -> Self:
        """This model with the same scores, able to name what `corpus` says is public."""
        labels = label_arrays(public_labels(corpus, self._graph.stored_labels()))
        settings = self.settings.model_copy(update={"activation": "every"})
        return type(self)(settings, self.arrays | labels, self.notes)

    def remarks(self, history: Histories, item: int) -> Sequence[Part]:
        settings = self.settings
        # In format 1, a model with one layer had no views, and so removed nothing.
        has_views = settings.layers > 1 or "views_at_any_depth" in self.arrays
        removal = isinstance(settings, AskatSettings) and settings.removal and has_views
        return self._graph.remarks(history, item, removal=removal)

    @cached_property
    def _graph(self) -> StoredGraph:
        return StoredGraph(self.arrays)

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return {
            "layers": trial.suggest_int("layers", 1, 4),
            "l2": trial.suggest_float("l2", 1e-3, 1, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 1e-3, 0.03, log=True),
            "graph_pace": trial.suggest_float("graph_pace", 0.01, 1, log=True),
        }


class Kgat(AttentionModel[KgatSettings]):
    settings_class = KgatSettings


class Askat(AttentionModel[AskatSettings]):
    settings_class = AskatSettings

    def score(self, histories: Histories) -> Scores:
        scores = super().score(histories)
        if not histories.edited:
            penalties = self._disliked[histories.users] @ self._penalties
            rows = np.repeat(np.arange(len(histories)), np.diff(penalties.indptr))
            scores[rows, penalties.indices] -= penalties.data
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int32]) -> Contributions:
        parts, values = shared = super().contributions(history, items)
        if history.edited or not len(entities := self._disliked[history.users].indices):
            return shared
        labels = [self._graph.label(entity) for entity in entities]
        is_named = np.array([bool(label) for label in labels])
        penalties = self._penalties[entities][:, items].toarray().T
        values[:, parts.index(Part("taste"))] -= penalties[:, ~is_named].sum(axis=1)
        avoided = [Part("wanted_attribute", attribute=label) for label in labels if label]
        return Contributions([*parts, *avoided], np.hstack([values, -penalties[:, is_named]]))

    @cached_property
    def _disliked(self) -> csr_array:
        """Users × entities: 1 where the user criticises the entity more than they praise it."""
        verdicts = self._graph.matrix("opinion", self.arrays["opinion_sentiments"])
        verdicts.sum_duplicates()
        return (verdicts < 0).astype(np.float32)

    @cached_property
    def _penalties(self) -> csr_array:
        """Entities × items. Training makes up for a removal, so dislikes are penalised too."""
        entities, item_count = self.arrays["fact_entities"], len(self.arrays["items"])
        rarity = np.log(item_count / np.bincount(entities)[entities]) / np.log(max(item_count, 2))
        most = self.settings.aversion if self.settings.removal else 0
        return self._graph.matrix("fact", most * rarity).T.tocsr()

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return super().suggest(trial) | {"alpha": trial.suggest_float("alpha", 0, 1)}
