import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.models.hrs.reference import nltk_wordnet
from training import wordnet as packing
from whyrec.text.nouns import find_nouns
from whyrec.text.tokens import ASSETS
from whyrec.text.wordnet import wordnet

DEBIAN = Path("/usr/share/wordnet")
needs_debian = pytest.mark.skipif(
    not DEBIAN.exists() and not os.environ.get("WHYREC_REQUIRE_WORDNET"),
    reason="Debian's wordnet-base is not installed.",
)


def nouns_of(texts, most=100):
    return find_nouns(
        pl.DataFrame({"title": None, "text": texts}, {"title": str, "text": str}), most
    )


@needs_debian
def test_similarities_equal_nltks(tmp_path):
    net, theirs = wordnet(), nltk_wordnet(DEBIAN, tmp_path)
    # People, animals and substances have several parents, which is where shortcuts go wrong.
    words = ["dog", "player", "person", "organism", "battery", "alcohol", "wine", "entity", "car"]
    senses = [sense for each in net.senses(words).values() for sense in each]
    senses += [parent for sense in senses for parent in net.parents(sense)]
    senses += np.random.default_rng(0).integers(0, 82_115, 60).tolist()
    synsets = [theirs.synset(net.name(sense)) for sense in senses]
    expected = [[one.wup_similarity(other) for other in synsets] for one in synsets]
    np.testing.assert_allclose(net.wu_palmer(senses), expected, rtol=1e-6)


@needs_debian
def test_the_shipped_table_is_what_the_script_builds():
    assert pl.read_parquet(ASSETS / "wordnet" / "nouns.parquet").equals(
        packing.read_synsets(DEBIAN)
    )
    assert (ASSETS / "wordnet" / "NOTICE").read_text() == packing.read_notice(DEBIAN)


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (
            ["The battery and charger lose voltage.", "A battery or adapter for electricity."],
            "electricity",
        ),
        (["The battery fired its cannon at the army.", "A battery of guns and missiles."], "guns"),
    ],
)
def test_the_corpus_decides_what_a_battery_is(texts, meaning):
    nouns = nouns_of([*texts, "The color and size of the fabric.", "A fair price and delivery."])
    assert meaning in wordnet().definition(nouns.senses[nouns.words.index("battery")])


def test_plurals_markup_and_case_come_to_one_noun():
    nouns = nouns_of(["<b>Batteries</b>, knives and the KNIFE's battery were very good.", None])
    assert nouns.words == ["battery", "knife"]
    assert nouns.counts.toarray().tolist() == [[2, 2], [0, 0]]


def test_usage_overrules_the_lexicon():
    assert nouns_of(["I love the pick, and we love a stand."] * 5).words == ["pick", "stand"]


def test_a_noun_outside_wordnet_matches_only_itself():
    nouns = nouns_of(["A humbucker, a guitar and a banjo."])
    assert nouns.words == ["banjo", "guitar", "humbucker"]
    similarity = nouns.similarity()
    assert similarity[2].tolist() == [0, 0, 1]
    assert similarity[0, 1] == pytest.approx(0.9)
