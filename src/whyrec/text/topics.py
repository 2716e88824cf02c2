"""LDA topics of reviews: the stand-in for aspects in the baseline `lightgcn-lda`."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec import progress
from whyrec.text.sentences import plain_text

VOCABULARY = 5000
MOST_REVIEWS_LEARNT_FROM = 10_000
WORDS_IN_A_NAME = 3


def find_topics(
    reviews: pl.DataFrame, count: int, seed: int
) -> tuple[list[str], NDArray[np.float64]]:
    """The topics' names, and each review's share in each. A review with no words has none."""
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(stop_words="english", max_features=VOCABULARY)
    try:
        counts = counter.fit_transform(
            plain_text(*review) for review in reviews.select("title", "text").iter_rows()
        )
    except ValueError:  # scikit-learn's way of saying that there are no words
        return [], np.zeros((len(reviews), 0))
    rng = np.random.default_rng(seed)
    written = np.flatnonzero(np.diff(counts.indptr))
    shares = np.zeros((len(reviews), count))
    with progress.task("Finding topics"):
        lda = LatentDirichletAllocation(
            count, max_doc_update_iter=20, random_state=int(rng.integers(2**31))
        ).fit(counts[rng.permutation(written)[:MOST_REVIEWS_LEARNT_FROM]])
        shares[written] = lda.transform(counts[written])
    words = counter.get_feature_names_out()[np.argsort(-lda.components_)[:, :WORDS_IN_A_NAME]]
    return [f"{number}: {', '.join(row)}" for number, row in enumerate(words, 1)], shares
