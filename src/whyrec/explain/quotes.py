"""Choose which of an item's aspects to show a user, and which sentences to quote on them."""

from collections.abc import Sequence
from operator import attrgetter

from whyrec.explain.evidence import Candidate, ItemEvidence
from whyrec.explain.results import Quote, Tally

# The share of two sentences' words that makes one a copy of the other.
NEAR_COPY = 0.6
STRAY_COMPLAINTS = 1
_is_thin = attrgetter("is_thin")


def choose_quotes(
    evidence: ItemEvidence, interests: Sequence[str], count: int, reader: str | None = None
) -> tuple[list[Tally], list[Quote]]:
    """Up to `count` aspects, the reader's `interests` first. The reader is never quoted."""
    ordered = {name: evidence[name] for name in interests if name in evidence} | evidence
    quoted: list[int] = []
    shown = []
    # Complaints choose before praise, so that a sentence with both is never lost to the praise.
    for aspect in sorted(ordered.values(), key=_is_thin):
        complaint = None
        if aspect.tally.complaints > STRAY_COMPLAINTS or not aspect.tally.praise:
            complaint = _take_fresh(aspect.complaints, quoted, reader)
            if aspect.complaints and not complaint and len(evidence) > count:
                continue  # its complaints are already quoted, under another aspect
        shown.append((aspect, complaint))
        if len(shown) == count:
            break
    tallies, quotes = [], []
    for aspect, complaint in shown:
        tallies.append(aspect.tally)
        if praise := _take_fresh(aspect.praise, quoted, reader):
            quotes.append(praise)
        if complaint:
            quotes.append(complaint)
    return tallies, quotes


def _take_fresh(candidates: list[Candidate], quoted: list[int], reader: str | None) -> Quote | None:
    """The first that is neither the reader's nor a near copy. Its words are added to `quoted`."""
    for quote, author, words in candidates:
        if reader is not None and author == reader:
            continue
        for other in quoted:
            if (words & other).bit_count() >= NEAR_COPY * (words | other).bit_count():
                break
        else:
            quoted.append(words)
            return quote
    return None
