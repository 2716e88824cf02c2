"""The ways in which OpenAI-compatible servers differ from each other."""

import json

import pytest

from tests.text.llm.mock_llm import Reply, by_keyword
from whyrec.errors import EndpointError, WhyrecWarning

TEXTS = [f"The price is {n}." for n in range(5)]


def refusing(parameter, words, status=400):
    error = Reply(status=status, body=json.dumps({"error": {"message": words}}))
    return lambda request: error if parameter in request else by_keyword(request)


def limit_of(request):
    [limit] = [request[name] for name in ("max_tokens", "max_completion_tokens") if name in request]
    return limit


@pytest.mark.parametrize(
    ("parameter", "words", "status"),
    [
        ("temperature", "`temperature` is deprecated for this model.", 400),
        ("temperature", "Model incompatible request argument supplied: temperature", 400),
        ("temperature", {"type": "extra_forbidden", "loc": ["body", "temperature"]}, 422),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", 400),
        ("max_tokens", "This model needs max_completion_tokens", 422),
        ("response_format", "This response_format type is unavailable now", 400),
        ("response_format", "The JSON schema has features that are not supported.", 400),
    ],
)
def test_a_refused_parameter_is_sent_once_and_the_limit_holds(
    server, extract, parameter, words, status
):
    server.answer = refusing(parameter, words, status)
    assert len(extract(TEXTS, concurrency=1)) == 5
    assert [parameter in request for request in server.requests] == [True] + [False] * 5
    assert len({limit_of(request) for request in server.requests}) == 1


def test_several_parameters_can_be_refused_in_turn(server, extract):
    def strict(request):
        for name in sorted({"max_tokens", "temperature", "response_format"} & set(request)):
            return Reply(status=400, body=f"Unsupported parameter: '{name}'")
        return by_keyword(request)

    server.answer = strict
    assert len(extract(TEXTS, max_tokens=700)) == 5
    assert {limit_of(request) for request in server.requests} == {700}


def test_an_error_that_quotes_a_review_changes_no_other_request(server, extract):
    def quoting(request):
        message = request["messages"][0]["content"]
        return Reply(status=400, body=message) if "oven" in message else by_keyword(request)

    server.answer = quoting
    with pytest.raises(EndpointError, match="failed on 1 review"):
        extract([*TEXTS, "The oven's temperature is wrong."], concurrency=1)
    assert all("temperature" in r for r in server.requests if "oven" not in str(r["messages"]))


def test_a_limit_that_is_too_high_is_reported_and_not_renamed(server, extract):
    server.answer = refusing("max_tokens", "'max_tokens' or 'max_completion_tokens' is too large")
    with pytest.raises(EndpointError, match="too large"):
        extract(TEXTS[:1], max_tokens=10**6)
    assert len(server.requests) == 1


def test_schemas_use_only_the_keywords_that_every_server_takes(server, extract):
    def keywords(schema):
        inner = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return set(schema).union(*map(keywords, inner))

    extract(TEXTS[:1], aspects=None)
    common = {"type", "properties", "required", "additionalProperties", "items", "enum"}
    for request in server.requests:
        assert keywords(request["response_format"]["json_schema"]["schema"]) <= common


def reasoning(tokens, **signs):
    cut_off = Reply(finish_reason="length", **signs)
    return lambda request: by_keyword(request) if limit_of(request) > tokens else cut_off


@pytest.mark.parametrize(
    "signs",
    [
        {"content": None},
        {"content": "<think>The review"},
        {"content": '{"men', "message": {"reasoning_content": "The review"}},
        {"content": '{"men', "usage": {"completion_tokens_details": {"reasoning_tokens": 300}}},
    ],
)
def test_a_reasoning_model_gets_more_tokens_from_its_first_reply_on(server, extract, signs):
    server.answer = reasoning(1500, **signs)
    assert len(extract(TEXTS, concurrency=1)) == 5
    assert len(server.requests) == 6
    assert "reasons before it answers" in server.reports[-1]


def test_longer_reasoning_is_allowed_by_the_setting_that_the_error_names(server, extract):
    server.answer = reasoning(20_000)
    with pytest.raises(EndpointError, match=r"cut off .* reasoning .* --llm-max-tokens"):
        extract(TEXTS)
    assert len(extract(TEXTS, max_tokens=25_000)) == 5
    assert "up to 125,000 out" in server.reports[-1]


def test_the_callers_limit_is_never_raised(server, extract):
    server.answer = reasoning(1500)
    with pytest.raises(EndpointError, match="limit of 1,000 tokens"):
        extract(TEXTS[:1], max_tokens=1000)
    assert [limit_of(request) for request in server.requests] == [1000]


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (Reply(None, message={"refusal": "I will\x1b not."}), r"refused \(I will not"),
        (Reply([{"type": "refusal", "refusal": "I will not."}]), r"refused \(I will not"),
        (Reply(None, finish_reason="content_filter"), "content filter"),
    ],
)
def test_a_refusal_is_asked_once_and_reported(server, extract, refusal, reason):
    server.answer = lambda request: refusal if "is 3" in str(request) else by_keyword(request)
    with pytest.warns(WhyrecWarning, match=rf"number 3\): .*{reason}"):
        extract(TEXTS, fallback=True)
    assert len(server.requests) == 5


def test_a_reply_may_come_in_parts(server, extract):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
    server.answer = lambda request: Reply([thought, {"type": "text", "text": by_keyword(request)}])
    assert len(extract(TEXTS)) == 5
