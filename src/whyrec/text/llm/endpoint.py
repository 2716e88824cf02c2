"""One chat completion from an OpenAI-compatible server, through time-outs and rate limits."""

import json
import os
import re
import time
from email.utils import mktime_tz, parsedate_tz
from threading import Event
from typing import Any

import httpx
import tenacity

from whyrec.errors import EndpointError, InputError
from whyrec.text.llm.parameters import blamed_parameter, parameters
from whyrec.text.llm.replies import NoAnswerError, OverloadedError, reply_text
from whyrec.text.llm.settings import KEY_VARIABLE, LlmSettings, completions_url

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 600
REPLY_BYTES = 2**20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADVICE = {
    401: f"Check {KEY_VARIABLE}.",
    402: "Check the account.",
    403: f"Check {KEY_VARIABLE}.",
    404: "Check the URL and the model's name.",
    405: "Check the URL.",
}


class _UnavailableError(EndpointError):
    """The server is down or busy. If that lasts, no other question would fare better."""


class Endpoint:
    """Threads can share it. When the server asks one of them to pause, they all pause."""

    def __init__(self, llm: LlmSettings) -> None:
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
        self._refused: frozenset[str] = frozenset()

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def complete(self, message: str, schema: dict[str, Any] | None, max_tokens: int) -> str:
        """The reply's text. `EndpointError` means that no other question would fare better."""
        question = {"model": self._llm.model, "messages": [{"role": "user", "content": message}]}
        refused = self._refused
        while True:
            sent = parameters(schema, max_tokens, refused)
            response, body = self._post_with_retries(question | sent)
            if response.is_success:
                # An error may name a parameter only by quoting a review. So other questions
                # leave a parameter out only once that has been seen to help.
                self._refused |= refused
                return reply_text(body, max_tokens, self._excerpt)
            if (parameter := blamed_parameter(body, sent)) is None:
                raise NoAnswerError(self._describe(response, body))
            refused |= {parameter}

    def _post_with_retries(self, request: dict[str, Any]) -> tuple[httpx.Response, str]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((OverloadedError, _UnavailableError)),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS / 2)
            + tenacity.wait_random_exponential(FIRST_PAUSE_SECONDS / 2),
            sleep=self._wait,
            reraise=True,
        )
        self._wait(0)
        return retrying(self._post, request)

    def _wait(self, pause: float) -> None:
        """Wait for `pause`, and for as long as the server has asked. Closing ends the wait."""
        until = time.monotonic() + pause
        while not self._closed.wait(max(until, self._not_before) - time.monotonic()):
            if time.monotonic() >= self._not_before:
                return
        raise NoAnswerError("stopped")

    def _post(self, request: dict[str, Any]) -> tuple[httpx.Response, str]:
        """Gives a success, or the server's refusal of this one request. All else is raised."""
        try:
            response, body = self._exchange(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = self._excerpt(str(error))
            raise _UnavailableError(f"{self._name} cannot be reached: {cause}.") from None
        except httpx.TimeoutException:
            raise OverloadedError(f"no reply within {self._llm.timeout:g} s") from None
        except httpx.RequestError as error:
            raise OverloadedError(f"the connection broke ({type(error).__name__})") from None
        if not response.is_success:
            self._raise_for_server(response, body)
        return response, body

    def _exchange(self, request: dict[str, Any]) -> tuple[httpx.Response, str]:
        deadline, body = time.monotonic() + self._llm.timeout, bytearray()
        with self._http.stream("POST", self._url, json=request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > REPLY_BYTES:
                    raise NoAnswerError(f"the reply is longer than {REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply trickled in too slowly.")
        return response, body.decode(errors="replace")

    def _raise_for_server(self, response: httpx.Response, body: str) -> None:
        """Raise if the fault lies with the server or the account, and not with this request."""
        status, answer = response.status_code, self._describe(response, body)
        if status in _ADVICE or status < 400:
            advice = _ADVICE.get(status, "Redirects are not followed: give the final URL.")
            raise EndpointError(f"{self._name} answered {answer}. {advice}")
        if status < 500 and status not in (408, 409, 429):
            return
        asked = _seconds_asked(response.headers.get("Retry-After", ""))
        if asked > LONGEST_PAUSE_SECONDS:
            raise EndpointError(f"{self._name} asks for a pause of {asked:,.0f} s: {answer}.")
        self._not_before = max(self._not_before, time.monotonic() + asked)
        if status in (429, 503):
            raise _UnavailableError(f"{self._name} still answers {answer} after {ATTEMPTS} tries.")
        raise OverloadedError(answer)

    def _describe(self, response: httpx.Response, body: str) -> str:
        words = f" ({self._excerpt(body)})" if body.strip() else ""
        return f"HTTP {response.status_code}{words}"

    def _excerpt(self, text: str) -> str:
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
