"""Choose which of an item's aspects to show a user, and which sentences to quote on them."""

from collections.abc import Sequence

from whyrec.explain.evidence import Candidate, ItemEvidence
from whyrec.explain.results import Quote, Tally

NEAR_COPY = 0.6
STRAY_COMPLAINTS = 1


def choose_quotes(
    evidence: ItemEvidence, interests: Sequence[str], count: int, reader: str | None = None
) -> tuple[list[Tally], list[Quote]]:
    """Up to `count` aspects, the reader's `interests` first. The reader is never quoted."""
    order = dict.fromkeys([*(name for name in interests if name in evidence), *evidence])
    aspects = [evidence[name] for name in order][:count]
    chosen: list[Candidate] = []
    # Complaints choose first, so that a sentence with both verdicts is never lost to the praise.
    for aspect in aspects:
        if aspect.tally.complaints > STRAY_COMPLAINTS or not aspect.tally.praise:
            chosen += _first_fresh(aspect.complaints, chosen, reader)
    for aspect in aspects:
        chosen += _first_fresh(aspect.praise, chosen, reader)
    place = {aspect.tally.aspect: i for i, aspect in enumerate(aspects)}
    quotes = sorted(
        (c.quote for c in chosen), key=lambda quote: (place[quote.aspect], -quote.sentiment)
    )
    return [aspect.tally for aspect in aspects], quotes


def _first_fresh(
    candidates: list[Candidate], chosen: list[Candidate], reader: str | None
) -> list[Candidate]:
    for candidate in candidates:
        own = reader is not None and candidate.user == reader
        if not own and not any(_near_copies(candidate, other) for other in chosen):
            return [candidate]
    return []


def _near_copies(one: Candidate, other: Candidate) -> bool:
    return len(one.words & other.words) >= NEAR_COPY * min(len(one.words), len(other.words))
