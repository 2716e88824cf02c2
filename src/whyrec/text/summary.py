"""Extractive summaries, as in ASKAT section 3.1.1."""

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 10


def central_rows(vectors: NDArray[np.float32], count: int) -> list[int]:
    """Cluster with k-means, and give the row nearest each centre, in their original order."""
    if len(vectors) <= count:
        return list(range(len(vectors)))
    # Written out because it runs once for every review: scikit-learn's set-up alone takes longer.
    # The centres start spread through the text, which makes the result the same every time.
    centres = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    members = np.zeros((count, len(vectors)), bool)
    for _ in range(_ROUNDS):
        distances = (centres**2).sum(axis=1, keepdims=True) - 2 * centres @ vectors.T
        previous, members = members, distances.argmin(axis=0) == np.arange(count)[:, None]
        if np.array_equal(previous, members):
            break
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ vectors / np.maximum(sizes, 1), centres)
    nearest = np.where(members, distances, np.inf).argmin(axis=1)
    return sorted(nearest[members.any(axis=1)].tolist())
