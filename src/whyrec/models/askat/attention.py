"""Eq. 1, 3 and 4: from each edge's logit to the weights with which nodes read their neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from whyrec.models.askat.graph import LIKES, KnowledgeGraph

# With less of an item's attention left than this, a subtraction would leave only rounding error.
_LEAST_REMAINDER = 0.01


class Views(NamedTuple):
    """A view is one user's own version of an item that they gave an opinion of.

    Its neighbours sum to `reuse @ (the shared sums) + corrections @ (the shared vectors)`.
    """

    items: csr_array
    """Views × nodes: picks each view's item."""
    reuse: csr_array
    corrections: csr_array
    readers: csr_array
    """Nodes × views: the weight that a user gives the view, in place of the shared item."""
    others: csr_array
    """Nodes × nodes: all the weights that are not in `readers`."""


def shared_weights(graph: KnowledgeGraph, logits: NDArray[np.float32], alpha: float) -> csr_array:
    """A softmax over each head's edges."""
    # Only the gap between α and 1 - α matters to a softmax.
    raised = logits + (2 * alpha - 1) * (graph.relations == LIKES)
    peaks = np.full(graph.node_count, -np.inf)
    np.maximum.at(peaks, graph.heads, raised)
    weights = np.exp(np.maximum(raised - peaks[graph.heads], -600))
    weights /= np.bincount(graph.heads, weights, graph.node_count)[graph.heads]
    return csr_array((weights, (graph.heads, graph.tails)), (graph.node_count,) * 2)


def personal_views(
    graph: KnowledgeGraph, shared: csr_array, alpha: float, removal: bool
) -> Views | None:
    users, items, entities, sentiments = graph.opinions
    if not len(users):
        return None
    opens = np.diff((users.astype(np.int64) << 32) + items, prepend=-1) != 0
    view_of, view_users, view_items = np.cumsum(opens) - 1, users[opens], items[opens]
    views = np.arange(len(view_users))

    def by_view(
        values: NDArray[np.float64], rows: NDArray[np.integer], nodes: NDArray[np.int32]
    ) -> csr_array:
        return csr_array((values, (rows, nodes)), (len(views), graph.node_count))

    factors = np.where(sentiments > 0, np.exp(2 * alpha - 1), 0.0 if removal else 1.0)
    corrections = by_view((factors - 1) * shared[items, entities], view_of, entities)
    reusable = 1 + corrections.sum(axis=1) >= _LEAST_REMAINDER
    # The other views list every neighbour, and there a removed weight cancels exactly.
    corrections = corrections + by_view(1.0 * ~reusable, views, view_items) @ shared
    totals = reusable + corrections.sum(axis=1)
    scale = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)

    weights = shared[view_users, view_items]
    return Views(
        items=by_view(np.ones(len(views)), views, view_items),
        reuse=by_view(reusable * scale, views, view_items),
        corrections=csr_array(diags_array(scale) @ corrections),
        readers=csr_array(by_view(weights, views, view_users).T),
        others=shared - csr_array((weights, (view_users, view_items)), shared.shape),
    )
