"""Choose which of an item's aspects to show a user, and which sentences to quote on them."""

from collections.abc import Sequence

from whyrec.explain.evidence import AspectEvidence, Candidate, ItemEvidence
from whyrec.explain.results import Quote, Tally

NEAR_COPY = 0.6
STRAY_COMPLAINTS = 1


def choose_quotes(
    evidence: ItemEvidence, interests: Sequence[str], count: int, reader: str | None = None
) -> tuple[list[Tally], list[Quote]]:
    """Up to `count` aspects, the reader's `interests` first. The reader is never quoted."""
    order = dict.fromkeys([*(name for name in interests if name in evidence), *evidence])
    aspects: list[AspectEvidence] = []
    chosen: list[Candidate] = []
    # One stray remark says little, so aspects with more than that come first. Complaints choose
    # before praise, so that a sentence with both verdicts is never lost to the praise.
    for aspect in sorted((evidence[name] for name in order), key=_is_thin):
        if len(aspects) == count:
            break
        if aspect.tally.complaints > STRAY_COMPLAINTS or not aspect.tally.praise:
            fresh = _first_fresh(aspect.complaints, chosen, reader)
            if aspect.complaints and not fresh and len(evidence) > count:
                continue  # its complaints are already quoted, under another aspect
            chosen += fresh
        aspects.append(aspect)
    for aspect in aspects:
        chosen += _first_fresh(aspect.praise, chosen, reader)
    place = {aspect.tally.aspect: i for i, aspect in enumerate(aspects)}
    quotes = sorted(
        (c.quote for c in chosen), key=lambda quote: (place[quote.aspect], -quote.sentiment)
    )
    return [aspect.tally for aspect in aspects], quotes


def _is_thin(aspect: AspectEvidence) -> bool:
    return aspect.tally.praise + aspect.tally.complaints < 2


def _first_fresh(
    candidates: list[Candidate], chosen: list[Candidate], reader: str | None
) -> list[Candidate]:
    for candidate in candidates:
        if reader is None or candidate.user != reader:
            words, size = candidate.words, len(candidate.words)
            for other in chosen:
                shared = len(words & other.words)
                if shared >= NEAR_COPY * (size + len(other.words) - shared):
                    break
            else:
                return [candidate]
    return []
