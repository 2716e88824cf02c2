"""Vectors that put products side by side when their reviews use the same words."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.search.postings import Postings
from whyrec.text.vectors import directions

TERMS, DIMENSIONS, FEWEST_ITEMS = 8_000, 96, 50


def item_vectors(
    postings: Postings, item_of_sentence: NDArray[np.int32], item_count: int
) -> NDArray[np.float32]:
    """Latent semantic analysis of each product's pooled reviews. A small shop gets no columns."""
    # A copy, since summing duplicates rewrites the matrix's own array.
    starts = postings.starts[: TERMS + 1].copy()
    if (size := min(item_count, len(starts) - 1)) < FEWEST_ITEMS:
        return np.zeros((item_count, 0), np.float32)
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    items = item_of_sentence[postings.sentences[: starts[-1]]]
    counts = csr_array(
        (np.ones(len(items), np.float32), items, starts), (len(starts) - 1, item_count)
    )
    counts.sum_duplicates()
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(counts.T)
    left, strengths, _ = randomized_svd(weights, min(DIMENSIONS, size // 2), random_state=0)
    vectors = directions(left * strengths)
    return np.ascontiguousarray(directions(vectors - vectors.mean(axis=0)))
