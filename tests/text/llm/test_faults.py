import threading
import time
from email.utils import formatdate

import pytest

from tests.text.llm.mock_llm import Reply, by_keyword
from whyrec.errors import EndpointError, InputError
from whyrec.text.llm import Llm, endpoint

ONE = ["The price is fair."]
MANY = [f"The price is {n}." for n in range(60)]


@pytest.mark.parametrize(
    "fault",
    [
        None,
        Reply(status=500),
        Reply(status=429, headers={"Retry-After": "soon"}),
        Reply(body="<html>Gateway</html>"),
        Reply(body='{"choices": []}'),
        Reply("I cannot help with that."),
        Reply('{"mentions": "none"}'),
        Reply('{"mentions": []}', finish_reason="length"),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(server, extract, fault):
    server.answer = fault
    with pytest.raises(EndpointError):
        extract(ONE)
    server.script, server.answer = [fault], by_keyword
    assert extract(ONE)["aspect"].to_list() == ["price"]


def test_a_cut_off_reply_is_asked_for_with_more_room(server, extract):
    server.script = [Reply('{"mentions": [', finish_reason="length")]
    extract(ONE)
    first, second = (request["max_tokens"] for request in server.requests)
    assert second > first


def test_a_reply_that_never_comes_times_out(server, extract):
    released = threading.Event()
    server.script = [lambda _: released.wait(30) and None]
    assert len(extract(ONE, timeout=0.5)) == 1
    released.set()


def test_an_endless_reply_is_refused(server, extract):
    server.answer = "x" * (endpoint.REPLY_BYTES + 1)
    with pytest.raises(EndpointError, match="longer than"):
        extract(ONE)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(server, extract, as_date):
    allowed = []

    def limited(_):
        allowed.append(int(time.time()) + 1)
        value = formatdate(allowed[0], usegmt=True) if as_date else "1"
        return Reply(status=429, headers={"Retry-After": value})

    server.script = [limited]
    server.answer = lambda request: by_keyword(request) if time.time() >= allowed[0] else None
    assert len(extract(ONE)) == 1
    assert len(server.requests) == 2


def test_a_long_pause_stops_the_run_and_the_next_resumes(server, extract):
    server.script = [by_keyword] * 10
    server.answer = Reply(status=429, headers={"Retry-After": "7200"})
    with pytest.raises(EndpointError, match="pause of 7,200 s"):
        extract(MANY, concurrency=1)
    server.answer = by_keyword
    assert len(extract(MANY)) == 60
    assert server.reports[-1].startswith("Estimate: 50 requests")


def test_requests_are_concurrent(server, extract):
    together = threading.Barrier(4, timeout=20)
    server.answer = lambda request: (together.wait(), by_keyword(request))[1]
    assert len(extract(MANY[:8], concurrency=4)) == 8


def test_a_server_that_refuses_everything_is_not_sent_everything(server, extract):
    server.answer = Reply(status=400, body="response_format is unknown")
    with pytest.raises(EndpointError, match=r"20 times in a row.*response_format"):
        extract(MANY, concurrency=1, fallback=True)
    assert len(server.requests) < len(MANY)


def test_errors_do_not_show_the_key(server, extract, monkeypatch):
    monkeypatch.setenv("WHYREC_LLM_KEY", "made-up-key")
    server.answer = Reply(status=401, body="Wrong key:\x1b[2J made-up-key")
    with pytest.raises(
        EndpointError, match=r"401 \(Wrong key:\[2J \[key\]\). Check WHYREC_LLM_KEY"
    ):
        extract(ONE)
    assert len(server.requests) == 1
    monkeypatch.setenv("WHYREC_LLM_KEY", "made-up\nkey")
    with pytest.raises(InputError) as refusal:
        extract(ONE)
    assert "made-up" not in str(refusal.value)


def test_no_other_key_is_sent(server, extract, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    extract(ONE)
    assert "Authorization" not in server.requests[0]["headers"]


def test_a_redirect_is_not_followed(server, extract):
    server.answer = Reply(status=307, headers={"Location": f"{server.url}/elsewhere"})
    with pytest.raises(EndpointError, match="Redirects are not followed"):
        extract(ONE)
    assert len(server.requests) == 1


def test_a_server_that_has_stopped_is_named(server, extract):
    server.shutdown()
    server.server_close()
    with pytest.raises(EndpointError, match="cannot be reached"):
        extract(ONE)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_a_url_may_be_given_in_any_usual_way(server, extract, path):
    server.url = server.url.removesuffix("/v1") + path
    extract(ONE)
    assert server.requests[0]["path"] == "/v1/chat/completions"


def test_bad_settings_are_refused(server):
    for url in ("", server.url.removeprefix("http://"), server.url.replace("//", "//me:word@")):
        with pytest.raises(InputError, match="URL"):
            Llm(url, "mock")
    for settings in ({"budget": 3}, {"concurrency": 0}, {"timeout": 0}, {"prompts": "xml"}):
        with pytest.raises(InputError, match=next(iter(settings))):
            server.llm(**settings)
