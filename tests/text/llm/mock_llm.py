"""An OpenAI-compatible server on loopback, which answers by keyword or as a test tells it to."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from whyrec.text.llm import Llm, endpoint

KEYWORDS = {"price": "price", "battery": "battery", "comfort": "seat", "scent": "smell"}
NEGATIVE = re.compile(r"awful|bad|poor")


@dataclass
class Reply:
    content: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    finish_reason: str = "stop"
    body: str | None = None
    message: dict = field(default_factory=dict)
    usage: dict | None = None


def by_keyword(request):
    message = request["messages"][0]["content"]
    review = re.search(
        r"(?s)(?:<review>\n|commented that )(.*)(?:\n</review>|\. Tell me)", message
    )[1]
    present = [name for name, word in KEYWORDS.items() if word in review]
    if '{"aspects"' in message:
        return json.dumps({"aspects": [name.title() for name in present]})
    if "Answer in JSON" not in message:
        return "\n".join(
            f"{n}. {name.title()}: The customer "
            + ("mentioned it." if name in present else "did not mention it.")
            for n, name in enumerate(KEYWORDS, 1)
            if name in present or name in message
        )
    mentions = [
        mention(name, sentence, "negative" if NEGATIVE.search(sentence) else "positive", word)
        for sentence in re.findall(r"[^.\n]+", review)
        for name, word in KEYWORDS.items()
        if word in sentence and f'"{name}"' in message
    ]
    return json.dumps({"mentions": mentions})


def mention(aspect, quote, sentiment="positive", term=""):
    return {"aspect": aspect, "quote": quote, "sentiment": sentiment, "term": term}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "headers": self.headers})
        reply = self.server.script.pop(0) if self.server.script else self.server.answer
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            return  # hang up
        reply = Reply(reply) if isinstance(reply, str) else reply
        message = {"content": reply.content, "refusal": None} | reply.message
        choice = {"message": message, "finish_reason": reply.finish_reason}
        completion = {"choices": [choice], "usage": reply.usage}
        body = (json.dumps(completion) if reply.body is None else reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class MockLlm(ThreadingHTTPServer):
    """Gives each of `script` once, and then `answer`: a `Reply`, a string or a function."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script, self.answer, self.reports = [], [], by_keyword, []

    def llm(self, **settings):
        return Llm(self.url, "mock", report=self.reports.append, **settings)

    @property
    def messages(self):
        return [request["messages"][0]["content"] for request in self.requests]


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("WHYREC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WHYREC_LLM_KEY", raising=False)
    monkeypatch.setattr(endpoint, "FIRST_PAUSE_SECONDS", 0.001)
    with MockLlm() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()
