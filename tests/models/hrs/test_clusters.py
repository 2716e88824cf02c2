import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from whyrec.models.hrs.clusters import label_clusters, top_clusters


def plain_clusters(counts, similarity, threshold):
    left, clusters = sorted(np.flatnonzero(counts), key=lambda word: -counts[word]), []
    while left:
        clusters.append([word for word in left if similarity[left[0], word] >= threshold])
        left = [word for word in left if word not in clusters[-1]]
    return sorted(clusters, key=lambda words: -counts[words].sum())


@given(st.integers(0, 999), st.floats(0.3, 1), st.integers(1, 3))
def test_all_owners_at_once_equal_one_at_a_time(seed, threshold, wanted):
    rng = np.random.default_rng(seed)
    similarity = np.maximum(rng.random((14, 14)), np.eye(14))
    counts = rng.integers(1, 5, (9, 14)) * (rng.random((9, 14)) < np.linspace(0, 1, 9)[:, None])
    found = top_clusters(csr_array(counts), similarity, threshold, wanted)
    for owner, own in enumerate(counts):
        expected = [*plain_clusters(own, similarity, threshold), *[[]] * wanted][:wanted]
        for row, words in enumerate(expected, owner * wanted):
            assert sorted(found.members[[row]].indices) == sorted(words)
            assert found.seeds[row] == (words[0] if words else -1)


def test_a_label_is_the_commonest_synonym_and_a_tie_goes_to_the_seed():
    words, synonyms = ["cost", "price", "toll"], [["cost", "charge"], ["price"], ["toll", "charge"]]
    counts = csr_array(np.array([[2, 3, 2], [0, 0, 4], [0, 0, 0]]))
    clusters = top_clusters(counts, np.ones((3, 3)), 0.8, 1)
    names, labels = label_clusters(clusters, words, synonyms, by_uses=True)
    assert [names[label] for label in labels[:2]] == ["charge", "toll"]
    assert labels[2] == -1


def test_the_paper_counts_each_synonym_list_once():
    words, synonyms = ["cost", "price", "toll"], [["charge"], [], ["charge"]]
    clusters = top_clusters(csr_array(np.array([[1, 9, 1]])), np.ones((3, 3)), 0.8, 1)
    for by_uses, expected in ((True, "price"), (False, "charge")):
        names, [label] = label_clusters(clusters, words, synonyms, by_uses=by_uses)
        assert names[label] == expected
