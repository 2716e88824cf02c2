"""Vectors for terms and sentences: sums of static word-piece vectors distilled from MiniLM."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from whyrec.text.tokens import ASSETS, token_ids

_BATCH = 20_000


@cache
def _table() -> NDArray[np.float32]:
    stored = load_file(ASSETS / "vectors.safetensors")
    return np.asarray(stored["vectors"] * stored["scale"], np.float32)


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """One row of length 1 for each text, or of zeros for an empty one."""
    table = _table()
    vectors = np.empty((len(texts), table.shape[1]), np.float32)
    for first in range(0, len(texts), _BATCH):
        ids, lengths = token_ids(list(texts[first : first + _BATCH]), "vectors")
        ones, ends = np.ones(len(ids), np.float32), np.r_[0, np.cumsum(lengths)]
        counts = csr_array((ones, ids, ends), (len(lengths), len(table)))
        vectors[first : first + _BATCH] = directions(counts @ table)
    return vectors


def directions(vectors: NDArray[np.floating]) -> NDArray[np.float32]:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)
