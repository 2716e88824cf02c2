"""A product in a few of its reviewers' sentences, which its points already quote."""

from collections.abc import Sequence

from whyrec.explain.results import Point


def summary_of(points: Sequence[Point], count: int, rating: float | None) -> list[str]:
    """Up to `count` of the points' quotes. It opens on the side that most reviewers take."""
    praise, complaints = (
        sum(getattr(p, side) for p in points) for side in ("praise", "complaints")
    )
    opening = 1 if (praise >= complaints if rating is None else rating >= 3) else -1
    leading = [
        quote
        for point in points
        for quote in point.quotes
        if quote.sentiment == (1 if point.praise > point.complaints else -1)
    ]
    first = [quote for quote in leading if quote.sentiment == opening][:1]
    first = first or [q for point in points for q in point.quotes if q.sentiment == opening][:1]
    fault = [q for point in points if point.main_fault for q in point.quotes if q.sentiment < 0]
    texts = list(dict.fromkeys(quote.text for quote in [*first, *leading]))
    if count > 1 and fault and fault[0].text not in texts[:count]:
        texts.insert(count - 1, fault[0].text)
    return texts[: max(count, 0)]
