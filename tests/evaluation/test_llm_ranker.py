import json
import re

import polars as pl
import pytest

from tests.text.llm.mock_llm import server
from whyrec.errors import InputError, WhyrecWarning
from whyrec.evaluation.comparing import evaluate
from whyrec.evaluation.entrants import Scorer
from whyrec.evaluation.llm_ranker import llm_ranker

__all__ = ["server"]
USERS = 20
# Each user has a hobby of their own, and buys four things for it. The last is the test row.
REVIEWS = pl.DataFrame(
    {
        "user": f"u{user}",
        "item": f"i{user}-{n}",
        "rating": 5 - n % 2,
        "text": f"The smell is secret {user}." if n == 3 else f"The price is {user}-{n}.",
        "part": "test" if n == 3 else "train",
    }
    for user in range(USERS)
    for n in range(4)
)
ITEMS = REVIEWS.select("item", title="Kit " + pl.col("item") + " for hobby " + pl.col("user"))
# Anonymous training rows keep the test items in the catalogue.
REVIEWS = pl.concat(
    [REVIEWS, REVIEWS.filter(part="test").select("item", part=pl.lit("train"))], how="diagonal"
)


def by_hobby(request, liked=5, other=1):
    history, candidates = request["messages"][0]["content"].split("How will")
    hobby = re.search(r"hobby (\w+)", history)[1]
    rated = [
        (int(n), liked if theirs == hobby else other)
        for theirs, n in re.findall(r"hobby (\w+) \(item id: (\d+)\)", candidates)
    ]
    if "response_format" in request:
        return json.dumps({"ratings": [{"id": n, "rating": stars} for n, stars in rated]})
    return "\n".join(f"1. Kit (item id: {n}) - Rating: {stars}.0 stars" for n, stars in rated)


def recall_at_1(llm, items=ITEMS):
    found = evaluate(REVIEWS, llm_ranker(llm), items=items, split="column:part", negatives=9, k=1)
    return found.results[0].per_user["recall@1"].mean()


@pytest.mark.parametrize("prompts", ["json", "paper"])
def test_the_llms_ratings_rank_the_candidates(server, prompts):
    server.answer = by_hobby
    assert recall_at_1(server.llm(prompts=prompts)) == 1
    assert len(server.requests) == USERS
    for message in server.messages:
        history, candidates = message.split("How will")
        shown = re.findall(r"Kit i\d+-(\d) .*: (\d) stars", history)
        assert shown == [("0", "5"), ("1", "4"), ("2", "5")]
        assert candidates.count("- Kit") == 10
        assert "price" not in message


def test_equal_ratings_do_not_favour_the_test_item(server):
    server.answer = lambda request: by_hobby(request, 4, 4)
    assert recall_at_1(server.llm()) < 0.4


def test_failures_and_gaps_are_reported(server):
    server.script = ["No.", "No.", '{"ratings": [{"id": 1, "rating": 4}, {"id": 77, "rating": 5}]}']
    server.answer = by_hobby
    with pytest.warns(WhyrecWarning) as caught:
        recall_at_1(server.llm(concurrency=1))
    assert "failed for 1 of 20 users" in str(caught[-2].message)
    assert "9 candidates unrated" in str(caught[-1].message)


def test_titles_are_needed(server):
    with pytest.raises(InputError, match="titles"):
        recall_at_1(server.llm(), items=None)
    assert not server.requests


def test_no_test_review_reaches_the_prompt_chain(server):
    seen = []

    def note_aspects(train, cases):
        seen.extend(train.features.aspect_names)
        return [[0.0] * len(case.items) for case in cases]

    entrants = ["ease", Scorer("aspects", note_aspects)]
    evaluate(REVIEWS, entrants, split="column:part", negatives=9, llm=server.llm(budget=50))
    assert seen == ["price"]
    assert len(server.requests) == 100
    assert not any("secret" in message for message in server.messages)


def test_the_command_compares_the_llm_with_a_model(server, run, tmp_path):
    server.answer = by_hobby
    REVIEWS.drop("text").write_csv(reviews := tmp_path / "reviews.csv")
    ITEMS.write_csv(items := tmp_path / "items.csv")
    done = run(
        *("evaluate", reviews, "--items", items, "--split", "column:part", "--negatives", 9),
        *("--model", "llm", "--model", "popular", "--llm", server.url, "--llm-model", "mock"),
    )
    assert "llm" in done.stdout
    assert len(server.requests) == USERS
