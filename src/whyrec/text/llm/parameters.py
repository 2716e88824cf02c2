"""The parameters of a request that not every server takes, and what is sent in their place."""

import re
from typing import Any

# How servers name each parameter when they refuse it. The rest of their wording varies freely.
_NAMED = {
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "max_tokens": re.compile(r"max_?(completion_?)?tokens", re.IGNORECASE),
    "response_format": re.compile(r"response.?format|schema|structured.output", re.IGNORECASE),
}
_ABOUT_SIZE = re.compile(
    r"too (large|high|big|long)|exceed|context|at most|less than|maximum", re.IGNORECASE
)


def parameters(
    schema: dict[str, Any] | None, max_tokens: int, refused: frozenset[str]
) -> dict[str, Any]:
    """The limit on tokens is always sent, under one name or the other.

    `max_tokens` is tried first, since servers that do not know its newer name may ignore that.
    """
    chosen: dict[str, Any] = {}
    chosen["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = max_tokens
    if "temperature" not in refused:
        chosen["temperature"] = 0
    # The prompts describe the JSON too, and a reply is checked whether or not a schema was sent.
    if schema is not None and "response_format" not in refused:
        form = {"name": "answer", "strict": True, "schema": schema}
        chosen["response_format"] = {"type": "json_schema", "json_schema": form}
    return chosen


def blamed_parameter(error: str, sent: dict[str, Any]) -> str | None:
    """Of the parameters that were sent and can be done without, the first that the error names."""
    places = {
        name: found.start()
        for name, pattern in _NAMED.items()
        if name in sent and (found := pattern.search(error))
    }
    if _ABOUT_SIZE.search(error):  # The limit is too high, and would be under any name.
        places.pop("max_tokens", None)
    return min(places, key=places.__getitem__, default=None)
