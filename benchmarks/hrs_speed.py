"""Time `hrs`'s lists for all users against the same ranking with NLTK's pairwise similarity.

python -m benchmarks.hrs_speed DATA [--wordnet /usr/share/wordnet]

Both sides get the same candidates and clusters. whyrec's time includes building its table of
similarities. NLTK's is measured on a sample of users, and scaled up in two ways: as it is, and as
if no pair of words were ever compared twice.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

import whyrec
from tests.models.hrs.reference import nltk_wordnet
from whyrec.models.hrs.model import Hrs
from whyrec.models.mf import MatrixFactorisation
from whyrec.ranking import rank_all
from whyrec.text.nouns import find_nouns
from whyrec.text.wordnet import wordnet

SETTINGS = {"rank_by": "features", "threshold": 0.8, "penalty": 8, "confidence": 48}
K, SAMPLE_SECONDS = 20, 12


def words_of(arrays, side):
    starts, words = arrays[f"{side}_starts"], arrays[f"{side}_words"]
    shape = len(starts) - 1, len(arrays["similarity"])
    return csr_array((np.ones(len(words), np.float32), words, starts), shape)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    reviews = pl.read_parquet(arguments.data / "steam" / "reviews.parquet")
    fitted = whyrec.fit(reviews.filter(random_split="train"), model="hrs", settings=SETTINGS)
    data, arrays, settings = fitted.data, fitted.model.arrays, fitted.model.settings
    nouns = find_nouns(data.corpus.reviews, settings.vocabulary)

    wordnet.cache_clear()
    started = time.perf_counter()
    model = Hrs(settings, arrays | {"similarity": nouns.similarity()})
    lists = rank_all(model.score, data.histories, data.item_count, K)
    ours = time.perf_counter() - started

    factors = MatrixFactorisation(settings, arrays)
    candidates = rank_all(factors.score, data.histories, data.item_count, settings.candidates).items
    users, items = words_of(arrays, "user"), words_of(arrays, "item")
    folder = tempfile.TemporaryDirectory()
    theirs = nltk_wordnet(arguments.wordnet, Path(folder.name))
    synsets = [theirs.synset(wordnet().name(s)) if s >= 0 else None for s in nouns.senses]

    def alike(one, other):
        if one == other or synsets[one] is None or synsets[other] is None:
            return float(one == other)
        return synsets[one].wup_similarity(synsets[other])

    sampled = calls = 0
    seconds = worst = 0.0
    for user in np.random.default_rng(0).permutation(np.flatnonzero(np.diff(users.indptr))):
        own = users[[user]].indices.tolist()
        pairs = [[(a, b) for a in own for b in items[[i]].indices] for i in candidates[user]]
        started = time.perf_counter()
        scores = [sum(alike(*pair) for pair in each) / max(len(each), 1) for each in pairs]
        best = sorted(scores, reverse=True)[:K]
        seconds += time.perf_counter() - started
        worst = max(worst, np.abs(lists.scores[user] - best).max())
        sampled, calls = sampled + 1, calls + sum(map(len, pairs))
        if seconds > SAMPLE_SECONDS:
            break
    assert worst < 1e-4, f"The rankings differ: scores are up to {worst} apart."

    starts = np.arange(0, candidates.size + 1, settings.candidates)
    listed = csr_array((np.ones(candidates.size, np.float32), candidates.ravel(), starts))
    listed.resize(data.user_count, data.item_count)
    comparisons = users.T @ listed @ items
    plain, remembered = (seconds / calls * n for n in (comparisons.sum(), comparisons.nnz))
    print(f"whyrec, {data.user_count:,} users: {ours:.2f} s")
    print(f"NLTK, {sampled} users: {seconds:.1f} s for {calls:,} pairs, scores within {worst:.0e}")
    print(f"NLTK, all users: {plain:,.0f} s, {plain / ours:,.0f} times as long")
    print(f"NLTK, each pair once: {remembered:,.0f} s, {remembered / ours:,.0f} times as long")


if __name__ == "__main__":
    main()
