import json

import polars as pl
import pytest

from whyrec import read_corpus
from whyrec.text import links

REVIEWS = pl.DataFrame({"user": "ann", "item": ["film", "game"]})
ITEMS = pl.DataFrame(
    {
        "item": ["film", "game"],
        "actor": ["Tim Robbins", None],
        "genres": [["Thriller", "Drama"], ["Action"]],
        "tags": [["Prison"], ["Action", "Great Soundtrack", "Singleplayer"]],
    }
)


def mentions_of(item, *terms):
    return pl.DataFrame({"user": "ann", "item": item, "term": terms, "sentiment": 1})


def linked(item, term, items=ITEMS, **more):
    corpus = read_corpus(REVIEWS, items=items)
    mentions = links.keyed(mentions_of(item, term).with_columns(aspect=pl.lit(None, pl.String)))
    facts = links.facts_of(corpus, links.triples_of(corpus))
    return links.link(mentions, facts, **more).select("relation", "name").rows()


@pytest.mark.parametrize(
    ("item", "term", "expected"),
    [
        ("film", "Tim", [("actor", "Tim Robbins")]),
        ("film", "Robbins", [("actor", "Tim Robbins")]),
        ("film", "thrillers", [("genres", "Thriller")]),
        ("game", "soundtrack", [("tags", "Great Soundtrack")]),
        ("game", "single-player", [("tags", "Singleplayer")]),
        ("game", "action", [("genres", "Action"), ("tags", "Action")]),
        ("game", "Tim", []),
        ("film", "popcorn", []),
        ("film", "time", []),
        ("film", "!!", []),
    ],
)
def test_a_term_links_only_to_a_like_attribute_of_its_own_item(item, term, expected):
    assert linked(item, term) == expected


def test_the_threshold_decides():
    assert linked("film", "jail", threshold=0.3) == [("tags", "Prison")]
    assert linked("film", "jail", threshold=1) == []


def test_a_summary_keeps_one_of_the_sentences_that_say_the_same():
    sentences = ["The sound is great.", "The sound is really great.", "Delivery took a month."]
    reviews = pl.DataFrame({"title": None, "text": [" ".join(sentences), sentences[0]]})
    mentions = pl.DataFrame({"row": [0, 0, 0, 0, 1], "quote": [*sentences, None, sentences[0]]})
    kept = links.in_summaries(mentions, reviews, 2)
    assert kept.rows()[1:] == mentions.rows()[2:]
    assert links.in_summaries(mentions, reviews, 3).equals(mentions)


def test_the_command_reports_coverage_and_writes_the_links(run, tmp_path):
    tables = {"reviews": REVIEWS, "items": ITEMS, "said": mentions_of("game", "action", "price")}
    for name, table in tables.items():
        table.write_parquet(tmp_path / f"{name}.parquet")
    reviews, items, said = (tmp_path / f"{name}.parquet" for name in tables)
    command = "links", reviews, "--mentions", said
    done = run(*command, "--items", items, "--json", "--out", tmp_path / "links.csv")
    report = json.loads(done.stdout)
    assert (report["mentions"], report["linked_mentions"], report["linked_reviews"]) == (2, 1, 1)
    assert pl.read_csv(tmp_path / "links.csv")["relation"].to_list() == ["genres", "tags"]
    assert "--items or --graph" in run(*command, succeeds=False).stderr
