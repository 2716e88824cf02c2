"""One prompt put to many texts: concurrently, and never twice to the same text."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from threading import Lock
from typing import Any, NamedTuple

from whyrec import progress
from whyrec.data.messages import counted
from whyrec.errors import EndpointError, InputError
from whyrec.text.cache import Cache, content_hash
from whyrec.text.llm.endpoint import Endpoint
from whyrec.text.llm.replies import CutOffError, NoAnswerError, OverloadedError, UnusableReplyError
from whyrec.text.llm.settings import LlmSettings, completions_url

FAILURES_IN_A_ROW = 20
BYTES_PER_TOKEN = 4
# An unusable reply is asked for once more, with this many times the limit on tokens.
SECOND_TRY_FACTOR = 4
# What is added to the limit once a model is seen to reason before it answers.
REASONING_TOKENS = 4096


@dataclass(frozen=True)
class Prompt:
    messages: Callable[[str], list[str]]
    """What to send about a text. Each message is a request of its own."""
    schema: dict[str, Any] | None
    max_tokens: int
    """Enough for the answer itself."""
    parse: Callable[[str], list[Any]]
    """Raises `UnusableReplyError`."""


class Cost(NamedTuple):
    requests: int
    tokens_in: int
    most_tokens_out: int


def check_cost(llm: LlmSettings, *costs: Cost) -> None:
    """Report the estimate, and hold it to the caller's limit."""
    requests, tokens_in, tokens_out = map(sum, zip(*costs, strict=True))
    estimate = (
        f"{counted(requests, 'request')} to {llm.model}, with about {tokens_in:,} tokens in and "
        f"up to {tokens_out:,} out"
    )
    if llm.max_requests is not None and requests > llm.max_requests:
        raise InputError(
            f"This would take {estimate}. The limit is {llm.max_requests:,}, so nothing was sent."
        )
    llm.report(f"Estimate: {estimate}." if requests else "Every LLM reply is in the cache.")


class Survey:
    """`texts`, `answers` and `failures` go by `content_hash`, so `forget` erases replies."""

    def __init__(self, llm: LlmSettings, prompt: Prompt, texts: Mapping[str, str]) -> None:
        self._llm, self._prompt, self._texts = llm, prompt, texts
        asked = [str(completions_url(llm.url)), llm.model, prompt.messages("…"), prompt.schema]
        self._cache = Cache(f"llm {content_hash(json.dumps(asked))}")
        self.answers = {
            key: [found for reply in json.loads(replies) for found in prompt.parse(reply)]
            for key, replies in self._cache.get(texts).items()
        }
        self.failures: dict[str, str] = {}
        self._reasoning_tokens, self._lock = 0, Lock()

    @property
    def unanswered(self) -> list[str]:
        return [key for key in self._texts if key not in self.answers]

    def cost(self) -> Cost:
        prompt = self._prompt
        sizes = [
            len(m.encode()) for key in self.unanswered for m in prompt.messages(self._texts[key])
        ]
        return Cost(len(sizes), sum(sizes) // BYTES_PER_TOKEN, len(sizes) * self._limit(1))

    def run(self, description: str) -> None:
        """Each reply is cached as it arrives. A failure is not, so the next run asks again."""
        if not (keys := self.unanswered):
            return
        in_a_row = 0
        # Unlike an executor, this pool does not make Ctrl-C wait for the requests in flight.
        with (
            progress.task(description, len(keys)) as advance,
            ThreadPool(min(self._llm.concurrency, len(keys))) as pool,
            closing(Endpoint(self._llm)) as endpoint,
        ):
            for key, result in pool.imap_unordered(lambda k: (k, self._ask(endpoint, k)), keys):
                if isinstance(result, NoAnswerError):
                    self.failures[key] = str(result)
                    # A resumed run may have only texts that always fail, which is no outage.
                    in_a_row += isinstance(result, OverloadedError) or not self.answers
                    if in_a_row >= FAILURES_IN_A_ROW:
                        raise EndpointError(f"The LLM failed {in_a_row} times in a row: {result}.")
                else:
                    self._cache.put({key: json.dumps([reply for reply, _ in result]).encode()})
                    self.answers[key] = [found for _, parsed in result for found in parsed]
                    in_a_row = 0
                advance(1)
        if not self.answers:
            raise EndpointError(f"The LLM gave no usable reply: {self.failures[keys[0]]}.")

    def _ask(self, endpoint: Endpoint, key: str) -> list[tuple[str, list[Any]]] | NoAnswerError:
        try:
            messages = self._prompt.messages(self._texts[key])
            return [self._answer(endpoint, message) for message in messages]
        except NoAnswerError as failure:
            return failure

    def _answer(self, endpoint: Endpoint, message: str) -> tuple[str, list[Any]]:
        """The reply, and what it says. A reply that is cut off or unusable gets a second try."""

        def attempt(factor: int) -> tuple[str, list[Any]]:
            reply = endpoint.complete(message, self._prompt.schema, self._limit(factor))
            return reply, self._prompt.parse(reply)

        try:
            return attempt(1)
        except UnusableReplyError:
            pass
        except CutOffError as error:
            if self._llm.max_tokens:
                raise
            if error.reasoned:
                self._allow_reasoning()
        return attempt(SECOND_TRY_FACTOR)

    def _limit(self, factor: int) -> int:
        return self._llm.max_tokens or factor * self._prompt.max_tokens + self._reasoning_tokens

    def _allow_reasoning(self) -> None:
        with self._lock:
            if not self._reasoning_tokens:
                self._reasoning_tokens = REASONING_TOKENS
                self._llm.report(
                    f"The model reasons before it answers, so each reply may take "
                    f"{REASONING_TOKENS:,} more tokens. --llm-max-tokens sets a fixed limit."
                )
