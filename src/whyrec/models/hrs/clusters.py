"""The paper's features: the clusters of nouns that a user, or an item's reviewers, use most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

# Each owner grows this many clusters, commonest noun first. Later ones are seldom the largest.
SEEDS = 16


class Clusters(NamedTuple):
    """Each owner has the same number of rows, the largest cluster first. Some may be empty."""

    members: csr_array
    """How often the owner uses each word of the cluster."""
    seeds: NDArray[np.int32]
    """The word that each cluster grew from, or -1."""


def top_clusters(
    counts: csr_array, similarity: NDArray[np.floating], threshold: float, wanted: int
) -> Clusters:
    """The commonest noun that is left starts a cluster, which every noun left joins if its
    similarity to that one reaches `threshold`.

    `counts` has a row for each owner, which is a user or an item. All owners grow their n-th
    cluster in the same step.
    """
    height, rounds = counts.shape[0], max(SEEDS, wanted)
    entries = counts.tocoo()
    order = np.lexsort((entries.col, -entries.data, entries.row))
    owners, words, uses = entries.row[order], entries.col[order], entries.data[order]
    cluster_of = np.full(len(words), -1)
    seeds, sizes = np.full((height, rounds), -1, np.int32), np.zeros((height, rounds))
    left = np.arange(len(words))
    for step in range(rounds):
        commonest = left[np.diff(owners[left], prepend=-1) != 0]
        seeds[owners[commonest], step] = words[commonest]
        joins = similarity[seeds[owners[left], step], words[left]] >= threshold
        joined, left = left[joins], left[~joins]
        cluster_of[joined] = step
        sizes[:, step] = np.bincount(owners[joined], uses[joined], height)

    largest = np.argsort(-sizes, axis=1, kind="stable")
    ranks = np.argsort(largest, axis=1)[owners, cluster_of]
    kept = (cluster_of >= 0) & (ranks < wanted)
    cells = owners[kept].astype(np.int64) * wanted + ranks[kept], words[kept]
    members = csr_array((uses[kept], cells), (height * wanted, counts.shape[1]))
    return Clusters(members, np.take_along_axis(seeds, largest[:, :wanted], axis=1).ravel())


def label_clusters(
    clusters: Clusters, words: Sequence[str], synonyms: Sequence[Sequence[str]], *, by_uses: bool
) -> tuple[list[str], NDArray[np.int32]]:
    """The commonest word in the synonym lists of each cluster's terms. A tie goes to the seed.

    With `by_uses`, a list counts once for each use of its term. In the paper it counts once.
    Gives `words` followed by the other synonyms, and each cluster's label as a place in that.
    """
    places = {word: place for place, word in enumerate(words)}
    cells = [
        (place, places.setdefault(synonym, len(places)))
        for place, word in enumerate(words)
        for synonym in dict.fromkeys([word, *synonyms[place]])
    ]
    rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
    lists = csr_array((np.ones(len(rows)), (rows, columns)), (len(words), len(places)))
    voters = clusters.members if by_uses else clusters.members.sign()
    votes = (voters @ lists).tocoo()
    order = np.lexsort((votes.col, votes.col != clusters.seeds[votes.row], -votes.data, votes.row))
    winners = order[np.diff(votes.row[order], prepend=-1) != 0]
    labels = np.full(len(clusters.seeds), -1, np.int32)
    labels[votes.row[winners]] = votes.col[winners]
    return list(places), labels
