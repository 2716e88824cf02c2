"""The fitted models: vectors, and enough of the graph to tell the paths behind a score."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.askat.graph import Knowledge
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.base import Arrays, Contributions, Part, Run
from whyrec.models.training import require_torch
from whyrec.models.training_data import TrainingData
from whyrec.models.vector_model import VectorModel, vector_arrays
from whyrec.ranking import Histories
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial

    from whyrec.models.askat.learner import AttentionLearner

SettingsT = TypeVar("SettingsT", bound=KgatSettings)


class AttentionModel(VectorModel[SettingsT]):
    """Has each item's `fact_*` and each user's `opinion_*` arrays too, as compressed rows."""

    @classmethod
    def fit(cls, data: TrainingData, settings: SettingsT, run: Run) -> Self:
        require_torch()
        from whyrec.models.askat.learner import AttentionLearner
        from whyrec.models.training.backends import backend_for
        from whyrec.models.training.trainer import Trainer

        backend = backend_for(run.device)
        knowledge = Knowledge(data, settings)

        def build(kept: NDArray[np.bool_], rng: np.random.Generator) -> AttentionLearner:
            return AttentionLearner(knowledge.graph(kept), settings, backend, rng)

        trainer = Trainer(build, data.histories, settings, run, knowledge.fingerprint)
        learner, notes = trainer.train()
        graph = learner.graph
        notes |= {
            "entities": len(graph.labels),
            "edges": len(graph.heads),
            "likes": int(np.count_nonzero(graph.opinions.sentiments > 0)),
            "dislikes": int(np.count_nonzero(graph.opinions.sentiments < 0)),
        }
        arrays = vector_arrays(*learner.vectors(), data.histories) | _path_arrays(learner)
        return cls(settings, arrays, notes)

    def remarks(self, history: Histories, item: int) -> Sequence[Part]:
        """The strongest path from the history to the item, and the strongest that was cut."""
        own = self._rows("fact", item)
        # How much attention each of the item's entities pays to it.
        onward = dict(
            zip(self.arrays["fact_entities"][own], self.arrays["fact_inward"][own], strict=True)
        )
        said = self._opinions(history)
        net: Counter[int] = Counter()
        for (_, entity), (sentiment, _) in said.items():
            net[entity] += sentiment
        settings = self.settings
        # A user first reads their own view of an item at the second layer.
        removal = isinstance(settings, AskatSettings) and settings.removal and settings.layers > 1
        best: dict[int, tuple[float, int, int, int]] = {}
        for source in history.items.tolist():
            facts = self._rows("fact", source)
            entities, weights = (self.arrays[f"fact_{n}"][facts] for n in ("entities", "outward"))
            for entity, weight in zip(entities.tolist(), weights.tolist(), strict=True):
                if entity in onward and source != item:
                    sentiment, term = said.get((source, entity), (0, -1))
                    # An entity is told of as praised or as left out, whichever the user says more.
                    if sentiment and (
                        sentiment * net[entity] <= 0 or (sentiment < 0 and not removal)
                    ):
                        continue
                    path = weight * onward[entity], source, entity, term
                    best[sentiment] = max(best.get(sentiment, path), path)
        parts = []
        for sentiment in (1 if 1 in best else 0, -1):
            if sentiment in best:
                _, source, entity, term = best[sentiment]
                label = self._text("label", entity)
                parts.append(
                    Part("path", source, self._text("term", term), label, sentiment)
                    if sentiment
                    else Part("link", source, attribute=label)
                )
        return parts

    def _opinions(self, history: Histories) -> dict[tuple[int, int], tuple[int, int]]:
        """For each item and entity, the sentiment and the opinion's number."""
        if history.edited:  # such a history is folded in, and its opinions play no part
            return {}
        own = self._rows("opinion", int(history.users[0]))
        items, entities, sentiments = (
            self.arrays[f"opinion_{name}"][own].tolist()
            for name in ("items", "entities", "sentiments")
        )
        verdicts = zip(sentiments, range(own.start, own.stop), strict=True)
        return dict(zip(zip(items, entities, strict=True), verdicts, strict=True))

    def _rows(self, table: str, owner: int) -> slice:
        return slice(*self.arrays[f"{table}_starts"][owner : owner + 2].tolist())

    def _text(self, table: str, number: int) -> str:
        return self.arrays[f"{table}_bytes"][self._rows(table, number)].tobytes().decode()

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
        avoided = [Part("wanted_attribute", attribute=self._text("label", e)) for e in entities]
        penalties = self._penalties[entities][:, items].toarray().T
        return Contributions([*parts, *avoided], np.hstack([values, -penalties]))

    @cached_property
    def _disliked(self) -> csr_array:
        """Users × entities: 1 where the user pans the entity more often than they praise it."""
        verdicts = self._matrix("opinion", self.arrays["opinion_sentiments"])
        verdicts.sum_duplicates()
        return (verdicts < 0).astype(np.float32)

    @cached_property
    def _penalties(self) -> csr_array:
        """Entities × items. Training undoes most of a removal, so this is what makes it tell."""
        entities, item_count = self.arrays["fact_entities"], len(self.arrays["items"])
        rarity = np.log(item_count / np.bincount(entities)[entities]) / np.log(max(item_count, 2))
        return self._matrix(
            "fact", self.settings.aversion * self.settings.removal * rarity
        ).T.tocsr()

    def _matrix(self, table: str, values: NDArray[np.number]) -> csr_array:
        columns, starts = self.arrays[f"{table}_entities"], self.arrays[f"{table}_starts"]
        shape = len(starts) - 1, len(self.arrays["label_starts"]) - 1
        return csr_array((values.astype(np.float32), columns, starts), shape, copy=True)

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        return super().suggest(trial) | {"alpha": trial.suggest_float("alpha", 0, 1)}


def _path_arrays(learner: "AttentionLearner") -> Arrays:
    graph, attention = learner.graph, learner.attention
    opinions, first_entity = graph.opinions, graph.user_count + graph.item_count
    items, entities = slice(graph.user_count, first_entity), slice(first_entity, None)
    # Every edge has its inverse, so these two have their entries in the same places.
    outward, inward = attention[items, entities], attention[entities, items].T.tocsr()
    arrays = {
        "fact_starts": outward.indptr,
        "fact_entities": outward.indices,
        "fact_outward": outward.data.astype(np.float32),
        "fact_inward": inward.data.astype(np.float32),
        "opinion_starts": np.searchsorted(opinions.users, np.arange(graph.user_count + 1)),
        "opinion_items": opinions.items - graph.user_count,
        "opinion_entities": opinions.entities - first_entity,
        "opinion_sentiments": opinions.sentiments,
    }
    # Reports print a model's notes, so words in these numbers are kept as arrays.
    for table, texts in (("label", graph.labels), ("term", graph.terms)):
        encoded = [text.encode() for text in texts]
        arrays[f"{table}_starts"] = np.cumsum([0, *map(len, encoded)])
        arrays[f"{table}_bytes"] = np.frombuffer(b"".join(encoded), np.uint8)
    return arrays
