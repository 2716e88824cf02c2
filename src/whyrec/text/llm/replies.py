"""The text of a chat completion, or the reason why a question has no answer."""

import json
from collections.abc import Callable
from typing import Any

# Mistral says "model_length" where the context is full.
_CUT_OFF = ("length", "model_length")
_BLOCKED = ("content_filter", "refusal")


class NoAnswerError(Exception):
    """One question got no usable reply. Others may."""


class OverloadedError(NoAnswerError):
    """The fault is the server's, not the question's."""


class UnusableReplyError(NoAnswerError):
    """A reply came, but not in the form that was asked for."""


class CutOffError(NoAnswerError):
    """The reply reached its limit on tokens."""

    def __init__(self, limit: int, *, reasoned: bool) -> None:
        cause = ", which the model's reasoning counts towards" if reasoned else ""
        super().__init__(
            f"the reply was cut off at the limit of {limit:,} tokens{cause}. "
            "Allow more with --llm-max-tokens, or max_tokens= in Python"
        )
        self.reasoned = reasoned


def reply_text(body: str, limit: int, excerpt: Callable[[str], str]) -> str:
    """`limit` is the request's limit on tokens. `excerpt` makes a server's words fit to show."""
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        if refusal := message.get("refusal") or _parts(message, "refusal"):
            raise NoAnswerError(f"the model refused ({excerpt(str(refusal))})")
        if finish in _BLOCKED:
            raise NoAnswerError("the server's content filter refused to give a reply")
        text = _parts(message, "text")
        if finish in _CUT_OFF:
            raise CutOffError(limit, reasoned=_has_reasoned(completion, message, text))
        # Some servers leave a model's reasoning in front of its answer.
        return text.rpartition("</think>")[2].strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UnusableReplyError(f"the reply is not a chat completion ({excerpt(body)})") from None


def _parts(message: dict[str, Any], kind: str) -> str:
    """A message's content is a string, or a list of parts that each have a type."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content if kind == "text" else ""
    return "".join(part[kind] for part in content if part.get("type") == kind)


def _has_reasoned(completion: dict[str, Any], message: dict[str, Any], text: str) -> bool:
    """Each server shows reasoning in its own way. Where it is hidden, the reply is just empty."""
    details = (completion.get("usage") or {}).get("completion_tokens_details") or {}
    return bool(
        details.get("reasoning_tokens")
        or message.get("reasoning_content")
        or message.get("reasoning")
        or "think>" in text
        or not text.strip()
    )
