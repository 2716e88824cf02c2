"""One chat completion from an OpenAI-compatible server, through time-outs and rate limits."""

import json
import os
import random
import re
import time
from email.utils import mktime_tz, parsedate_tz
from threading import Event
from typing import Any

import httpx

from whyrec.errors import EndpointError, InputError
from whyrec.text.llm.settings import KEY_VARIABLE, Llm

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 600
REPLY_BYTES = 2**20
_PATH = "/chat/completions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADVICE = {
    401: f"Check {KEY_VARIABLE}.",
    402: "Check the account.",
    403: f"Check {KEY_VARIABLE}.",
    404: "Check the URL and the model's name.",
    405: "Check the URL.",
}


class NoAnswerError(Exception):
    """One question got no usable reply. Others may."""


class OverloadedError(NoAnswerError):
    """The fault is the server's, not the question's."""


class UnusableReplyError(NoAnswerError):
    """A reply came, but not a whole one in the form that was asked for."""


def completions_url(base: str) -> httpx.URL:
    try:
        url = httpx.URL(base.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise InputError("The LLM's URL must look like http://localhost:8000/v1.")
    if url.userinfo:
        raise InputError(f"The LLM's URL must not hold a password. Put the key in {KEY_VARIABLE}.")
    return url.copy_with(path=(url.path.rstrip("/").removesuffix(_PATH) or "/v1") + _PATH)


class Endpoint:
    """Safe in threads. A pause that the server asks of one of them holds them all."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._url = completions_url(llm.url)
        self._name = f"The LLM at {self._url.copy_with(query=None)}"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        # httpx would quote a bad header in its error.
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds a space or a character that no key has.")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=llm.timeout,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=llm.concurrency),
            # A proxy would take reviews off the machine on their way to a local server.
            trust_env=self._url.host not in _LOOPBACK,
        )
        self._closed = Event()
        self._not_before = 0.0
        self._refused_options: set[str] = set()

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def complete(self, message: str, schema: dict[str, Any] | None, max_tokens: int) -> str:
        """The reply's text. `EndpointError` means that no other question would fare better."""
        request: dict[str, Any] = {
            "model": self._llm.model,
            "messages": [{"role": "user", "content": message}],
            "temperature": 0,
            "max_tokens": max_tokens,
        }
        if schema is not None:
            form = {"name": "answer", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": form}

        pause, failure = 0.0, Exception()
        for attempt in range(ATTEMPTS):
            self._wait(pause)
            pause = FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(0.5, 1)
            try:
                response, body = self._post(request)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                failure = EndpointError(
                    f"{self._name} cannot be reached: {self._shown(str(error))}."
                )
            except httpx.TimeoutException:
                failure = OverloadedError(f"no reply within {self._llm.timeout:g} s")
            except httpx.RequestError as error:
                failure = OverloadedError(f"the connection broke ({type(error).__name__})")
            else:
                if response.is_success:
                    return _content(body)
                failure = self._retryable(response, body)
        raise failure

    def _wait(self, pause: float) -> None:
        until = time.monotonic() + pause
        while not self._closed.wait(max(until, self._not_before) - time.monotonic()):
            if time.monotonic() >= self._not_before:
                return
        raise NoAnswerError("stopped")

    def _post(self, request: dict[str, Any]) -> tuple[httpx.Response, str]:
        request = {k: v for k, v in request.items() if k not in self._refused_options}
        deadline, body = time.monotonic() + self._llm.timeout, bytearray()
        with self._http.stream("POST", self._url, json=request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > REPLY_BYTES:
                    raise NoAnswerError(f"the reply is longer than {REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply trickled in too slowly.")
        return response, body.decode(errors="replace")

    def _retryable(self, response: httpx.Response, body: str) -> Exception:
        """What to raise if asking again does not help either. Raises at once where it cannot."""
        status = response.status_code
        answer = f"HTTP {status} ({self._shown(body)})" if body.strip() else f"HTTP {status}"
        if status in _ADVICE or status < 400:
            advice = _ADVICE.get(status, "Redirects are not followed: give the final URL.")
            raise EndpointError(f"{self._name} answered {answer}. {advice}")
        # Hosted reasoning models refuse these two options, and work without them.
        if status == 400 and (
            option := re.search(r"Unsupported \w+: '(max_tokens|temperature)'", body)
        ):
            self._refused_options.add(option[1])
            return NoAnswerError(answer)
        if status < 500 and status not in (408, 409, 429):
            raise NoAnswerError(answer)
        asked = _seconds_asked(response.headers.get("Retry-After", ""))
        if asked > LONGEST_PAUSE_SECONDS:
            raise EndpointError(f"{self._name} asks for a pause of {asked:,.0f} s: {answer}.")
        self._not_before = max(self._not_before, time.monotonic() + asked)
        if status in (429, 503):
            return EndpointError(f"{self._name} still answers {answer} after {ATTEMPTS} tries.")
        return OverloadedError(answer)

    def _shown(self, text: str) -> str:
        """A server's words on one short line. Some servers repeat the key that they were sent."""
        for spelling in filter(None, (self._key, json.dumps(self._key)[1:-1])):
            text = text.replace("\\/", "/").replace(spelling, "[key]")
        return "".join(filter(str.isprintable, " ".join(text.split())[:300]))


def _seconds_asked(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date and date[0] < 10_000 else 0.0


def _content(body: str) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        if choice.get("finish_reason") == "length":
            raise UnusableReplyError("the reply was cut off")
        if choice.get("finish_reason") == "content_filter":
            raise NoAnswerError("the server's content filter stopped the reply")
        # Some servers leave a model's reasoning in front of its answer.
        return str((choice["message"]["content"] or "").rpartition("</think>")[2].strip())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UnusableReplyError("the reply is not a chat completion") from None
