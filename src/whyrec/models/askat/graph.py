"""The collaborative knowledge graph, and what each user said of its nodes (section 3.2)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data.corpus import positions
from whyrec.models.askat.settings import AskatSettings, KgatSettings
from whyrec.models.askat.visibility import TOPIC, label, public_facts
from whyrec.models.training_data import TrainingData
from whyrec.ranking import Histories
from whyrec.text import links

Ids = NDArray[np.int32]
INTERACTS, LIKES = 0, 1
# The terms in each review that are nodes, and each verdict that a review gives on a node.
_TOPICS = pl.Schema({"row": pl.Int64, "item": pl.String, "entity": pl.String})
_MENTIONS = pl.Schema([*_TOPICS.items(), ("term", pl.String), ("sentiment", pl.Int8)])


class EntityOpinions(NamedTuple):
    """One verdict, -1 or 1, for each user, item and entity, sorted so. All three are nodes."""

    users: Ids
    items: Ids
    entities: Ids
    sentiments: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class KnowledgeGraph:
    """Nodes are the users, then the items, then the other entities. Inverse edges are included."""

    user_count: int
    item_count: int
    node_count: int
    heads: Ids
    relations: Ids
    tails: Ids
    opinions: EntityOpinions
    labels: list[str]
    """Of each entity. Empty for one that may not be shown, or that is no item's neighbour."""
    terms: list[str]
    """The words of each opinion."""


class GraphBuilder:
    """Reads the attributes and the reviews once, and builds a graph for any set of interactions."""

    def __init__(self, data: TrainingData, settings: KgatSettings) -> None:
        self._data, self._settings = data, settings
        triples = links.triples_of(data.corpus)
        facts = links.facts_of(data.corpus, triples)
        touches_items = len(facts) or (positions(triples["head"], data.item_ids) >= 0).any()
        with_topics = settings.topics == "always" or (
            settings.topics == "auto" and not touches_items
        )
        self._triples = triples
        facts = public_facts(data.corpus, facts)
        self._names = facts.select("entity", "relation", "name")
        self._topics, self._mentions = _TOPICS.to_frame(), _MENTIONS.to_frame()
        if with_topics or isinstance(settings, AskatSettings):
            self._read_reviews(facts, with_topics)

    def _read_reviews(self, facts: pl.DataFrame, with_topics: bool) -> None:
        data, settings = self._data, self._settings
        mentions = links.keyed(data.features.mentions)
        mentioned = []
        if with_topics:
            topics = mentions.with_columns(entity=f"{TOPIC}\x1f" + pl.col("key"))
            self._topics = topics.select(self._topics.columns).unique(maintain_order=True)
            spellings = topics.group_by("entity", maintain_order=True).agg(
                relation=pl.lit(TOPIC), name=pl.col("term").str.to_lowercase().mode().min()
            )
            self._names = pl.concat([self._names, spellings])
            mentioned.append(topics)
        if isinstance(settings, AskatSettings):
            mentioned.append(links.link(mentions, facts, settings.threshold))
            verdicts = pl.concat(
                part.select(*self._mentions.columns, "quote", "user") for part in mentioned
            )
            verdicts = verdicts.filter(pl.col("sentiment") != 0, pl.col("user").is_not_null())
            if settings.summary:
                verdicts = links.in_summaries(verdicts, data.corpus.reviews, settings.summary)
            self._mentions = verdicts.select(self._mentions.columns)

    @property
    def fingerprint(self) -> list[NDArray[Any]]:
        return [
            table.hash_rows().to_numpy() for table in (self._triples, self._topics, self._mentions)
        ]

    def graph(self, kept: NDArray[np.bool_]) -> KnowledgeGraph:
        """The graph of these entries of the histories, and of their reviews."""
        data = self._data
        rows = np.ones(len(data.row_users), bool)
        rows[data.entry_rows[~kept]] = False
        topics, mentioned = (
            t.filter(rows[t["row"].to_numpy()]) for t in (self._topics, self._mentions)
        )
        triples = pl.concat([self._triples, self._topic_triples(topics)])
        ends = pl.concat([triples["head"], triples["tail"]]).alias("entity")
        uses = ends.filter(positions(ends, data.item_ids) < 0).value_counts()
        entities = uses.filter(pl.col("count") >= self._settings.least_links)["entity"].sort()
        nodes = pl.concat([data.item_ids, entities])
        edges = self._edges(data.histories.where(kept), triples, nodes)

        verdicts = self._verdicts(mentioned, nodes, edges)
        # These edges have no inverse, so that one user's opinion changes no weight of another's.
        liked = (
            verdicts.group_by(head="user", relation=pl.lit(LIKES, pl.Int32), tail="entity")
            .agg(pl.col("sentiment").sum())
            .filter(pl.col("sentiment") > 0)
        )
        edges = pl.concat([edges, liked.select(edges.columns)]).sort("relation", "head", "tail")
        return KnowledgeGraph(
            data.user_count,
            data.item_count,
            data.user_count + len(nodes),
            heads=edges["head"].to_numpy(writable=True),
            relations=edges["relation"].to_numpy(writable=True),
            tails=edges["tail"].to_numpy(writable=True),
            # SciPy 1.18 cannot index a matrix with an array whose memory Polars owns.
            opinions=EntityOpinions(
                *(column.to_numpy().copy() for column in verdicts.drop("term"))
            ),
            labels=self._labels(entities),
            terms=verdicts["term"].to_list(),
        )

    def _edges(self, chosen: Histories, triples: pl.DataFrame, nodes: pl.Series) -> pl.DataFrame:
        """The interactions, the triples with both ends among `nodes`, and the inverse of each."""
        first_item = self._data.user_count
        heads, tails = (positions(triples[end], nodes) for end in ("head", "tail"))
        relations = positions(triples["relation"], triples["relation"].unique().sort()) + LIKES + 1
        whole = (heads >= 0) & (tails >= 0)
        heads = np.r_[chosen.owners, heads[whole] + first_item]
        tails = np.r_[chosen.items, tails[whole]] + first_item
        relations = np.r_[np.full(len(chosen.items), INTERACTS), relations[whole]]
        inverses = relations + max(relations.max(), LIKES) + 1
        return pl.DataFrame(
            {
                "head": np.r_[heads, tails],
                "relation": np.r_[relations, inverses],
                "tail": np.r_[tails, heads],
            }
        ).cast(pl.Int32)

    def _topic_triples(self, topics: pl.DataFrame) -> pl.DataFrame:
        """Join each item to its top terms by TF-IDF, among those that enough items share."""
        items = pl.len().over("entity")
        rarity = (self._data.item_count / pl.col("items")).log()
        return (
            topics.group_by("item", "entity")
            .len("reviews")
            .with_columns(items=items)
            .filter(pl.col("items") >= self._settings.least_links)
            .sort(pl.col("reviews") * rarity, "entity", descending=[True, False])
            .filter(pl.int_range(pl.len()).over("item") < self._settings.topics_per_item)
            .select(head="item", relation=pl.lit(TOPIC), tail="entity")
        )

    def _verdicts(
        self, mentioned: pl.DataFrame, nodes: pl.Series, edges: pl.DataFrame
    ) -> pl.DataFrame:
        """A review's mentions of one entity vote. A tie is no opinion."""
        data, rows = self._data, mentioned["row"].to_numpy()
        entities = positions(mentioned["entity"], nodes)
        return (
            mentioned.with_columns(
                user=data.row_users[rows],
                item=data.row_items[rows] + data.user_count,
                entity=entities + data.user_count,
            )
            .filter(entities >= 0)
            .join(
                edges,
                left_on=["item", "entity"],
                right_on=["head", "tail"],
                how="semi",
                maintain_order="left",
            )
            .group_by("user", "item", "entity")
            .agg(pl.col("sentiment").sum().sign().cast(pl.Int8), pl.col("term").first())
            .filter(pl.col("sentiment") != 0)
            .sort("user", "item", "entity")
        )

    def _labels(self, entities: pl.Series) -> list[str]:
        names = self._names.unique("entity", keep="first", maintain_order=True)
        named = entities.to_frame().join(names, on="entity", how="left", maintain_order="left")
        rows = named.select("name", "relation").iter_rows()
        return ["" if name is None else label(name, relation) for name, relation in rows]
