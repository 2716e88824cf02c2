"""What a reply says of a review, and the checks that it passes before it becomes a span."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from whyrec.text.llm.replies import UnusableReplyError
from whyrec.text.sentences import sentence_places

_SIGNS = {"positive": 1, "neutral": 0, "mixed": 0, "negative": -1}
# Unspaced scripts have no word boundaries, so only Latin letters and digits make one.
_EDGE = "[0-9a-zß-ÿ]"


class Claim(NamedTuple):
    aspect: str
    sentiment: str = "neutral"
    quote: str | None = None
    """None where the prompt asks for no quote."""
    term: str = ""


class Span(NamedTuple):
    aspect: str
    sentiment: int
    quote: str | None = None
    term: str | None = None
    start: int | None = None
    end: int | None = None
    confidence: float | None = None


def names_in_json(reply: str) -> list[str]:
    return [name for name in json_list(reply, "aspects") if isinstance(name, str)]


def claims_in_json(reply: str) -> list[Claim]:
    mentions = json_list(reply, "mentions")
    if not all(isinstance(mention, dict) for mention in mentions):
        raise UnusableReplyError("the reply's mentions are not objects")
    return [
        Claim(*(text if isinstance(text := m.get(name), str) else "" for name in Claim._fields))
        for m in mentions
    ]


def json_list(reply: str, name: str) -> list[Any]:
    """A server that ignores the schema lets its model put words or a code fence around the JSON."""
    try:
        found = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])[name]
    except (ValueError, KeyError, RecursionError):
        found = None
    if not isinstance(found, list):
        raise UnusableReplyError(f"the reply is not JSON with a list of {name}")
    return found


def verified(
    claims: Iterable[Claim], review: str, aspects: Sequence[str], dropped: Counter[str]
) -> list[Span]:
    """Spans made only of the review's text and the listed names. `dropped` counts the rest."""
    known = {name.casefold(): name for name in aspects} | {name: name for name in aspects}
    sentences = None
    spans: dict[tuple[str, str | None], Span] = {}
    for claim in claims:
        aspect = known.get(claim.aspect) or known.get(claim.aspect.strip().casefold())
        sentiment = _SIGNS.get(claim.sentiment.strip().lower())
        if aspect is None:
            dropped["an aspect that is not on the list"] += 1
        elif sentiment is None:
            dropped["no sentiment"] += 1
        elif claim.quote is None:
            spans[aspect, None] = Span(aspect, sentiment)
        elif found := _find(claim.quote, review):
            # The whole sentence is quoted, so that "durable" cannot be cut out of "not durable".
            sentences = sentences or sentence_places(review)
            touched = [(a, b) for a, b in sentences if a < found.end() and b > found.start()]
            quote = review[touched[0][0] : touched[-1][1]]
            term = _find(claim.term, quote)
            place = (term[0], term.start(), term.end()) if term else (None, None, None)
            first = spans.setdefault((aspect, quote), Span(aspect, sentiment, quote, *place))
            # A sentence that the model calls both praise and complaint is shown as neither.
            if first.sentiment != sentiment:
                spans[aspect, quote] = first._replace(sentiment=0)
        else:
            dropped["a quote that is not in the review"] += 1
    return list(spans.values())


def _find(words: str, text: str) -> re.Match[str] | None:
    """The same words in the same order. Models tidy case, spaces and punctuation as they copy."""
    listed = re.findall(r"\w+", words)
    if not listed or sum(map(len, listed)) > 2 * len(text):
        return None
    return re.search(rf"(?i)(?<!{_EDGE})" + r"\W+".join(listed) + f"(?!{_EDGE})", text)
