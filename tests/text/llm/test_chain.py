import json
import random
import re

import polars as pl
import pytest

import whyrec
from tests.text.llm.mock_llm import KEYWORDS, Reply, by_keyword, mention
from whyrec.errors import EndpointError, InputError, WhyrecWarning
from whyrec.folders import cache_folder
from whyrec.text.cache import content_hash, forget

REVIEWS = [
    "The price is fair. The battery is awful.",
    "Good <b>price</b> &amp; fast delivery.",
    None,
    "It came on Tuesday.",
]


def synthetic(count):
    chance = random.Random(0)
    verdicts = ["good", "great", "lovely", "awful", "bad", "poor"]
    return [
        f"Order {n} came today. "
        + " ".join(
            f"The {word} is {chance.choice(verdicts)}."
            for word in chance.sample(["price", "battery", "seat", "box"], 2)
        )
        for n in range(count)
    ]


def test_the_chain_finds_aspects_then_mentions(server, extract):
    mentions = extract(REVIEWS, aspects=None)
    assert mentions.select("review", "aspect", "sentiment", "quote", "start", "end").rows() == [
        (0, "price", 1, "The price is fair.", 4, 9),
        (0, "battery", -1, "The battery is awful.", 4, 11),
        (1, "price", 1, "Good price & fast delivery.", 5, 10),
    ]
    assert len(server.requests) == 6
    assert server.reports[0].startswith("Estimate: 6 requests")
    assert "price, battery" in server.reports[1]


def test_the_papers_prompts_give_edges_without_sentiment(server, extract):
    mentions = extract(REVIEWS[:2], aspects=None, prompts="paper")
    assert sorted(mentions.select("review", "aspect", "sentiment", "quote").rows()) == [
        (0, "battery", 0, None),
        (0, "price", 0, None),
        (1, "price", 0, None),
    ]
    assert server.messages[-1].endswith("e.g., battery, price. Answer point by point.")
    assert "response_format" not in server.requests[-1]


def test_prompt_1_reads_only_the_sample(server, extract):
    extract(synthetic(12), aspects=None, sample=3)
    assert sum('{"aspects"' in message for message in server.messages) == 3


@pytest.mark.parametrize(
    ("settings", "read", "aspects"),
    [
        ({}, 5, "price"),
        ({"preset": "paper"}, 12, "satisfaction, price"),
        ({"prompts": "paper"}, 12, "satisfaction, price"),
    ],
)
def test_the_paper_reads_every_review_and_keeps_satisfaction(
    server, extract, monkeypatch, settings, read, aspects
):
    monkeypatch.setattr("whyrec.text.llm.chain.DEFAULT_SAMPLE", 5)
    first_prompts = []

    def answer(request):
        if "quality, comfort" not in str(request):
            return by_keyword(request)
        first_prompts.append(request)
        names = ["Overall Satisfaction", "Price"][: 1 + ("price" in str(request))]
        if "response_format" in request:
            return json.dumps({"aspects": names})
        return "\n".join(f"- {name}: The customer is pleased." for name in names)

    server.answer = answer
    extract(["It is lovely.", *(f"The price is {n}." for n in range(11))], None, **settings)
    assert len(first_prompts) == read
    assert f"aspects: {aspects}." in server.reports[1]


def test_sagcns_paper_preset_reaches_the_chain(server, monkeypatch):
    monkeypatch.setattr("whyrec.text.llm.chain.DEFAULT_SAMPLE", 5)
    reviews = pl.DataFrame({"text": synthetic(12)}).with_columns(
        user=pl.int_range(12) // 2, item=pl.int_range(12) % 5
    )
    settings = {"preset": "paper", "epochs": 1, "patience": 0}
    whyrec.fit(reviews, model="sagcn", settings=settings, llm=server.llm())
    assert sum('{"aspects"' in message for message in server.messages) == 12


def test_nothing_is_asked_twice(server, extract):
    first = extract(REVIEWS * 2, aspects=None)
    assert len(server.requests) == 6
    assert extract(REVIEWS * 2, aspects=None, max_requests=0).equals(first)
    extract([*REVIEWS, "A new price."], aspects=["price", "battery"])
    assert len(server.requests) == 7
    extract(REVIEWS, aspects=["price"])
    assert len(server.requests) == 10


def test_forgetting_a_review_erases_its_replies(extract):
    extract(REVIEWS, aspects=None)
    database = cache_folder() / "reviews.sqlite"
    assert b"battery is awful" in database.read_bytes()
    forget([content_hash(REVIEWS[0])])
    assert b"battery is awful" not in database.read_bytes()


def test_a_limit_below_the_estimate_sends_nothing(server, extract):
    with pytest.raises(InputError, match=r"3 requests to mock, with about \d+ tokens"):
        extract(REVIEWS, max_requests=2)
    assert not server.requests


def test_invented_aspects_and_quotes_are_dropped_and_counted(server, extract):
    claims = [
        mention("price", "It costs a fortune."),
        mention("price", ""),
        mention("colour", "The price is fair."),
        mention("price", "The price is fair.", "ecstatic"),
        mention("Battery", "the battery is  awful", "Negative", "charger"),
    ]
    server.answer = f"<think>{{}}</think>```json\n{json.dumps({'mentions': claims})}\n```"
    with pytest.warns(
        WhyrecWarning, match="Kept 1 .* 2 with a quote .* 1 with an aspect .* 1 with no"
    ):
        mentions = extract(REVIEWS[:1])
    assert mentions.select("aspect", "term", "quote").rows() == [
        ("battery", None, "The battery is awful.")
    ]


def test_all_of_a_long_review_is_read(server, extract):
    review = "The price is fair. " + "It came on a Tuesday. " * 600 + "The battery is awful."
    assert extract([review])["aspect"].to_list() == ["price", "battery"]
    assert len(server.requests) == 3


def refusing(word):
    return lambda request: Reply(status=400) if word in str(request) else by_keyword(request)


def test_a_failed_review_is_an_error_and_is_asked_again(server, extract):
    server.answer = refusing("delivery")
    with pytest.raises(EndpointError, match=r"failed on 1 review \(number 1\): HTTP 400"):
        extract(REVIEWS)
    server.answer, server.requests = by_keyword, []
    assert extract(REVIEWS)["review"].to_list() == [0, 0, 1]
    assert len(server.requests) == 1


def test_the_tagger_can_stand_in_for_failed_reviews(server, extract):
    server.answer = refusing("terrible")
    texts = ["The price is fair.", None, "The battery life is terrible."]
    with pytest.warns(WhyrecWarning, match=r"number 2.*tagger read them"):
        mentions = extract(texts, fallback=True)
    tagged = whyrec.extract_text(texts, aspects=["price", "battery"]).filter(review=2)
    assert len(tagged)
    assert mentions.filter(review=2).drop("user", "item").equals(tagged)


def test_a_budget_sends_so_many_reviews_and_learns_the_rest(server, extract):
    texts, columns = synthetic(200), ["review", "aspect", "sentiment", "quote"]
    budgeted = set(extract(texts, list(KEYWORDS), budget=60).select(columns).rows())
    assert len(server.requests) == 60
    shares = re.findall(r"\((\d+)%\)", server.reports[-1])
    assert "12 held-out reviews" in server.reports[-1]
    assert [int(share) >= 90 for share in shares] == [True] * 3
    whole = set(extract(texts, list(KEYWORDS)).select(columns).rows())
    assert len(budgeted & whole) > 0.95 * len(budgeted | whole)


def test_the_agreement_is_low_when_the_labels_are_noise(server, extract):
    def at_random(request):
        message = request["messages"][0]["content"]
        chosen = random.Random(message).random() < 0.5
        return "1. Price: " + ("They liked it." if chosen else "Not mentioned.")

    server.answer = at_random
    extract(synthetic(200), ["price"], budget=150, prompts="paper")
    assert all(int(share) < 80 for share in re.findall(r"\((\d+)%\)", server.reports[-1]))
    assert "%" in server.reports[-1]


def test_the_command_fits_a_model_and_keeps_no_key(server, run, tmp_path):
    reviews = pl.DataFrame({"text": synthetic(12)}).with_columns(
        user=pl.int_range(12) // 2, item=pl.int_range(12) % 5
    )
    reviews.write_csv(tmp_path / "reviews.csv")
    fit = ["fit", tmp_path / "reviews.csv", "--model", "ease", "--out", tmp_path / "shop"]
    key = {"WHYREC_LLM_KEY": "made-up-key\n"}
    assert "needs both" in run(*fit, "--llm", server.url, succeeds=False).stderr
    done = run(*fit, "--llm", server.url, "--llm-model", "mock", "--llm-max-tokens=900", env=key)
    assert {request["max_tokens"] for request in server.requests} == {900}
    assert "Estimate: 24 requests" in done.stderr
    assert {r["headers"]["Authorization"] for r in server.requests} == {"Bearer made-up-key"}
    assert sorted(whyrec.load(tmp_path / "shop").aspects) == ["battery", "comfort", "price"]
    assert len(server.requests) == 24
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"made-up-key" not in saved + done.stderr.encode()
