"""Replies to the paper's prompts, which are prose "point by point"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from whyrec.text.llm.claims import Claim
from whyrec.text.llm.replies import UnusableReplyError

HEADING_WORDS = 4
_BULLET = re.compile(r"^\s*#*\s*(?:\d+[.)]|[-•+])?")
_LEAD_IN = re.compile(r"\b(?:perspectives|aspects|points|answer)\b", re.IGNORECASE)
_HEADING_END = re.compile(r":|\s[-–—]\s")
_CLAUSE_END = re.compile(r"[.;!?]\s|\b(?:but|however|although|while)\b", re.IGNORECASE)
_ECHO = "from which perspectives the customer gave"
_SAY = "mention|discuss|comment|address|specif|stat(?:e|ing)|talk|refer|say|said|indicat|express"
_REMARK = "mentions?|information|comments?|references?|feedback|indication|opinions?|discussion"
_DENIAL = re.compile(
    rf"(?:\bnot|n['’]t|\bnever|\bneither|\bnor)\s+(?:(?:\w+ly|been|even)\s+)?(?:{_SAY}|applicable)"
    rf"|\b(?:no|(?:not|n['’]t)\s+(?:provide|give|offer|make|include|contain|share))\s+(?:\w+\s+){{0,2}}?(?:{_REMARK})\b"
    rf"|(?:\bnot|n['’]t)\s+(?:provided|given|covered)\W*$|\b(?:nothing|none)\b.{{0,60}}?\b(?:{_SAY})"
    rf"|\b(?:says?|said)\s+nothing|\bunmentioned|^\W*(?:n/?a|none|no|unknown)\W*$",
    re.IGNORECASE,
)
# In "the customer said that the label did not mention the size", the denial is the customer's.
_REPORTED = re.compile(rf"\b(?:{_SAY}|complain|not(?:es|ed)|report)\w*\s+that\b", re.IGNORECASE)


@dataclass
class _Point:
    marker: str
    """Its indent and kind of bullet."""
    heading: str | None
    body: str
    listed_as_absent: bool

    @property
    def is_bare(self) -> bool:
        """A heading alone on its line, whose body may follow."""
        return bool(self.heading) and not self.body

    @property
    def denied(self) -> bool:
        return self.listed_as_absent or _denies(_CLAUSE_END.split(self.body)[0])


def point_headings(reply: str) -> list[str]:
    """Prompt 1: the headings of the points."""
    points = _points(reply)
    if not any(point.heading or point.denied for point in points):
        raise UnusableReplyError("the reply does not answer point by point")
    return [point.heading for point in points if point.heading and not point.denied]


def claims_in(reply: str, aspects: Sequence[str]) -> list[Claim]:
    """Prompt 2: the aspects that it says were discussed, well or badly."""
    verdicts: list[tuple[str, bool]] = []
    points = _points(reply)
    for point in points:
        if point.heading:
            named = _named(point.heading, aspects) or [point.heading]
            verdicts += [(name, point.denied) for name in named]
    # A verdict under the aspect's own heading outranks a passing word in the prose.
    headed = {name for name, _ in verdicts}
    for point in points:
        for clause in [] if point.heading else _CLAUSE_END.split(point.body):
            denied = point.listed_as_absent or _denies(clause)
            verdicts += [(name, denied) for name in _named(clause, aspects) if name not in headed]
    if not verdicts and not any(point.denied for point in points):
        raise UnusableReplyError("the reply does not answer point by point")
    return [Claim(name) for name, denied in verdicts if not denied]


def _points(reply: str) -> list[_Point]:
    points: list[_Point] = []
    absent = False
    for line in re.sub(r"(?m)^([ \t]*)\*\s", r"\1- ", reply).replace("*", "").splitlines():
        text = _BULLET.sub("", line).strip()
        if not text or _ECHO in text:
            continue
        marker = re.sub(r"\d", "", line[: line.index(text)]).rstrip()
        head, *rest = _HEADING_END.split(text, maxsplit=1)
        body = "".join(rest).strip()
        is_heading = len(head.split()) <= HEADING_WORDS and not _denies(head)
        last = points[-1] if points else None
        if text.endswith(":") and (not is_heading or _LEAD_IN.search(text)):
            absent = _denies(text)  # "These were not mentioned:"
        elif (
            last
            and last.is_bare
            and (marker != last.marker or not marker)
            and not (is_heading and rest)
        ):
            last.body = text
        elif is_heading and (rest or marker):
            points.append(_Point(marker, head.strip(" ."), body, absent))
        else:
            listed = (absent and bool(marker)) or bool(rest and _denies(head))
            points.append(_Point(marker, None, text, listed))
    return points


def _denies(clause: str) -> bool:
    denial = _DENIAL.search(clause)
    return denial is not None and not _REPORTED.search(clause[: denial.start()])


def _named(text: str, aspects: Sequence[str]) -> list[str]:
    """The longest name wins: "sound quality" is not also "quality"."""
    named = []
    for name in sorted(aspects, key=len, reverse=True):
        words = r"\W+".join(map(re.escape, name.removesuffix("s").split()))
        text, count = re.subn(rf"(?i)(?<!\w){words}(?:e?s)?(?!\w)", " ", text)
        named += [name] * bool(count)
    return named
